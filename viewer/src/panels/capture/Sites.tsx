import { useEffect, useState } from "preact/hooks";
import { Notice, PanelBar, plural, SearchField } from "../../kit";
import { isBusy, listSites, type Program, type Site, sites, switchSite } from "./program";

const STATUSES = ["off", "on", "forced"].flatMap((each) => [each, `${each}, skips nested`]);
const MAX_ROWS = 200;

const placeOf = ({ file, line }: Site) => file && `${file}:${line}`;

function Row({ site, isLocked }: { site: Site; isLocked: boolean }) {
  return (
    <li>
      <select
        aria-label={`Status of ${site.name}`}
        value={site.status}
        disabled={isLocked}
        title={isLocked ? "This program switches call sites only between captures" : undefined}
        onChange={(event) => void switchSite(site, event.currentTarget.value)}
      >
        {STATUSES.map((status) => (
          <option value={status}>{status}</option>
        ))}
      </select>
      <span class="name">{site.name}</span>
      <span class="name muted hint" title={placeOf(site)}>
        {placeOf(site).replace(/.*[\\/]/, "")}
      </span>
    </li>
  );
}

export function Sites({ program }: { program: Program }) {
  const [text, setText] = useState("");
  const isIdle = program.phase === "idle";
  useEffect(() => {
    if (isIdle || (program.phase === "capturing" && !sites.value)) void listSites();
  }, [isIdle]);
  const isLocked = !isIdle && (!program.streams || program.phase === "gone");
  const matches = (sites.value ?? [])
    .filter((site) =>
      `${site.name} ${site.category} ${site.file}`.toLowerCase().includes(text.toLowerCase()),
    )
    .sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  return (
    <section class="stack capture-sites" aria-label="Call sites">
      <PanelBar>
        <SearchField label="Filter call sites" value={text} onChange={setText} />
        <span class="muted">
          {plural(matches.length, "call site")}
          {matches.length > MAX_ROWS && `; the first ${MAX_ROWS} are listed`}
        </span>
        <button
          class="quiet hint"
          disabled={isBusy.value || isLocked}
          onClick={() => void listSites()}
        >
          Refresh
        </button>
      </PanelBar>
      {sites.value?.length === 0 && <Notice>The program has reached no call site yet.</Notice>}
      <ul>
        {matches.slice(0, MAX_ROWS).map((site) => (
          <Row key={site.id} site={site} isLocked={isLocked} />
        ))}
      </ul>
    </section>
  );
}
