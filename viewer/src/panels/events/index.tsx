import { type Feature, Icon, openPanel, type State } from "../../kit";
import { EventList } from "./EventList";
import { createFilter } from "./filter";
import "./events.css";

export default (state: State): Feature => {
  const filter = createFilter(state);

  /** Whoever looks at the timeline must be able to tell that it is not all there. */
  const Toolbar = () =>
    filter.onTimeline.value && filter.timeline.value.error === undefined ? (
      <button class="events-set" onClick={() => openPanel(state, "events")}>
        <Icon name="filter" />
        {filter.timeline.value.busy ? "Filtering…" : "Filtered"}
      </button>
    ) : null;

  return {
    needs: ["events/page"],
    panels: [
      { id: "events", title: "Events", order: 50, Content: () => <EventList filter={filter} /> },
    ],
    commands: [
      {
        title: "Clear the event filters",
        enabled: () => filter.isSet.value,
        run: () => filter.clear(),
      },
    ],
    Toolbar,
    busy: () => filter.timeline.value.busy,
    hidesTrack: (track) => filter.hidesTrack(track),
  };
};
