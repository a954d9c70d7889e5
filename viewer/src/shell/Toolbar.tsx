import type { Description, SearchResult } from "../data/types";
import { follow, openPanel, showAll } from "../state/actions";
import { MAX_FLOWS_IN_VIEW } from "../state/loaders";
import { formatCount, formatDuration, plural } from "../time/format";
import { useViewer } from "../ui/context";
import { Icon, IconButton } from "../ui/controls";

function describeMatches(result: SearchResult | null): string {
  if (!result) return "";
  if (result.total === 0) return "No matches";
  if (!result.match) return plural(result.total, "match", "matches");
  return `${formatCount(result.position)} of ${formatCount(result.total)}`;
}

function SearchBox() {
  const { state, search } = useViewer();
  const available = state.source.capabilities.has("search");
  const result = state.searchResult.value;
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter") search.step(event.shiftKey ? "previous" : "next");
    if (event.key === "Escape") (event.target as HTMLElement).blur();
  };
  return (
    <div class="field search" role="search">
      <Icon name="search" />
      <input
        id="search"
        aria-label="Search names"
        placeholder={available ? "Search names" : "Highlight names (this source cannot search)"}
        autocomplete="off"
        spellcheck={false}
        value={state.searchText.value}
        onInput={(event) => search.setText(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <output>{describeMatches(result) + (result?.is_partial ? " in this file" : "")}</output>
      {state.searchText.value ? (
        <>
          {(["previous", "next"] as const).map((direction) => (
            <IconButton
              icon={direction === "next" ? "down" : "up"}
              label={direction === "next" ? "Next match" : "Previous match"}
              disabled={!result?.total}
              onClick={() => search.step(direction)}
            />
          ))}
          <IconButton icon="close" label="Clear the search" onClick={() => search.setText("")} />
        </>
      ) : (
        <kbd>/</kbd>
      )}
    </div>
  );
}

function DiagnosticsBadge() {
  const { state } = useViewer();
  const { diagnostics } = state.trace.value;
  const severity = (["error", "warning", "info"] as const).find((level) =>
    diagnostics.some((one) => one.severity === level),
  );
  if (!severity) return null;
  const count = diagnostics.filter((one) => one.severity === severity).length;
  return (
    <button class={`badge ${severity}`} onClick={() => openPanel(state, "diagnostics")}>
      {severity !== "info" && <Icon name="warning" />}
      {plural(count, severity === "info" ? "note" : severity)}
    </button>
  );
}

function LiveControl() {
  const { state } = useViewer();
  if (!state.trace.value.live) return null;
  const following = state.following.value;
  return (
    <button
      class="live"
      aria-pressed={following}
      onClick={() => (following ? (state.following.value = false) : follow(state))}
    >
      {following ? "Following live" : "Follow live"}
    </button>
  );
}

function FlowToggle() {
  const { state } = useViewer();
  if (!state.trace.value.counts.flows || !state.source.capabilities.has("flows")) return null;
  const crowded = state.flowsInView.value?.truncated;
  return (
    <button
      class="quiet flow-toggle"
      aria-pressed={state.showFlows.value}
      title={`Draw every flow arrow in view, when there are at most ${MAX_FLOWS_IN_VIEW}`}
      onClick={() => (state.showFlows.value = !state.showFlows.value)}
    >
      <Icon name="flow" />
      Flows{crowded && <span class="muted">(zoom in)</span>}
    </button>
  );
}

/** The spans; or, in a trace without any, what it has most of. */
function contentsOf({ counts, tracks }: Description): string {
  const { spans = 0, events = 0, samples = 0 } = counts;
  // Values may lie in a format's own tables, which `counts` leaves out.
  const lines = tracks.flatMap(({ layers }) => layers).filter(({ kind }) => kind === "values");
  const values = lines.reduce((sum, { count }) => sum + count, 0);
  const most = Math.max(events, values, samples);
  if (spans > 0 || most === 0) return plural(spans, "span");
  return plural(most, most === samples ? "sample" : most === events ? "instant" : "value");
}

export function Toolbar() {
  const { state } = useViewer();
  const { title, start, end } = state.trace.value;
  const otherTheme = state.theme.value === "dark" ? "light" : "dark";
  return (
    <header class="toolbar">
      <div class="identity">
        <svg class="logo" viewBox="0 0 16 16" role="img" aria-label="traceglass">
          <path d="M1 2h14v3H1zM3 6.5h9v3H3zM5 11h4v3H5z" />
        </svg>
        <h1 title={title}>{title}</h1>
        <span class="muted">
          {formatDuration(end - start)} · {contentsOf(state.trace.value)}
        </span>
        <DiagnosticsBadge />
        <LiveControl />
        <FlowToggle />
      </div>
      <SearchBox />
      <div class="tools">
        {state.features.value.map(({ Toolbar }) => Toolbar && <Toolbar key={Toolbar} />)}
        <IconButton icon="fit" label="Show the whole trace" onClick={() => showAll(state)} />
        <IconButton
          icon="theme"
          label={`Use the ${otherTheme} theme`}
          onClick={() => (state.theme.value = otherTheme)}
        />
        <IconButton
          icon="command"
          label="All commands"
          onClick={() => (state.dialog.value = "commands")}
        />
        <IconButton
          icon="settings"
          label="Settings"
          onClick={() => (state.dialog.value = "settings")}
        />
        <IconButton icon="help" label="Help" onClick={() => (state.dialog.value = "help")} />
      </div>
    </header>
  );
}
