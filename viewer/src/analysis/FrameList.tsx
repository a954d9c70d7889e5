import type { ComponentChildren } from "preact";
import { type Column, goToTime, goToTrack, type State, Table, useViewer } from "../kit";
import type { FrameRow } from "./replies";
import "./analysis.css";

const COLUMNS: Column<FrameRow>[] = [
  { id: "number", title: "Frame", kind: "count", width: 76, value: (row) => row.number },
  { id: "ts", title: "Start", kind: "time", value: (row) => row.ts },
  { id: "dur", title: "Duration", kind: "duration", value: (row) => row.dur },
];

const chosenNumber = (state: State) => state.keep("frames.chosen", -1);

export function goToFrame(state: State, frame: FrameRow): void {
  chosenNumber(state).value = frame.number;
  goToTrack(state, frame.track_id);
  goToTime(state, frame.ts, BigInt(frame.dur));
}

/** The frame that the user went to last, or else the slowest. */
export function chosenFrame(state: State, frames: FrameRow[]): FrameRow | undefined {
  const number = chosenNumber(state).value;
  return (
    frames.find((frame) => frame.number === number) ??
    frames.reduce((worst, frame) => (worst && worst.dur >= frame.dur ? worst : frame), frames[0])
  );
}

export function FrameList(props: {
  id: string;
  frames: FrameRow[];
  budget: number;
  slowestFirst?: boolean;
  children?: ComponentChildren;
}) {
  const { state } = useViewer();
  const chosen = chosenFrame(state, props.frames);
  return (
    <div class="stack frame-list">
      <Table
        id={props.id}
        label="Frames"
        columns={COLUMNS}
        rows={props.frames}
        inSight={chosen}
        sort={{ column: props.slowestFirst ? "dur" : "number", descending: !!props.slowestFirst }}
        rowClass={(frame) =>
          `${frame.dur > props.budget ? "over-budget" : ""} ${frame === chosen ? "chosen" : ""}`
        }
        onActivate={(frame) => goToFrame(state, frame)}
      >
        {props.children}
      </Table>
    </div>
  );
}
