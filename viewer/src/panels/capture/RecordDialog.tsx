import { useState } from "preact/hooks";
import { Check, Choice, copyText, Dialog } from "../../kit";
import { commandOf, type Recording, wordsOf } from "./record-command";

const SYSTEMS = [
  ["syscalls", "System calls"],
  ["block", "Block I/O"],
  ["kmem", "Memory"],
  ["net", "Network"],
  ["timer", "Timers"],
  ["workqueue", "Work queues"],
  ["kvm", "Guests"],
] as const;

const TRACERS = [
  [false, "Events only"],
  [true, "Function graph"],
] as const;

const BLANK = { program: "", events: "", functions: "", bufferKb: "", output: "" };

const namesIn = (text: string) => text.split(/[\s,]+/).filter(Boolean);

function whatIsMissing({ program, graphed, bufferKb }: Recording, isGraph: boolean): string | null {
  if (program.length === 0) return "Name the program. To record for a while, use sleep 10.";
  if (isGraph && graphed.length === 0) return "Name the kernel functions whose calls to record.";
  return /^([1-9]\d*)?$/.test(bufferKb) ? null : "Give the buffer as a whole number of kB.";
}

export function RecordDialog({ onClose }: { onClose: () => void }) {
  const [texts, setTexts] = useState(BLANK);
  const [systems, setSystems] = useState<string[]>([]);
  const [isGraph, setIsGraph] = useState(false);
  const [copied, setCopied] = useState("");
  const recording = {
    events: [...systems, ...namesIn(texts.events)],
    graphed: isGraph ? namesIn(texts.functions) : [],
    bufferKb: texts.bufferKb.trim(),
    output: texts.output.trim(),
    program: wordsOf(texts.program),
  };
  const missing = whatIsMissing(recording, isGraph);
  const command = commandOf(recording);
  const field = (name: keyof typeof BLANK, label: string, example: string) => (
    <label>
      {label}
      <input
        type="text"
        spellcheck={false}
        placeholder={example}
        value={texts[name]}
        onInput={(event) => setTexts({ ...texts, [name]: event.currentTarget.value })}
      />
    </label>
  );
  const copy = () => {
    copyText(command);
    setCopied(command);
  };
  return (
    <Dialog title="Record the kernel" onClose={onClose}>
      <div class="capture-record">
        <p class="muted">
          Run this command in a terminal, and drop the files that it writes on this page.
          Scheduling, interrupts and power states are always recorded.
        </p>
        {field("program", "Program and arguments", './player "my song.ogg"')}
        <span>Events</span>
        <div role="group" aria-label="Events">
          {SYSTEMS.map(([system, label]) => (
            <Check
              label={label}
              value={systems.includes(system)}
              onChange={(on) =>
                setSystems(on ? [...systems, system] : systems.filter((each) => each !== system))
              }
            />
          ))}
        </div>
        {field("events", "Other events", "ext4 signal:signal_deliver")}
        <span>Tracer</span>
        <Choice<boolean> label="Tracer" options={TRACERS} value={isGraph} onChange={setIsGraph} />
        {isGraph && field("functions", "Under the functions", "vfs_read do_sys_open*")}
        {field("bufferKb", "Buffer per CPU, in kB", "the kernel's default")}
        {field("output", "Output", "named after the program")}
        <output aria-label="Command">{missing ?? <code>{command}</code>}</output>
      </div>
      <footer>
        <button class="primary" disabled={missing !== null} onClick={copy}>
          {copied === command ? "Copied" : "Copy the command"}
        </button>
      </footer>
    </Dialog>
  );
}
