import { useEffect, useState } from "preact/hooks";
import { formatCount, formatDuration } from "../../time/format";
import { useLoaded, useViewer } from "../../ui/context";
import { Failure, Notice, Swatch } from "../../ui/controls";

/** The summary reads every span, so a growing trace is summarised far less often than drawn. */
const LIVE_REFRESH_MS = 3000;

const duration = (ns: bigint | null) => (ns === null ? "–" : formatDuration(ns));

export function Summary() {
  const { state, search } = useViewer();
  const trace = state.trace.value;
  const wanted = state.painted.value;
  const [generation, setGeneration] = useState(trace.generation);
  const summary = useLoaded(wanted ? (signal) => state.source.summary(signal) : null, [
    wanted,
    generation,
  ]);
  const refresh =
    generation !== trace.generation && !summary.busy && state.panel.value === "summary";
  useEffect(() => {
    if (!refresh) return;
    const delay = summary.value?.length ? LIVE_REFRESH_MS : 0;
    const timer = setTimeout(() => setGeneration(state.trace.value.generation), delay);
    return () => clearTimeout(timer);
  }, [refresh, generation]);

  if (summary.error) return <Failure message={summary.error} />;
  if (!summary.value) return <Notice>Adding up the spans…</Notice>;
  if (summary.value.length === 0) return <Notice>There are no finished spans to add up.</Notice>;
  const largest = Math.max(1, ...summary.value.map(({ self }) => Number(self)));
  const find = (name: string) => {
    search.setText(name);
    search.step("next");
  };
  return (
    <table class="summary">
      <thead>
        <tr>
          <th class="number">Self time</th>
          <th class="share" />
          <th class="number">Total time</th>
          <th class="number">Count</th>
          <th>Name</th>
        </tr>
      </thead>
      <tbody>
        {summary.value.map(({ name, count, total, self }) => (
          <tr onClick={() => find(name)}>
            <td class="number">{duration(self)}</td>
            <td>
              <div class="bar" style={{ width: `${(100 * Number(self)) / largest}%` }} />
            </td>
            <td class="number">{duration(total)}</td>
            <td class="number">{formatCount(count)}</td>
            <td>
              <button class="label" title={name}>
                <Swatch name={name} />
                <span class="name">{name}</span>
              </button>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
