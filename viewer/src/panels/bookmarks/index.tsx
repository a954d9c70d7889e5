import { useState } from "preact/hooks";
import {
  type Bookmark,
  colorsOf,
  type Column,
  cssColor,
  Dialog,
  drawTag,
  type Feature,
  fillSharp,
  fitText,
  formatCount,
  formatTime,
  type Frame,
  IconButton,
  inkOn,
  Notice,
  Select,
  type State,
  Table,
  useViewer,
} from "../../kit";
import { timeUnderPointer } from "../../timeline/hit";
import { TAG_HEIGHT } from "../../timeline/text";
import { type Bookmarks, createBookmarks, type Shown } from "./bookmarks";

const WIDEST_TAG = 180;
/** These stay apart with each kind of dichromacy, and show on both themes. */
const COLORS: [number | null, string][] = [
  [null, "Default"],
  [0x0072b2, "Blue"],
  [0x56b4e9, "Sky"],
  [0x009e73, "Green"],
  [0xe6b800, "Yellow"],
  [0xcc79a7, "Pink"],
];

const plateOf = (state: State, { color }: Bookmark) =>
  typeof color === "number" ? cssColor(color) : colorsOf(state.theme.value).flow;

function Editor({ bookmarks, bookmark }: { bookmarks: Bookmarks; bookmark: Bookmark }) {
  const { state } = useViewer();
  const [note, setNote] = useState(bookmark.note);
  const [color, setColor] = useState(bookmark.color ?? null);
  const close = () => (bookmarks.editing.value = null);
  const finish = (kept: string | null) => {
    bookmarks.replace(bookmark, kept === null ? null : { note: kept, color });
    close();
  };
  return (
    <Dialog
      title={`Bookmark at ${formatTime(bookmark.ts - state.trace.value.start)}`}
      onClose={close}
    >
      <input
        type="text"
        aria-label="Note"
        placeholder="Note"
        maxLength={1000}
        value={note}
        onInput={(event) => setNote(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          event.preventDefault();
          finish(event.currentTarget.value);
        }}
      />
      <footer>
        <Select label="Colour" options={COLORS} value={color} onChange={setColor} />
        {bookmarks.all.value.includes(bookmark) && (
          <button onClick={() => finish(null)}>Remove</button>
        )}
        <button class="primary" onClick={() => finish(note)}>
          Save
        </button>
      </footer>
    </Dialog>
  );
}

function List({ bookmarks, add }: { bookmarks: Bookmarks; add: () => void }) {
  const { state } = useViewer();
  const note = (row: Shown) => (
    <>
      <span class="swatch" style={{ background: plateOf(state, row) }} />
      <span class="name" title={row.note}>
        {row.note}
      </span>
      {row.fromFile ? (
        <span class="badge">in the file</span>
      ) : (
        <>
          <IconButton icon="edit" label="Edit" onClick={() => (bookmarks.editing.value = row)} />
          <IconButton icon="close" label="Remove" onClick={() => bookmarks.replace(row, null)} />
        </>
      )}
    </>
  );
  const columns: Column<Shown>[] = [
    { id: "ts", title: "Time", kind: "time", value: (row) => row.ts },
    { id: "note", title: "Note", grows: true, value: (row) => row.note, render: note },
  ];
  const area = state.area.value;
  const all = bookmarks.all.value;
  const rows = area ? all.filter(({ ts }) => ts >= area.start && ts <= area.end) : all;
  const outside = all.length - rows.length;
  return (
    <Table
      id="bookmarks"
      label="Bookmarks"
      columns={columns}
      rows={rows}
      onActivate={bookmarks.goTo}
      empty={
        <Notice title={outside > 0 ? "No bookmarks in the selected time" : "No bookmarks yet"}>
          Double-click the time axis, or press B, to leave a note. It is kept with the trace and
          goes into the page’s address.
        </Notice>
      }
    >
      <button onClick={add}>Add a bookmark</button>
      {outside > 0 && (
        <span class="muted">{formatCount(outside)} more outside the selected time</span>
      )}
    </Table>
  );
}

export default function (state: State): Feature {
  const bookmarks = createBookmarks(state);
  const addAt = (ts: bigint) => (bookmarks.editing.value = { ts, note: "" });
  const add = () => addAt(timeUnderPointer(state).ts);

  /** The notes hang at the foot of the tracks, each as wide as the next one allows. */
  const tagsIn = (frame: Frame) => {
    const placed = bookmarks.all.value
      .map((bookmark) => ({ bookmark, x: frame.xOf(bookmark.ts) }))
      .filter(({ x }) => x > -WIDEST_TAG && x < frame.width);
    return placed.map((tag, index) => ({
      ...tag,
      y: frame.height - TAG_HEIGHT,
      room: Math.min(WIDEST_TAG, (placed[index + 1]?.x ?? Infinity) - tag.x),
    }));
  };
  const widths = new WeakMap<Bookmark, number>();

  return {
    panels: [
      {
        id: "bookmarks",
        title: "Bookmarks",
        order: 70,
        Content: () => <List bookmarks={bookmarks} add={add} />,
      },
    ],
    commands: [
      { title: "Add a bookmark", key: "b", group: "Mark", run: add },
      { title: "Next bookmark", key: "shift+n", group: "Mark", run: () => bookmarks.goToNext() },
    ],
    Toolbar: () =>
      bookmarks.editing.value && (
        <Editor bookmarks={bookmarks} bookmark={bookmarks.editing.value} />
      ),
    onAxisDoubleClick: addAt,
    overlay(sheet, frame) {
      const colors = colorsOf(state.theme.value);
      for (const { bookmark, x, y, room } of tagsIn(frame)) {
        const { text, width } = fitText(sheet.ctx, bookmark.note, room - 10);
        const plate = plateOf(state, bookmark);
        const ink = typeof bookmark.color === "number" ? inkOn(bookmark.color) : colors.canvas;
        sheet.ctx.fillStyle = plate;
        fillSharp(sheet, x, 0, 1, frame.height);
        drawTag(sheet, text, { x, y }, { ink, plate });
        widths.set(bookmark, Math.max(width, 0) + 8);
      }
    },
    hit(at, frame) {
      const { bookmark } =
        tagsIn(frame).findLast(
          ({ bookmark: each, x, y }) =>
            at.y >= y && at.x >= x && at.x <= x + (widths.get(each) ?? 0),
        ) ?? {};
      if (!bookmark) return null;
      return {
        title: bookmark.note || "Bookmark",
        lines: [`at ${formatTime(bookmark.ts - state.trace.value.start)}`],
        click: () => (bookmarks.editing.value = bookmark.fromFile ? null : bookmark),
      };
    },
  };
}
