/** Cuts a screen of a plot from the one drawing of it that a file holds. */
import type { Parameters } from "../source";
import type { Answers } from "./answers";
import { fromBase64 } from "./packing";

/** The start of a row of hits; plots/screen.ts has the rest. */
const [TRACK, TS, END, WORDS] = [0, 1, 2, 8];
const CHARACTERS_AT_ONCE = 8192;

function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHARACTERS_AT_ONCE) {
    binary += String.fromCharCode(...bytes.subarray(at, at + CHARACTERS_AT_ONCE));
  }
  return btoa(binary);
}

export function plotDrawing(answers: Answers) {
  const load = async (key: string) => {
    const reply = await answers.get<{ hits: string }>("plots/draw", { key });
    const { start: origin } = await answers.get<{ start: bigint }>("plots/list");
    return { reply, origin, words: new Float64Array(fromBase64(reply.hits).buffer) };
  };
  const loaded = new Map<string, ReturnType<typeof load>>();

  return async (given: Parameters) => {
    const asked = given as { key: string; tracks: number[]; start: bigint; end: bigint };
    const loading = loaded.get(asked.key) ?? load(asked.key);
    loaded.set(asked.key, loading);
    const { reply, origin, words } = await loading;
    const [start, end] = [Number(asked.start - origin), Number(asked.end - origin)];
    const tracks = new Set(asked.tracks);
    const hits = new Float64Array(words.length);
    let size = 0;
    for (let at = 0; at < words.length; at += WORDS) {
      const [from, to] = [words[at + TS] as number, words[at + END] as number];
      if (!tracks.has(words[at + TRACK] as number) || from >= end || to < start) continue;
      hits.set(words.subarray(at, at + WORDS), size);
      [hits[size + TS], hits[size + END]] = [from - start, to - start];
      size += WORDS;
    }
    return { ...reply, hits: toBase64(new Uint8Array(hits.buffer, 0, 8 * size)) };
  };
}
