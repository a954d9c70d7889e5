import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Await, goToTrack, Notice, PanelBar, useRoute, useViewer } from "../../kit";
import { Element, type Figures, type Verdict } from "./Element";
import { layOut, type Link, pathBetween } from "./layout";

interface Graph {
  source_id: number;
  elements: Figures[];
  links: Link[];
  findings: Verdict[];
}

const SEVERITIES = ["error", "warning", "info"];

/** Of each element, its worst. */
function verdictsOf({ findings }: Graph): Map<string, Verdict> {
  const verdicts = new Map<string, Verdict>();
  for (const severity of SEVERITIES) {
    for (const finding of findings.filter((each) => each.severity === severity)) {
      if (!verdicts.has(finding.subject)) verdicts.set(finding.subject, finding);
    }
  }
  return verdicts;
}

function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry?.contentRect.width) setWidth(entry.contentRect.width);
    });
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return { ref, width };
}

function Picture({ graph }: { graph: Graph }) {
  const { state } = useViewer();
  const { ref, width } = useWidth();
  const [chosen, setChosen] = useState<string>();
  const verdicts = verdictsOf(graph);
  const [worst] = verdicts.values();
  const { spots, height } = useMemo(() => {
    const names = graph.elements.map(({ element }) => element);
    return layOut(names.sort(), graph.links, width);
  }, [graph, width]);
  const tracks = new Map(
    state.trace.value.tracks
      .filter(({ kind, source_id }) => kind === "element" && source_id === graph.source_id)
      .map((track) => [track.name?.split(" · ")[0], track]), // its type follows
  );

  const showWorst = () =>
    ref.current
      ?.querySelector(`[data-element="${CSS.escape(worst?.subject ?? "")}"]`)
      ?.scrollIntoView({ block: "nearest" });
  useEffect(showWorst, [worst?.subject, width]);
  const jumpTo = (name: string) => {
    setChosen(name);
    const track = tracks.get(name);
    if (track) goToTrack(state, track.id);
  };

  return (
    <>
      {worst && (
        <PanelBar>
          <button
            class={`quiet pipeline-verdict ${worst.severity}`}
            title={worst.message}
            onClick={() => {
              showWorst();
              jumpTo(worst.subject);
            }}
          >
            {worst.message.split("`").map((part, index) => (index % 2 ? <b>{part}</b> : part))}
          </button>
        </PanelBar>
      )}
      <div class="pipeline" ref={ref}>
        <svg width="100%" height={height} aria-hidden="true">
          <marker id="pipeline-arrow" refX="6" refY="3" markerWidth="6" markerHeight="6">
            <path d="M1 0l5 3-5 3z" />
          </marker>
          {graph.links.map(([from, to]) => {
            const [start, end] = [spots.get(from), spots.get(to)];
            const isChosen = from === chosen || to === chosen;
            return (
              start && end && <path class={isChosen ? "chosen" : ""} d={pathBetween(start, end)} />
            );
          })}
        </svg>
        {[...spots].map(([name, spot]) => {
          const figures = graph.elements.find(({ element }) => element === name);
          return (
            figures && (
              <Element
                key={name}
                {...{ figures, spot }}
                track={tracks.get(name)}
                verdict={verdicts.get(name)}
                chosen={name === chosen}
                outside={state.areaTracks.value?.has(tracks.get(name)?.id ?? NaN) === false}
                onClick={() => jumpTo(name)}
              />
            )
          );
        })}
      </div>
    </>
  );
}

export function Pipeline() {
  const { start, end } = useViewer().state.scope.value;
  const loaded = useRoute<{ graphs: Graph[] }>("pipeline", { start, end });
  return (
    <Await loaded={loaded}>
      {({ graphs }) =>
        graphs.some(({ elements }) => elements.length) ? (
          graphs.map((graph) => <Picture key={graph.source_id} graph={graph} />)
        ) : (
          <Notice>No element was measured in this time.</Notice>
        )
      }
    </Await>
  );
}
