import { useState } from "preact/hooks";
import { Failure, Icon, PanelBar } from "../../kit";
import { addressOf, formatBytes } from "../../files/desk";
import { ProgressBar } from "../open/Dropping";
import "./capture.css";
import { Monitor } from "./Monitor";
import * as remote from "./program";
import { RecordDialog } from "./RecordDialog";
import { Sites } from "./Sites";

function ConnectForm() {
  const [address, setAddress] = useState("localhost:28077");
  const [token, setToken] = useState("");
  const onSubmit = (event: Event) => {
    event.preventDefault();
    void remote.connect(address, token);
  };
  return (
    <form class="capture-form" onSubmit={onSubmit}>
      <h2>Capture a running program</h2>
      <p class="muted">
        Start it with <code>TRACEGLASS_LISTEN=1</code>, and it prints its token. One that uses
        easy_profiler and calls <code>startListen</code> needs none.
      </p>
      <p>
        <label class="control">
          Address
          <input
            type="text"
            spellcheck={false}
            value={address}
            onInput={(event) => setAddress(event.currentTarget.value)}
          />
        </label>
        <label class="control">
          Token
          <input
            type="password"
            autocomplete="off"
            onInput={(event) => setToken(event.currentTarget.value.trim())}
          />
        </label>
        <button type="submit" disabled={remote.isBusy.value}>
          {remote.isBusy.value ? "Connecting…" : "Connect"}
        </button>
      </p>
    </form>
  );
}

function RecordKernel() {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <div class="capture-kernel">
      <button onClick={() => setIsOpen(true)}>Record the kernel…</button>
      {isOpen && <RecordDialog onClose={() => setIsOpen(false)} />}
    </div>
  );
}

function stateOf({ phase, streams, records, bytes }: remote.Program): string {
  if (phase === "gone") return "No longer connected";
  if (phase === "idle")
    return records ? "Already recording; a capture takes all it has" : "Connected";
  if (phase === "stopping") return `Fetching: ${formatBytes(bytes)}`;
  return streams ? `Capturing: ${formatBytes(bytes)}` : "Capturing; the trace opens when you stop";
}

function Controls({ program }: { program: remote.Program }) {
  const { phase, opening, saved } = program;
  const isRunning = phase === "capturing" || phase === "stopping";
  return (
    <PanelBar>
      <button
        class="primary"
        disabled={remote.isBusy.value || phase === "stopping" || phase === "gone"}
        onClick={() => void remote.toggleCapture()}
      >
        <Icon name={isRunning ? "stop" : "record"} />
        {isRunning ? "Stop capture" : "Start capture"}
      </button>
      <strong class="name">{program.name}</strong>
      {phase === "stopping" && opening?.share && !opening.opened ? (
        <ProgressBar {...opening} />
      ) : (
        <span class="muted">{stateOf(program)}</span>
      )}
      <span class="hint" />
      {opening?.opened && !remote.isOnPage(opening) && (
        <a class="link" href={addressOf(opening.opened)}>
          Show the capture
        </a>
      )}
      {saved && (
        <a class="link" href="api/program/file" download>
          Save the capture
        </a>
      )}
      <button onClick={() => void remote.disconnect()}>Disconnect</button>
    </PanelBar>
  );
}

export function Capture() {
  const program = remote.program.value;
  const lastWord = program?.phase === "gone" ? program.notice : null;
  const problem = lastWord ?? remote.failure.value ?? program?.opening?.error ?? program?.notice;
  const failure = problem && <Failure message={problem} />;
  if (!program) {
    return (
      <div class="panes capture">
        <div class="stack">
          <ConnectForm />
          {failure}
          <RecordKernel />
        </div>
        {(remote.traceFrames.value.length > 0 || remote.whyNoFrames.value) && <Monitor />}
      </div>
    );
  }
  return (
    <div class="stack capture">
      <Controls program={program} />
      {failure}
      <div class="panes">
        <Sites program={program} />
        <Monitor />
      </div>
    </div>
  );
}
