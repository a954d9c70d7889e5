/** The selected instruction. Its arguments are the columns of the view `instructions`. */
import { type Fact, Facts, type Item, openPanel, useViewer } from "../../kit";
import { type Focus, placeText } from "./replies";

export const isInstruction = (item: Item) => item.layer === "instructions";

function fieldsOf(item: Item) {
  const fields = new Map(item.args);
  const text = (name: string) => (fields.get(name) === "null" ? undefined : fields.get(name));
  const hex = (name: string) => {
    const value = text(name);
    return value === undefined ? undefined : BigInt(value).toString(16).padStart(8, "0");
  };
  const place = (prefix: string) => ({
    file: text(`${prefix}file`),
    line: Number(text(`${prefix}line`)) || null,
  });
  return { text, hex, place };
}

export function focusOfItem(item: Item, isCore: boolean): Focus | null {
  if (!isInstruction(item))
    return isCore && item.layer === "spans" ? { function: item.name } : null;
  const { text, hex, place } = fieldsOf(item);
  return { function: text("function"), pc: hex("pc"), ...place("") };
}

export function InstructionDetails({ item }: { item: Item }) {
  const { state } = useViewer();
  if (!isInstruction(item)) return null;
  const { text, hex, place } = fieldsOf(item);
  const code = (value?: string) => (value ? <span class="instructions-code">{value}</span> : null);
  const register = (term: string, name: string): Fact => [
    term,
    code(text(name) && `${text(name)} = ${hex(`${name}_value`) ?? "undriven"}`),
  ];
  const frames: Fact[] = [];
  for (let i = 0; text(`frames[${i}].function`); i++) {
    frames.push([
      i ? "Inlined in" : "Function",
      <button class="link" onClick={() => openPanel(state, "instructions")}>
        {text(`frames[${i}].function`)} {placeText(place(`frames[${i}].`))}
      </button>,
    ]);
  }
  const goesOn = text("transfer") === "next" || !hex("next_pc");
  const facts: Fact[] = [
    ["PC", code(hex("pc"))],
    ["Word", code(hex("word"))],
    ["Cycle", text("cycle") ?? null],
    ["Cycles", text("cycles") ?? null],
    ["Then", goesOn ? null : code(`${text("transfer")?.replace("_", " ")} to ${hex("next_pc")}`)],
  ];
  const effects: Fact[] = [
    register("Writes", "rd"),
    register("Reads", "rs1"),
    register("And", "rs2"),
    ["Address", code(hex("address"))],
  ];
  return (
    <>
      <section>
        <Facts facts={facts} />
      </section>
      <section>
        <Facts facts={[...frames, ...effects]} />
      </section>
    </>
  );
}
