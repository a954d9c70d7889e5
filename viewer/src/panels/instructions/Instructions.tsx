import { useEffect } from "preact/hooks";
import { Await, Notice, useRoute, useViewer } from "../../kit";
import { Code } from "./Code";
import { focusOf, ProfileTable } from "./Profile";
import type { Annotation, Focus, Grouping, Profile, ProfileRow } from "./replies";
import { focusOfItem } from "./selection";

const work = (row: ProfileRow) => row.cycles - row.sleep_cycles;

export function Instructions() {
  const { state } = useViewer();
  const by = state.keep<Grouping>("instructions.by", "function");
  const chosen = state.keep<Focus>("instructions.focus", {});
  const item = state.selected.value;
  useEffect(() => {
    const track = state.trace.value.tracks.find(({ id }) => id === item?.track_id);
    const focus = item && focusOfItem(item, track?.kind === "core");
    if (focus) chosen.value = focus;
  }, [item]);

  const scope = state.scope.value;
  const profile = useRoute<Profile>("instructions/profile", { ...scope, by: by.value });
  const busiest = profile.value?.rows.toSorted((a, b) => work(b) - work(a))[0];
  const focus = chosen.value.function ? chosen.value : focusOf(busiest);
  const annotation = useRoute<Annotation>(
    "instructions/annotation",
    focus.function ? { ...scope, function: focus.function } : null,
  );
  return (
    <div class="panes instructions">
      <Await loaded={profile}>
        {(reply) => (
          <ProfileTable
            profile={reply}
            by={by.value}
            onGroup={(value) => (by.value = value)}
            onFocus={(value) => (chosen.value = value)}
          />
        )}
      </Await>
      {focus.function ? (
        <Await loaded={annotation}>{(reply) => <Code annotation={reply} focus={focus} />}</Await>
      ) : (
        <div class="stack">
          <Notice>Click a function, a call or an instruction to see its code.</Notice>
        </div>
      )}
    </div>
  );
}
