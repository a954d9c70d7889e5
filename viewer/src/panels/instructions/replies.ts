/** What the routes under instructions/ give. Addresses are hex digits. */

export type Grouping =
  "function" | "inlined" | "line" | "instruction" | "mnemonic" | "class" | "core";

export interface Counts {
  instructions: number;
  cycles: number;
  stall_cycles: number;
  sleep_cycles: number;
}

export interface Place {
  file?: string | null;
  line?: number | null;
}

/** Which of the optional fields it has depends on the grouping. */
export interface ProfileRow extends Counts, Place {
  share: number;
  instruction_share: number;
  function?: string;
  inlined?: string;
  pc?: string;
  mnemonic?: string;
  operands?: string;
  class?: string;
  core?: string;
}

export interface Profile {
  by: Grouping;
  rows: ProfileRow[];
}

export interface SourceLine extends Counts {
  line: number | null;
  text: string | null;
}

export interface AssemblyLine extends Counts, Place {
  pc: string;
  mnemonic: string;
  operands: string;
  text: string | null;
  taken: number;
  target: string | null;
  /** The id of its first execution. */
  first_id: number;
}

export interface Annotation {
  function: string;
  cycles: number;
  sources: { file: string | null; found: boolean; lines: SourceLine[] }[];
  assembly: AssemblyLine[];
}

/** What the annotated code shows, and which of its lines is marked. */
export interface Focus extends Place {
  function?: string;
  pc?: string;
}

export const placeText = ({ file, line }: Place) =>
  [file?.split("/").at(-1), line].filter(Boolean).join(":");
