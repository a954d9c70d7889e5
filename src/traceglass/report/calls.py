"""The call tree, folded loops and parallel regions, for a terminal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from traceglass.model.errors import UsageError
from traceglass.model.times import format_duration
from traceglass.report.plain_table import print_table, print_text

if TYPE_CHECKING:
    import pyarrow as pa

    from traceglass.analysis.tree import TreeView

Row = Mapping[str, Any]

_STRUCTURE = ("parent", "depth", "name")
_COUNTS = (
    "count",
    "calls",
    "serial_calls",
    "workers",
    "outliers",
    "skipped",
    "unfinished",
    "hidden",
)
_FACTORS = ("amplification", "imbalance")
_SPARE = ("p99", "median", "max", "unfinished", "skipped")
_SPARE_OF_LOOPS = ("p99", "outliers", "max")
_SPARE_OF_REGIONS = ("serial_calls", "efficiency", "idle")


def _cell(column: str, value: Any, *, of_samples: bool = False) -> str:
    if value is None:
        return ""
    if column.startswith("tag"):
        return format_duration(value) if value else ""
    if column in ("file", "line", "start", "end") or column.endswith("_id"):
        return str(value)
    if column.endswith("share") or column == "efficiency":
        return f"{value:.1%}"
    if column in _FACTORS:
        return f"{value:.2f}"
    if column in ("skipped", "unfinished", "outliers") and not value:
        return ""
    return f"{value:,}" if column in _COUNTS or of_samples else format_duration(value)


def _heading(column: str) -> str:
    kind, is_tag, tag = column.partition(":")
    return (
        f"{tag}{kind.removeprefix('tag').replace('_', ' ')}" if is_tag else kind.replace("_", " ")
    )


def _print(
    columns: Sequence[str],
    rows: Sequence[Row],
    title: str,
    names: Sequence[str],
    spare: Sequence[str],
    *,
    of_samples: bool = False,
) -> None:
    cells = [[_cell(each, row[each], of_samples=of_samples) for each in columns] for row in rows]
    print_table(
        [*map(_heading, columns), title],
        [[*figures, name] for figures, name in zip(cells, names, strict=True)],
        depths=[row.get("depth", 0) for row in rows],
        spare=[columns.index(each) for each in spare if each in columns],
    )


def chosen_columns(table: pa.Table, written: str) -> list[str]:
    known = [name for name in table.column_names if name not in _STRUCTURE]
    wanted = [name.strip() for name in written.split(",") if name.strip() not in _STRUCTURE]
    if wanted == ["all"]:
        return known
    for name in wanted:
        if name not in known:
            raise UsageError(f"there is no column {name!r}. This tree has {', '.join(known)}")
    return list(dict.fromkeys(wanted))


def _usual_columns(view: TreeView, mode: str, rows: Sequence[Row]) -> list[str]:
    lead = ["total", "share", "self"] if mode == "top-down" else ["self", "self_share", "total"]
    if view.of_samples:
        return lead
    optional = [
        name
        for name in view.rows.column_names
        if name.startswith(("off_cpu", "tag:", "skipped", "unfinished"))
        and any(row[name] for row in rows)
    ]
    return [*lead, "count", "median", "p99", "max", *optional]


def print_tree(view: TreeView, mode: str, columns: Sequence[str] | None) -> None:
    rows = view.rows.to_pylist()
    if not rows:
        what = "samples" if view.of_samples else "spans"
        print_text(f"No {what} match. `traceglass summary` shows what the trace holds.")
        return
    names = [row["name"] + (f"  (+{row['hidden']:,})" if row["hidden"] else "") for row in rows]
    title = "name, then its callers" if mode == "bottom-up" else "name"
    spare = _SPARE if columns is None else ()
    columns = _usual_columns(view, mode, rows) if columns is None else columns
    _print(columns, rows, title, names, spare, of_samples=view.of_samples)
    whole = f"{view.total:,} samples" if view.of_samples else format_duration(view.total)
    notes = [f"Shares are of {whole}{'' if view.of_samples else ' in spans'}."]
    if view.hidden:
        verb = "row is" if view.hidden == 1 else "rows are"
        notes.append(f"{view.hidden:,} more outermost {verb} left out.")
    if any(row["hidden"] for row in rows):
        notes.append("(+N) marks N rows left out below.")
    if len(notes) > 1:
        notes.append("--limit and --depth set how many are shown.")
    print()
    print_text(" ".join(notes))


def _loop_label(row: Row) -> str:
    low, high = row["min_repeats"], row["max_repeats"]
    name = f"[{row['name']}]" if row["kind"] == "group" else row["name"]
    if row["kind"] in ("loop", "group"):
        name = f"{low:,} x {name}" if low == high else f"{low:,} to {high:,} x {name}"
    return f"{name}{'  (unfinished)' * bool(row['unfinished'])}"


def print_loops(table: pa.Table, start: int) -> None:
    rows = table.to_pylist()
    if not rows:
        print("No thread has spans here. `traceglass summary` shows what the trace holds.")
        return
    columns = ["total", "count", "median", "p99", "max", "outliers"]
    _print(columns, rows, "calls in order", [_loop_label(row) for row in rows], _SPARE_OF_LOOPS)
    loops = [row for row in rows if row["kind"] in ("loop", "group") and row["slowest"]]
    if loops:
        print("\nThe slowest iterations:")
    for row in sorted(loops, key=lambda row: row["median"] - row["max"])[:5]:
        slowest = ", ".join(
            f"#{each['iteration']} took {format_duration(each['dur'])} "
            f"at {format_duration(each['ts'] - start)}"
            for each in row["slowest"][:3]
        )
        print_text(f"  {row['name']} (median {format_duration(row['median'])}): {slowest}")


def print_parallel(table: pa.Table) -> None:
    rows = table.to_pylist()
    if not rows:
        print("There are no parallel regions: no span here has children on other threads.")
        return
    tags = [n for n in table.column_names if n.startswith("tag:") and any(row[n] for row in rows)]
    columns = [
        "wall",
        "calls",
        "serial_calls",
        "workers",
        "amplification",
        "efficiency",
        "imbalance",
        "idle",
        *tags,
    ]
    names = [" < ".join(filter(None, (row["name"], row["caller"]))) for row in rows]
    _print(columns, rows, "region < caller", names, _SPARE_OF_REGIONS)
