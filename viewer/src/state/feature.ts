/**
 * What a folder of `panels/` can add to the viewer. Its `index.tsx` default-exports a function
 * from the state to a `Feature`, which runs once. Every function below may read signals, and is
 * called again when they change.
 */
import type { FunctionComponent } from "preact";
import type { Capability } from "../data/source";
import type { Description, Item, Place, Track } from "../data/types";
import type { Frame } from "../timeline/frame";
import type { Sheet } from "../timeline/surface";
import type { Point, State } from "./state";

export type FeatureSetup = (state: State) => Feature;

export interface Feature {
  /** Whether the trace has anything for it. If not, no part of the feature shows. */
  applies?(trace: Description): boolean;
  /** The routes that it calls. Without them its panels say so, and its other parts are left out. */
  needs?: Capability[];

  panels?: Panel[];
  commands?: Command[];
  /** Rows under the tracks, where one that comes late moves nothing. */
  strips?: Strip[];
  /** Controls in the toolbar. Also the place for a dialog, or anything else that always exists. */
  Toolbar?: FunctionComponent;
  /** Shown beside any panel but its own, where there is room and it has something to show. */
  inspector?: { panel: string; shown(): boolean; Content: FunctionComponent };
  /** Shown with the details of the selected span or instant. */
  ItemDetails?: FunctionComponent<{ item: Item }>;
  /** Whether `ItemDetails` takes the place of the plain list of an item's arguments. */
  explainsArguments?(item: Item): boolean;

  /** Tracks that the feature draws itself. */
  tracks?(): ExtraTrack[];
  /** Draws over the tracks' own marks. Hovering does not repeat it. */
  paint?(sheet: Sheet, frame: Frame): void;
  /** Draws over everything, and again on each move of the pointer: keep it light. */
  overlay?(sheet: Sheet, frame: Frame): void;
  /** What the feature drew at a point. It comes before the tracks' own marks. */
  hit?(at: Point, frame: Frame): Tip | null;
  /** Whether it still waits for something that it will draw. */
  busy?(): boolean;
  /** Outlined as the selection is. */
  outlined?(): Place[];
  onAxisDoubleClick?(ts: bigint): void;
  hidesTrack?(track: Track): boolean;
  /** Marks with such a name are not drawn. */
  hidesName?(name: string): boolean;
}

export interface Panel {
  /** Goes into the address, so it must not change. */
  id: string;
  title: string;
  /** Its place among the tabs: Summary is 0, Selection 10, SQL 80 and Diagnostics 90. */
  order: number;
  /** Mounted when first shown, and then kept. */
  Content: FunctionComponent;
}

/** Listed in the command palette and, if it has a key, in the help. */
export interface Command {
  title: string;
  /** As `KeyboardEvent.key` in lower case, perhaps after "mod+" (Ctrl or Command) or "shift+". */
  key?: string;
  /** The heading under which the help lists it. */
  group?: string;
  /** A command line that it stands for, and the words that take its place in a finding's advice. */
  replaces?: { command: string; words: string };
  enabled?(): boolean;
  run(): void;
}

export interface Strip {
  title: string;
  height: number;
  shown?(): boolean;
  /** As wide as the tracks. */
  Content: FunctionComponent;
  /** Beside the title, above the track names. */
  Controls?: FunctionComponent;
}

/** A stretch of the track canvas, in its pixels. */
export interface Box {
  y: number;
  height: number;
}

export interface ExtraTrack {
  /** Unique and lasting: pins and sizes are kept by it. */
  key: string;
  name: string;
  description?: string;
  /** The id of the track that it goes under. Without one it goes above all the trace's tracks. */
  under?: number;
  /** Drawn within that track, above its own rows, and without a name. */
  inline?: boolean;
  height: number;
  /** Called only while the track is on screen, clipped to `box`. */
  draw(sheet: Sheet, frame: Frame, box: Box): void;
  hit?(at: Point, frame: Frame, box: Box): Tip | null;
  /** Gives the track a button that removes it. */
  remove?(): void;
}

/** The tooltip for something under the pointer, and what a click on it does. */
export interface Tip {
  title: string;
  lines: string[];
  click?(): void;
  doubleClick?(): void;
}
