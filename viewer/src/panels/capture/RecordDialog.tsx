import { signal } from "@preact/signals";
import { useLayoutEffect, useState } from "preact/hooks";
import { leave, take } from "../../files/desk";
import { Check, copyText, Dialog, Failure, Icon, Select } from "../../kit";
import { EventTree } from "./EventTree";
import { commandOf, type Recording, wordsOf } from "./record-command";
import { isRunning, offers, prepare, run, start, stop } from "./recording";

/** These stand in where the kernel has not been asked for its own lists. */
const SYSTEMS = [
  ["syscalls", "System calls"],
  ["block", "Block I/O"],
  ["kmem", "Memory"],
  ["net", "Network"],
  ["timer", "Timers"],
  ["workqueue", "Work queues"],
  ["kvm", "Guests"],
] as const;
const TRACERS = ["function", "function_graph", "irqsoff", "preemptoff", "wakeup", "wakeup_rt"];

const PHASES = {
  recording: "Recording, until the program ends",
  stopping: "Waiting for the program to end",
  opening: "Opening the recording",
  over: "",
};

const BLANK = { program: "", others: "", functions: "", bufferKb: "", output: "" };
/** It outlasts the dialog, and comes along to the recording's page, for another try. */
const form = signal({ ...BLANK, usual: true, events: [] as string[], tracer: "" });
const change = (part: Partial<typeof form.value>) => (form.value = { ...form.value, ...part });

function open(): void {
  const left = offers.value === undefined && take("record-form");
  if (left) change(JSON.parse(left) as Partial<typeof form.value>);
  prepare();
}

const namesIn = (text: string) => text.split(/[\s,]+/).filter(Boolean);

function recordingOf({ usual, events, tracer, ...texts }: typeof form.value): Recording {
  return {
    only: !usual,
    events: [...new Set([...events, ...namesIn(texts.others)])],
    tracer,
    functions: tracer === "function" ? namesIn(texts.functions) : [],
    graphed: tracer === "function_graph" ? namesIn(texts.functions) : [],
    bufferKb: texts.bufferKb.trim(),
    output: texts.output.trim(),
    program: wordsOf(texts.program),
  };
}

function whatIsMissing({ program, only, events, tracer, bufferKb }: Recording): string | null {
  if (program.length === 0) return "Name the program. To record for a while, use sleep 10.";
  if (only && events.length === 0 && !tracer) return "Choose some events, or a tracer.";
  return /^([1-9]\d*)?$/.test(bufferKb) ? null : "Give the buffer as a whole number of kB.";
}

const field = (name: keyof typeof BLANK, label: string, example: string) => (
  <label key={name}>
    {label}
    <input
      type="text"
      spellcheck={false}
      placeholder={example}
      value={form.value[name]}
      onInput={(event) => change({ [name]: event.currentTarget.value })}
    />
  </label>
);

function Events() {
  const { usual, events } = form.value;
  const offered = offers.value?.events ?? [];
  return (
    <>
      <span class="capture-top">Events</span>
      <div role="group" aria-label="Events">
        <Check
          label="Scheduling, interrupts and power states"
          value={usual}
          onChange={(on) => change({ usual: on })}
        />
        {offered.length > 0 ? (
          <EventTree
            offered={offered}
            chosen={events}
            onChange={(all) => change({ events: all })}
          />
        ) : (
          SYSTEMS.map(([system, label]) => (
            <Check
              label={label}
              value={events.includes(system)}
              onChange={(on) =>
                change({ events: on ? [...events, system] : events.filter((e) => e !== system) })
              }
            />
          ))
        )}
      </div>
      {offered.length === 0 && field("others", "Other events", "ext4 signal:signal_deliver")}
    </>
  );
}

function Form() {
  const { tracer } = form.value;
  const offered = offers.value?.tracers.filter((each) => each !== "nop") ?? [];
  const tracers = (offers.value?.tracers.length ? offered : TRACERS).toSorted();
  return (
    <fieldset disabled={isRunning()}>
      {field("program", "Program and arguments", './player "my song.ogg"')}
      <Events />
      <Select<string>
        label="Tracer"
        options={[["", "none"], ...tracers.map((each) => [each, each] as const)]}
        value={tracer}
        onChange={(chosen) => change({ tracer: chosen })}
      />
      {tracer === "function" && field("functions", "Only the functions", "all, or as in vfs_*")}
      {tracer === "function_graph" &&
        field("functions", "Under the functions", "all, or as in vfs_read do_sys_open*")}
      {field("bufferKb", "Buffer per CPU, in kB", "the kernel's default")}
      {field("output", "Output", "named after the program")}
    </fieldset>
  );
}

export function RecordDialog({ onClose }: { onClose: () => void }) {
  useLayoutEffect(open, []);
  const [copied, setCopied] = useState("");
  const recording = recordingOf(form.value);
  const missing = whatIsMissing(recording);
  const mayRecord = Boolean(offers.value);
  const command = (mayRecord ? "" : "sudo ") + commandOf(recording);
  const { phase = "over", said = "", error = null } = run.value ?? {};
  const record = () => {
    leave("record-form", JSON.stringify(form.value));
    start(recording);
  };
  const copy = () => {
    copyText(command);
    setCopied(command);
  };
  return (
    <Dialog title="Record the kernel" onClose={onClose}>
      <div class="capture-record">
        {offers.value === null && (
          <p class="muted">
            Run this command in a terminal, and drop the files that it writes on this page. To
            record from here, start <code>traceglass view --allow-record</code>.
          </p>
        )}
        <Form />
        <output aria-label="Command">{missing ?? <code>{command}</code>}</output>
        {said && (
          <div class="capture-said" role="log" aria-label="What it printed">
            <pre>{said}</pre>
          </div>
        )}
        {error && <Failure message={error} />}
      </div>
      <footer>
        <span class="muted capture-phase" role="status">
          {PHASES[phase]}
        </span>
        <button class={mayRecord ? "" : "primary"} disabled={missing !== null} onClick={copy}>
          {copied === command ? "Copied" : "Copy the command"}
        </button>
        {mayRecord && (
          <button
            class="primary"
            disabled={phase === "opening" || (phase === "over" && missing !== null)}
            onClick={() => (phase === "over" ? record() : stop())}
          >
            <Icon name={phase === "over" ? "record" : "stop"} />
            {phase === "over" ? "Record" : phase === "recording" ? "Stop" : "Stop by force"}
          </button>
        )}
      </footer>
    </Dialog>
  );
}
