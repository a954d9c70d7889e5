import { useLayoutEffect, useRef } from "preact/hooks";
import { Await, type Feature, type Item, Notice, PanelBar, useRoute, useViewer } from "../../kit";
import "./source.css";

interface Reply {
  folders: string[];
  path: string | null;
  first: number;
  lines: string[];
}

function Listing({ reply, line }: { reply: Reply; line: number | null }) {
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const marked = list.current?.querySelector<HTMLElement>("[aria-current]");
    list.current?.scrollTo(0, marked ? marked.offsetTop - list.current.clientHeight / 3 : 0);
  }, [reply, line]);
  const isPastEnd = line !== null && line >= reply.first + reply.lines.length;
  return (
    <>
      <PanelBar>
        <h2 class="name">{line === null ? reply.path : `${reply.path ?? ""}:${line}`}</h2>
        {isPastEnd && <span class="badge warning">The file is shorter: it has changed since</span>}
      </PanelBar>
      <div class="source-lines" ref={list} tabIndex={0} role="region" aria-label="Source text">
        {reply.lines.map((text, index) => (
          <code aria-current={reply.first + index === line || undefined}>
            <span aria-hidden="true">{reply.first + index}</span>
            {text}
          </code>
        ))}
      </div>
    </>
  );
}

/** A row of a typed table, such as an instruction, has its file and line among its fields. */
function located(item: Item | null): Item | null {
  if (!item || item.file || ["spans", "events"].includes(item.layer)) return item;
  const fields = new Map(item.args);
  const line = Number(fields.get("line"));
  return line > 0 ? { ...item, file: fields.get("file") ?? null, line } : item;
}

function Source() {
  const item = located(useViewer().state.selected.value);
  const loaded = useRoute<Reply>(
    "source",
    item?.file ? { file: item.file, line: item.line ?? 1 } : null,
  );
  if (!item)
    return (
      <Notice title="Nothing is selected">Click a span to see the code that opened it.</Notice>
    );
  if (!item.file) {
    return (
      <Notice title="It has no source location">
        The trace does not say where {item.name} is.
      </Notice>
    );
  }
  return (
    <Await loaded={loaded}>
      {(reply) =>
        reply.path !== null ? (
          <Listing reply={reply} line={item.line} />
        ) : (
          <Notice
            title={reply.folders.length > 0 ? "The file was not found" : "Where are the sources?"}
          >
            {reply.folders.length > 0
              ? `No file in ${reply.folders.join(" or ")} is like ${item.file ?? ""}. `
              : `This is in ${item.file ?? ""}. `}
            The viewer reads only folders that you name: open the trace with{" "}
            <code>--sources FOLDER</code>.
          </Notice>
        )
      }
    </Await>
  );
}

export default (): Feature => ({
  needs: ["source"],
  applies: ({ counts }) => Boolean(counts.spans || counts.events),
  panels: [{ id: "source", title: "Source", order: 65, Content: Source }],
});
