"""Gathers the rows that a file keeps into sheets: tables that are packed column by column."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from traceglass.analysis import columns
from traceglass.model.tables import RESERVED_TABLES, ROW_ID_STEP
from traceglass.server.one_file.packing import Pack, Packed
from traceglass.server.one_file.thinning import Share
from traceglass.store.arrays import to_numpy
from traceglass.store.timeline import Timeline
from traceglass.store.views import files_of, identifier, literal

_FULL_COVER = 15
_RARE = 1000
_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")
_CUT_ARGUMENTS = '{"…": "left out of this file, for their length"}'


class Placed(NamedTuple):
    """Where a lane's rows are."""

    share: Share
    sheet: str
    first: int
    length: int
    kept: int
    """How many rows of the trace they give exactly."""


def _joined(arrays: Iterable[NDArray[Any]]) -> NDArray[np.int64]:
    return np.concatenate([np.zeros(0, np.int64), *(each.astype(np.int64) for each in arrays)])


def _numbers(rows: pa.Table, name: str) -> NDArray[Any]:
    return to_numpy(rows[name]) if len(rows) else np.zeros(0, np.int64)


def _on_tracks(shares: Iterable[Share]) -> str:
    return f"track_id IN ({', '.join(str(share.lane.track) for share in shares) or 'NULL'})"


