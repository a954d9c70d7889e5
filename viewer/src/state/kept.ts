import { batch, computed, type Signal, signal } from "@preact/signals";

/** The values that differ from their defaults, each as JSON. */
export type Snapshot = Record<string, string>;

interface Slot {
  json(): string | null;
  restore(json: string | undefined): void;
}

/** How a value that JSON cannot hold, or that needs checking, is saved. `load` throws to refuse. */
export interface Codec<Value> {
  save(value: Value): unknown;
  load(saved: unknown): Value;
}

const shapeOf = (value: unknown) =>
  value === null ? "null" : Array.isArray(value) ? "array" : typeof value;

/** An address may hold anything, so a value must at least have the shape of its default. */
const plain = <Value>(initial: Value): Codec<Value> => ({
  save: (value) => value,
  load(saved) {
    if (initial !== null && shapeOf(saved) !== shapeOf(initial)) throw new TypeError();
    return saved as Value;
  },
});

/** The state that makes a view what it is: what goes into the address and is saved with a trace. */
export class Kept {
  private readonly slots = new Map<string, { slot: Slot; value: Signal<unknown> }>();
  private readonly slotCount = signal(0);
  /** Values wait here for panels that have not been opened yet. */
  private restored: Snapshot = {};

  /** The signal of that name, which the first call makes. */
  keep<Value>(name: string, initial: Value, codec = plain(initial)): Signal<Value> {
    const known = this.slots.get(name);
    if (known) return known.value as Signal<Value>;
    const value = signal(initial);
    const initialJson = JSON.stringify(codec.save(initial));
    const changed = computed(() => {
      const json = JSON.stringify(codec.save(value.value));
      return json === initialJson ? null : json;
    });
    const slot: Slot = {
      json: () => changed.value,
      restore(json) {
        if (json === (changed.peek() ?? undefined)) return;
        try {
          value.value = json === undefined ? initial : codec.load(JSON.parse(json));
        } catch {
          value.value = initial;
        }
      },
    };
    if (name in this.restored) slot.restore(this.restored[name]);
    this.slots.set(name, { slot, value });
    queueMicrotask(() => (this.slotCount.value = this.slots.size));
    return value;
  }

  /** Reads every kept signal, so an effect that calls it follows them all. */
  snapshot(): Snapshot {
    const all = new Map(Object.entries(this.restored));
    this.slotCount.valueOf();
    for (const [name, { slot }] of this.slots) {
      const json = slot.json();
      if (json === null) all.delete(name);
      else all.set(name, json);
    }
    return Object.fromEntries([...all].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  restore(snapshot: Snapshot): void {
    this.restored = snapshot;
    batch(() => {
      for (const [name, { slot }] of this.slots) slot.restore(snapshot[name]);
    });
  }
}
