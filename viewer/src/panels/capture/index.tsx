import { signal } from "@preact/signals";
import { type Feature, openPanel, type State } from "../../kit";
import { pause } from "../../files/desk";
import { Capture } from "./Capture";
import { formatRate, HISTORY, monitored } from "./Monitor";
import * as remote from "./program";
import { RecordDialog } from "./RecordDialog";
import { isRunning } from "./recording";

const FRAME_POLL_MS = 1000;

async function watchFrames(state: State): Promise<void> {
  while (state.trace.value.live) {
    await pause(FRAME_POLL_MS);
    if (document.hidden || state.problem.value !== null) continue;
    const { times, why } = await state.source.call<{
      times: remote.FrameTimes | null;
      why?: string;
    }>("frame-rate", {});
    remote.whyNoFrames.value = why ?? null;
    if (times) remote.traceFrames.value = [...remote.traceFrames.value, times].slice(-HISTORY);
  }
}

/** The controls of a running capture come along to its trace. */
function begin(state: State): void {
  const stop = remote.program.subscribe((program) => {
    if (!program) return;
    queueMicrotask(stop);
    if (program.phase === "capturing" && remote.isOnPage(program.opening)) {
      openPanel(state, "capture");
    }
  });
  void remote.watchProgram();
  watchFrames(state).catch(() => (remote.whyNoFrames.value = "the server stopped answering"));
}

export default (state: State): Feature => {
  const show = () => openPanel(state, "capture");
  const isComposing = signal(false);
  function Rate() {
    const program = remote.program.value;
    const isLive = program?.streams === false ? program.phase !== "gone" : state.trace.value.live;
    const latest = monitored().at(-1);
    if (!isLive || !latest || remote.whyNoFrames.value) return null;
    return (
      <button class="quiet capture-rate" title="Show the frame-rate monitor" onClick={show}>
        {formatRate(latest)}
      </button>
    );
  }
  if (state.source.capabilities.has("program")) begin(state);
  return {
    needs: ["program"],
    panels: [{ id: "capture", title: "Capture", order: 85, Content: Capture }],
    commands: [
      {
        title: "Start or stop a capture",
        key: "c",
        group: "Open and capture",
        run() {
          show();
          if (["idle", "capturing"].includes(remote.program.value?.phase ?? "")) {
            void remote.toggleCapture();
          }
        },
      },
      { title: "Record the kernel", run: () => (isComposing.value = true) },
    ],
    Toolbar: () => (
      <>
        <Rate />
        {isRunning() && (
          <button class="live" aria-pressed onClick={() => (isComposing.value = true)}>
            Recording the kernel
          </button>
        )}
        {isComposing.value && <RecordDialog onClose={() => (isComposing.value = false)} />}
      </>
    ),
  };
};
