import { CallChoices, callScope, whyNoCalls } from "../../analysis/choices";
import { type TreeReply, type TreeRow, useRows } from "../../analysis/replies";
import { Check, Notice, SearchField, useRoute, useViewer } from "../../kit";
import { treeColumns } from "./columns";
import { limitOf, ModeChoice, RowLimit, WithModes } from "./controls";
import { TreeTable } from "./TreeTable";

/** A row starts open if it holds this share of the selection. */
const HOT = 0.1;

export const nameOfCall = (row: TreeRow) => (row.count === null ? null : row.name);

export function Calls({ mode }: { mode: string }) {
  const { state } = useViewer();
  const search = state.keep("hierarchy.search", "");
  const perThread = state.keep("hierarchy.threads", false);
  const loaded = useRoute<TreeReply>("tree", {
    ...callScope(state),
    mode,
    search: search.value,
    per_thread: perThread.value,
    limit: limitOf(state).value,
  });
  const rows = useRows<TreeRow>(loaded.value);
  const wanted = search.value.toLowerCase();
  const opens = (row: TreeRow) =>
    wanted
      ? !row.name.toLowerCase().includes(wanted) || rows.length < 50
      : row.count === null || (mode === "top-down" && (row.share ?? 0) >= HOT);
  return (
    <WithModes loaded={loaded}>
      {(reply) => (
        <TreeTable
          id={mode === "top-down" ? "call-tree" : mode === "flat" ? "totals" : "bottom-up"}
          label="Calls"
          columns={treeColumns(reply, mode)}
          rows={rows}
          sort={{ column: mode === "top-down" ? "total" : "self", descending: true }}
          opens={mode === "flat" && !perThread.value ? undefined : opens}
          nameOf={nameOfCall}
          empty={<Notice>{wanted ? "No name here holds that text." : whyNoCalls(state)}</Notice>}
        >
          <ModeChoice />
          <SearchField
            label="Find a call"
            value={search.value}
            onChange={(text) => (search.value = text)}
          />
          <Check
            label="By thread"
            value={perThread.value}
            onChange={(on) => (perThread.value = on)}
          />
          <CallChoices hasSamples={reply.has_both} />
          <RowLimit isCut={reply.hidden > 0 || rows.some((row) => row.hidden > 0)} />
        </TreeTable>
      )}
    </WithModes>
  );
}
