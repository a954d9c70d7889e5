/** What there is to do with several files on one timeline. */
import { signal } from "@preact/signals";
import { type Feature, openPanel, plural, refreshTrace, type State } from "../../kit";
import { FileList } from "./FileList";
import { GuestDialog } from "./GuestDialog";
import { type Candidates, certainPairs, mayHaveGuests, paintBridges, stack } from "./guests";
import "./streams.css";

export default (state: State): Feature => {
  if (state.trace.peek().sources.length < 2 || !state.source.capabilities.has("files")) return {};
  const uncertain = signal<Candidates[] | null>(null);

  function stackGuests(): void {
    state.source.call<Candidates[]>("guests", {}).then((all) => {
      const pairs = certainPairs(all);
      if (!pairs) uncertain.value = all;
      else if (pairs.length === 0) {
        state.announce("No file is a host of another. Record the host's kvm events with the guest");
      } else {
        stack(state, pairs);
        state.announce(`Stacked ${plural(pairs.length, "guest CPU")}. The pins undo it`);
      }
    }, state.report);
  }

  // Another tab at this address may have moved a file.
  addEventListener("focus", () => void refreshTrace(state));

  return {
    panels: [
      { id: "files", title: "Files", order: 84, Content: () => <FileList onStack={stackGuests} /> },
    ],
    commands: [
      { title: "Set a file's time offset, or remove a file", run: () => openPanel(state, "files") },
      {
        title: "Stack guest CPUs on their host threads",
        enabled: () => mayHaveGuests(state.trace.value),
        run: stackGuests,
      },
    ],
    Toolbar: () =>
      uncertain.value && (
        <GuestDialog all={uncertain.value} onClose={() => (uncertain.value = null)} />
      ),
    paint: (sheet, frame) => paintBridges(state, sheet, frame),
  };
};
