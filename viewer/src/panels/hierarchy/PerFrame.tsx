import { frameParameters } from "../../analysis/choices";
import { chosenFrame, FrameList } from "../../analysis/FrameList";
import {
  type FrameRow,
  type FramesReply,
  type TreeReply,
  type TreeRow,
  useRows,
} from "../../analysis/replies";
import { Await, formatCount, Notice, PanelBar, useRoute, useViewer } from "../../kit";
import { nameOfCall } from "./Calls";
import { treeColumns } from "./columns";
import { ModeChoice } from "./controls";
import { TreeTable } from "./TreeTable";

function CallsOfFrame({ frame }: { frame: FrameRow }) {
  const loaded = useRoute<TreeReply>("tree", {
    mode: "flat",
    start: frame.ts,
    end: frame.ts + BigInt(Math.max(frame.dur, 1)),
    tracks: [frame.track_id],
    clip: true,
  });
  const rows = useRows<TreeRow>(loaded.value);
  return (
    <Await loaded={loaded}>
      {(reply) => (
        <TreeTable
          id="frame-calls"
          label="Calls of the frame"
          columns={treeColumns(reply, "flat")}
          rows={rows}
          sort={{ column: "self", descending: true }}
          nameOf={nameOfCall}
          empty={<Notice>The frame's thread has no finished span in it.</Notice>}
        >
          <strong>Frame {formatCount(frame.number)}</strong>
        </TreeTable>
      )}
    </Await>
  );
}

export function PerFrame() {
  const { state } = useViewer();
  const loaded = useRoute<FramesReply>("frames", {
    ...state.scope.value,
    ...frameParameters(state),
  });
  const frames = useRows<FrameRow>(loaded.value);
  const frame = chosenFrame(state, frames);
  return (
    <div class="stack hierarchy">
      <PanelBar>
        <ModeChoice />
      </PanelBar>
      <Await loaded={loaded}>
        {(reply) =>
          reply.why_none !== null ? (
            <Notice title="There are no frames">{reply.why_none}</Notice>
          ) : (
            <div class="panes">
              <FrameList id="frame-order" frames={frames} budget={reply.budget} />
              {frame && <CallsOfFrame frame={frame} />}
            </div>
          )
        }
      </Await>
    </div>
  );
}
