/** The choices that several of the analyses' panels share. */
import { Check, type Description, type State, useViewer } from "../kit";
import { inHex } from "../state/tree";

export const hasCalls = ({ counts }: Description) => !!(counts.spans || counts.samples);

const clipOf = (state: State) => state.keep("calls.clip", true);
const samplesOf = (state: State) => state.keep("calls.samples", false);

const hasEdges = ({ scope }: State) => scope.value.start !== undefined && !scope.value.strict;

/** The parameters that say which calls count. */
export const callScope = (state: State) => ({
  ...state.scope.value,
  clip: hasEdges(state) && clipOf(state).value,
  samples: samplesOf(state).value,
});

/** Each control shows only while it would change something. */
export function CallChoices({ hasSamples = false }: { hasSamples?: boolean }) {
  const { state } = useViewer();
  const [clip, samples] = [clipOf(state), samplesOf(state)];
  return (
    <>
      {hasEdges(state) && (
        <Check label="Cut at the edges" value={clip.value} onChange={(on) => (clip.value = on)} />
      )}
      {hasSamples && (
        <Check label="Samples" value={samples.value} onChange={(on) => (samples.value = on)} />
      )}
    </>
  );
}

/** The server writes a thread as its name and its decimal id. */
export function threadLabel({ hexThreadIds, trace }: State, label: string): string {
  if (!hexThreadIds.value) return label;
  const isTid = (id: string) =>
    trace.value.tracks.some(({ kind, tid }) => kind === "thread" && tid === id);
  return label.replace(/(?<= )-?\d+$/, (id) => (isTid(id) ? inHex(id) : id));
}

export const whyNoCalls = ({ area }: State) =>
  !area.value
    ? "The trace has no finished calls to sum."
    : area.value.strict
      ? "No call lies wholly inside the selection. Widen it, or make it intersecting."
      : "No call touches the selection. Widen it, or clear it.";

/** What the user took for the frames, and how long one may be. Empty means the default. */
export const frameChoices = (state: State) => ({
  span: state.keep("frames.span", ""),
  budget: state.keep("frames.budget", ""),
  period: state.keep("frames.period", ""),
});

const MILLISECONDS = /^(\d{1,9}(\.\d{0,6})?|\.\d{1,6})$/;
const asTime = (typed: string) =>
  MILLISECONDS.test(typed) && Number(typed) > 0 ? `${typed}ms` : undefined;

/** The frame times at the foot and at the top of the strip, as typed. */
export const stripBounds = (state: State) => ({
  low: state.keep("frames.low", ""),
  high: state.keep("frames.high", ""),
});

export const typedNanoseconds = (typed: string) => (asTime(typed) ? Number(typed) * 1e6 : null);

export function frameParameters(state: State) {
  const { span, budget, period } = frameChoices(state);
  return { span: span.value, budget: asTime(budget.value), period: asTime(period.value) };
}
