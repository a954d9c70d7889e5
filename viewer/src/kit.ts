/** All that a folder of `panels/` needs from the rest of the viewer. docs/viewer.md has a tour. */
export { type DataSource, messageOf, type Parameters, type TileRoute } from "./data/source";
export type * from "./data/types";
export {
  fitRange,
  fitSelection,
  goToItem,
  goToTime,
  goToTrack,
  highlightName,
  openPanel,
  pointOut,
  reveal,
  scrollToPlace,
  select,
  selectArea,
  setMarker,
  setView,
} from "./state/actions";
export { firstWhere } from "./state/bisect";
export type * from "./state/feature";
export { pathOf } from "./state/tree";
export { keepLoaded, refreshTrace } from "./state/loaders";
export { preference } from "./state/preferences";
export type { Area, Bookmark, Marker, Point, Scope, State } from "./state/state";
export * from "./time/format";
export { clamp, rangeOf, shareOf, timeAt, wholeTrace } from "./time/viewport";
export {
  colorOfName,
  type Colors,
  colorsOf,
  cssColor,
  hash,
  inkOn,
  rgbOf,
  rgbOfName,
  seriesColor,
} from "./timeline/colors";
export { drag, pointIn } from "./timeline/drag";
export type { Frame } from "./timeline/frame";
export { fillSharp, type Sheet } from "./timeline/surface";
export { drawTag, fitText, setFont } from "./timeline/text";
export { Canvas } from "./ui/Canvas";
export { Chart } from "./ui/Chart";
export type { ChartAxis, Rule, Series } from "./ui/chart-drawing";
export { type Column, type Sort, sorted } from "./ui/columns";
export { type Loaded, useLoaded, useRoute, useShown, useViewer } from "./ui/context";
export * from "./ui/controls";
export { Dialog, Menu, MenuItem } from "./ui/popups";
export { copyText, saveFile } from "./ui/saving";
export { Table } from "./ui/Table";
export { TipBox } from "./ui/TipBox";
