import { type Column, Select, Table } from "../../kit";
import { countColumns, usedColumns } from "./columns";
import { type Focus, type Grouping, placeText, type Profile, type ProfileRow } from "./replies";

const GROUPINGS: [Grouping, string][] = [
  ["function", "Enclosing function"],
  ["inlined", "Innermost function"],
  ["line", "Source line"],
  ["instruction", "Instruction"],
  ["mnemonic", "Mix: mnemonic"],
  ["class", "Mix: class"],
  ["core", "Core"],
];

const named = (id: "function" | "inlined" | "mnemonic" | "class" | "core", title: string) =>
  ({
    id,
    title,
    kind: id === "function" || id === "inlined" ? "name" : "text",
    value: (row) => row[id] ?? null,
  }) satisfies Column<ProfileRow>;

const MIX: Column<ProfileRow> = {
  id: "mix",
  title: "Of instructions",
  kind: "share",
  value: (row) => row.instruction_share,
};

const SUBJECTS: Record<Grouping, Column<ProfileRow>[]> = {
  function: [named("function", "Function")],
  inlined: [named("inlined", "Function")],
  line: [{ id: "line", title: "Line", value: placeText }, named("inlined", "Function")],
  instruction: [
    {
      id: "instruction",
      title: "Instruction",
      value: (row) => [row.pc, row.mnemonic, row.operands].join(" "),
    },
    { ...named("function", "Function"), hidden: true },
  ],
  mnemonic: [named("mnemonic", "Mnemonic"), MIX],
  class: [named("class", "Class"), MIX],
  core: [named("core", "Core")],
};

export const focusOf = (row: ProfileRow | undefined): Focus => ({
  function: row?.function ?? row?.inlined,
  pc: row?.pc,
  file: row?.file,
  line: row?.line,
});

export function ProfileTable(props: {
  profile: Profile;
  by: Grouping;
  onGroup: (by: Grouping) => void;
  onFocus: (focus: Focus) => void;
}) {
  const { by, rows } = props.profile;
  const counts = countColumns<ProfileRow>((row) => row.share);
  const activate = (row: ProfileRow) => {
    if (focusOf(row).function) props.onFocus(focusOf(row));
  };
  return (
    <Table
      id={`instructions.${by}`}
      label="Profile"
      columns={[...SUBJECTS[by], ...usedColumns(counts, rows)]}
      rows={rows}
      onActivate={activate}
      empty="No instruction ran in the selected area."
    >
      <Select label="By" options={GROUPINGS} value={props.by} onChange={props.onGroup} />
    </Table>
  );
}