class Sheets:
    def __init__(
        self,
        timeline: Timeline,
        cursor: duckdb.DuckDBPyConnection,
        pack: Pack,
        *,
        longest_text: int,
        most_extras: int,
    ) -> None:
        self._timeline, self._cursor, self._pack = timeline, cursor, pack
        self._most_extras = most_extras
        self._ids: list[NDArray[Any]] = []
        self._sites: list[NDArray[Any]] = []
        self.longest_text = longest_text
        self.packed: dict[str, Packed] = {}
        self.placed: list[Placed] = []
        self.counts: Counter[str] = Counter()
        """Of `flows`, `kept flows` and `long texts`."""

    def gather(self, shares: Sequence[Share], mentioned: Sequence[int], most_flows: int) -> None:
        """`mentioned` are the ids that the panels link to, the most important first."""
        with_items: dict[str, list[Share]] = {}
        for share in shares:
            if share.lane.has_items:
                with_items.setdefault(share.lane.layer.table.name, []).append(share)
        for table, own in with_items.items():
            self._add_items(table, own, np.array(mentioned[: self._most_extras], np.int64))
        self._add_records("(values)", [s for s in shares if s.lane.is_values])
        self._add_records(
            "(marks)", [s for s in shares if not (s.lane.is_values or s.lane.has_items)]
        )
        self._add_flows(most_flows)
        self._add_sites()

    def _query(self, sql: str, **lists: NDArray[Any]) -> pa.Table:
        """Each list is a table of that name, with a column `n`."""
        for name, numbers in lists.items():
            self._cursor.register(name, columns.table({"n": columns.numbers(numbers)}))
        return self._cursor.sql(sql).to_arrow_table()

    def _add(self, sheet: str, rows: pa.Table, **more: NDArray[Any]) -> None:
        if "is_cut" in rows.column_names:
            self.counts["long texts"] += int(_numbers(rows, "is_cut").sum())
            rows = rows.drop_columns("is_cut")
        packed = {name: self._pack.column(rows[name]) for name in rows.column_names}
        packed |= {name: self._pack.numbers(values) for name, values in more.items()}
        length = len(next(iter(more.values()))) if more else len(rows)
        self.packed[sheet] = {"length": length, "columns": packed}

    def _is_long(self, text: str) -> str:
        return f"coalesce(length({text}), 0) > {self.longest_text}"

    def _extras(self, table: str, thinned: list[Share]) -> tuple[NDArray[Any], NDArray[Any]]:
        """The rare sites, of which all rows are kept, and the ids of each site's longest row."""
        length = "dur" if thinned[0].lane.layer.table.has_durations else "-id"
        sites = self._query(f"""
            SELECT site, count(*) AS n, arg_max(id, {length}) AS id, max({length}) AS longest
            FROM stored.{identifier(table)} WHERE {_on_tracks(thinned)} GROUP BY site
            ORDER BY n = 1, longest DESC, site LIMIT {self._most_extras}""")
        counts = _numbers(sites, "n")
        order = np.argsort(counts, kind="stable")
        is_rare = (np.cumsum(counts[order]) <= self._most_extras) & (counts[order] <= _RARE)
        return _numbers(sites, "site")[order[is_rare]], _numbers(sites, "id")

    def _item_columns(self, table: str, has_durations: bool) -> tuple[list[str], str]:
        """What to select from the rows `t`, and what to join to them."""
        sources = self._timeline.sources
        selected, joins = ["t.id", "t.ts", "t.site", *["t.dur"] * has_durations], ""
        if table in RESERVED_TABLES:
            is_long = self._is_long("args")
            selected += [f"IF({is_long}, {literal(_CUT_ARGUMENTS)}, args) AS args"]
            selected += [f"{is_long} AS is_cut"]
        if table == "spans":
            selected += ["depth + extra_rows AS row", "extra_rows", "unfinished", "child_dur"]
            distance = "parent_distance"
            if any(source.row_count("parents") for source in sources):
                joins += " LEFT JOIN stored.parents p ON p.id = t.id"
                distance = "coalesce(t.id - p.parent_id, parent_distance)"
            selected += [f"{distance} AS parent_distance"]
        # The views hold whole nanoseconds, so finer times come from the files.
        fine = [
            f"""SELECT id + {source_id * ROW_ID_STEP} AS id,
                (ts::HUGEINT * {tick.numerator} % {tick.denominator} + {tick.denominator})
                    % {tick.denominator} / {tick.denominator} AS fraction,
                {"dur" if has_durations else "0"} * {float(tick)!r}::DOUBLE AS length
                FROM {files_of(source.tables[table], source.parts(table))}"""
            for source_id, source in enumerate(sources)
            if table in source.tables and (tick := source.clock.tick).denominator != 1
        ]
        if fine:
            joins += f" LEFT JOIN ({' UNION ALL '.join(fine)}) f ON f.id = t.id"
            selected += ["coalesce(f.fraction, 0)::DOUBLE AS fraction"]
            selected += ["coalesce(f.length - t.dur, 0)::DOUBLE AS excess"] * has_durations
        return selected, joins

    def _add_items(self, table: str, shares: list[Share], mentioned: NDArray[Any]) -> None:
        thinned = [share for share in shares if share.records is not None]
        marks = [share.records for share in thinned if share.records is not None]
        marked = _joined(each["id"] for each in marks)
        wanted, lists = "true", {}
        if thinned:
            rare, longest = self._extras(table, thinned)
            lists = {"wanted": _joined([marked, longest, mentioned]), "rare": _joined([rare])}
            wanted = f"""{_on_tracks(s for s in shares if s.records is None)}
                OR id IN (FROM wanted) OR site IN (FROM rare)"""
        selected, joins = self._item_columns(table, shares[0].lane.layer.table.has_durations)
        rows = self._query(
            f"""SELECT t.track_id, {", ".join(selected)}
            FROM (FROM stored.{identifier(table)} WHERE {wanted}) t {joins}
            ORDER BY t.track_id, {"row, " * (table == "spans")} t.ts, t.id""",
            **lists,
        )
        ids, tracks = _numbers(rows, "id"), _numbers(rows, "track_id")
        # A count of 0 is for an extra row, which another's count includes.
        count = np.isin(tracks, [share.lane.track for share in thinned], invert=True).astype(int)
        covered = np.zeros(len(ids))
        if len(marked):
            order = np.argsort(marked)
            place = order[np.searchsorted(marked, ids, sorter=order).clip(max=len(order) - 1)]
            is_marked, found = marked[place] == ids, np.concatenate(marks)[place]
            count[is_marked] = found["count"][is_marked]
            covered = np.ceil(found["covered"] * _FULL_COVER) * (count > 1)
        self._add(table, rows.drop_columns("track_id"), count=count, covered=covered)
        self._ids.append(ids)
        self._sites.append(np.unique(_numbers(rows, "site")))
        for share in shares:
            first, end = np.searchsorted(tracks, [share.lane.track, share.lane.track + 1]).tolist()
            self.placed.append(Placed(share, table, first, end - first, end - first))
        if table not in RESERVED_TABLES:
            self._add_fields(table, ids)

    def _add_fields(self, table: str, ids: NDArray[Any]) -> None:
        """The details of a typed table's rows are the columns of its view: integers, or JSON."""
        view = self._cursor.sql(f"FROM {identifier(table)}")
        selected, long_ones = [], ["false"]
        for name, kind in zip(view.columns, map(str, view.types), strict=True):
            column = f"t.{identifier(name)}"
            if kind in _INTEGERS:
                selected += [f"coalesce({column}, 0)::BIGINT AS {identifier('=' + name)}"]
                selected += [f"{column} IS NULL AS {identifier('?' + name)}"]
            else:
                text = f"coalesce(to_json({column})::VARCHAR, 'null')"
                long_ones.append(self._is_long(text))
                shown = f"""IF({long_ones[-1]}, '"…"', {text})"""
                selected += [f"{shown} AS {identifier('=' + name)}"]
        rows = self._query(
            f"""SELECT {", ".join(selected)}, {" OR ".join(long_ones)} AS is_cut
            FROM (FROM wanted POSITIONAL JOIN places) w(id, place)
            LEFT JOIN (FROM {identifier(table)} WHERE id IN (FROM wanted)) t ON t.id = w.id
            ORDER BY w.place""",
            wanted=ids,
            places=np.arange(len(ids)),
        )
        self._add(f"(fields of {table})", rows)

    def _add_records(self, sheet: str, shares: list[Share]) -> None:
        """For values, and marks that have no id, the tiles hold all that there is to show."""
        pieces, first = [], 0
        for share in shares:
            lane, records = share.lane, share.records
            if records is None:
                records = self._timeline.tiles.whole_layer(lane.layer, lane.start, lane.end, 0)
            origin, is_merged = lane.nanoseconds(lane.start), records["count"] > 1
            start = records["start"] * float(lane.tick) + float(origin % 1)
            length = (records["end"] - records["start"]) * float(lane.tick)
            piece = {
                "ts": np.floor(start).astype(np.int64) + origin // 1,
                "fraction": start % 1,
                "dur": np.where(np.isfinite(length), np.round(length), -1),
                "count": records["count"],
            }
            if lane.is_values:
                piece |= {name: np.where(is_merged, records[name], 0) for name in ("min", "max")}
                piece["last"] = records["last"]
            else:
                piece["site"] = records["label"].astype(int) + lane.layer.source_id * ROW_ID_STEP
                self._sites.append(np.unique(piece["site"]))
            pieces.append(piece)
            kept = lane.count if share.level is None else int((~is_merged).sum())
            self.placed.append(Placed(share, sheet, first, len(records), kept))
            first += len(records)
        if pieces:
            joined = {name: np.concatenate([each[name] for each in pieces]) for name in pieces[0]}
            self._add(sheet, pa.table({}), **joined)

    def _add_flows(self, most: int) -> None:
        if not any(source.row_count("flows") for source in self._timeline.sources):
            return
        rows = self._query(
            f"""SELECT from_id, to_id, from_ts, to_ts, site FROM stored.flows
            WHERE from_id IN (FROM wanted) AND to_id IN (FROM wanted)
            ORDER BY to_ts, to_id, from_id LIMIT {most}""",
            wanted=_joined(self._ids),
        )
        self._add("(flows)", rows)
        self._sites.append(np.unique(_numbers(rows, "site")))
        self.counts["kept flows"] = len(rows)
        ((self.counts["flows"],),) = self._timeline.database.rows("SELECT count(*) FROM flows")

    def _add_sites(self) -> None:
        texts = ("name", "category", "file")
        shortened = [
            f"IF({self._is_long(text)}, left({text}, {self.longest_text}) || '…', {text}) AS {text}"
            for text in texts
        ]
        rows = self._query(
            f"""SELECT {" OR ".join(map(self._is_long, texts))} AS is_cut, id, line, color,
                {", ".join(shortened)}
            FROM stored.sites WHERE id IN (FROM wanted) ORDER BY id""",
            wanted=_joined(self._sites),
        )
        self._add("(sites)", rows)
