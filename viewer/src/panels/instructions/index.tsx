import { type Feature, openPanel, type State } from "../../kit";
import { Instructions } from "./Instructions";
import "./instructions.css";
import { InstructionDetails, isInstruction } from "./selection";

export default (state: State): Feature => ({
  applies: (trace) => trace.sources.some(({ tables }) => tables.riscv_code_lookup),
  needs: ["instructions/profile", "instructions/annotation"],
  panels: [{ id: "instructions", title: "Instructions", order: 45, Content: Instructions }],
  commands: [
    {
      title: "Show the profile and the annotated code",
      key: "i",
      group: "Panels",
      run: () => openPanel(state, "instructions"),
    },
  ],
  ItemDetails: InstructionDetails,
  explainsArguments: isInstruction,
});
