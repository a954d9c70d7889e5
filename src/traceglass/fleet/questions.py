"""What is worked out beside each trace. Only the answers travel."""

import itertools
import re
import weakref
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from traceglass.fleet import sketch
from traceglass.fleet.answers import Answer
from traceglass.fleet.finding import FleetTrace, open_trace
from traceglass.model.errors import QueryError, TraceglassError
from traceglass.model.paths import user_path
from traceglass.store import cache
from traceglass.store.manifest import read_manifest
from traceglass.store.session import OpenOptions
from traceglass.store.staging import Staging, check_target, put_in_place, writing_to
from traceglass.store.timeline import Timeline

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_NAMES = 10_000
_ORIGIN = "origin"
_GUESTS_PER_DATABASE = 100
_guests = itertools.count()


@dataclass(frozen=True)
class Question:
    """Its fields are all that the answer depends on, apart from the trace and the options."""

    def of_timeline(self, timeline: Timeline) -> Answer:
        return Answer()

    def of_trace(self, trace: FleetTrace, options: OpenOptions, run_id: str) -> Answer:
        session = open_trace(trace, options, run_id)
        try:
            answer = self.of_timeline(session.timeline)
            damage = [asdict(d) for d in session.timeline.diagnostics if d.severity != "info"]
        finally:
            session.close()
        facts = {"diagnostics": damage + answer.facts.get("diagnostics", [])}
        return replace(answer, facts=answer.facts | facts | {"is_final": not session.saw_growth})


def answer(question: Question, trace: FleetTrace, options: OpenOptions, run_id: str) -> bytes:
    try:
        return question.of_trace(trace, options, run_id).encode()
    except TraceglassError as error:
        # The client names the trace, and then what many traces say alike is said once.
        copy = rf".*?/\.traceglass-partial-\w+/{re.escape(Path(trace.relative).name)}"
        cause = re.sub(rf"^({re.escape(trace.path)}|{copy})(: |/)", "", str(error))
        raise TraceglassError(cause) from None


@dataclass(frozen=True)
class Import(Question):
    """Into the worker's cache, or as a store under `output`."""

    output: str | None
    overwrite: bool

    def of_trace(self, trace: FleetTrace, options: OpenOptions, run_id: str) -> Answer:
        if self.output is None:
            return super().of_trace(trace, options, run_id)
        target = user_path(self.output) / f"{trace.relative.removesuffix('.tg')}.tg"
        # A store notes which trace it is of and in what state, so no other store is replaced.
        elf = options.reader.elf and cache.content_key(options.reader.elf)
        state = cache.digest(
            (trace.version, options.selection, options.input_format, options.reader, elf)
        )
        origin = {"trace": cache.digest((trace.url and trace.label, trace.path)), "state": state}
        earlier = None
        with suppress(Exception):  # absent, damaged or not ours
            earlier = Answer.decode((target / _ORIGIN).read_bytes()).facts
            if trace.version and earlier["is_final"] and earlier["origin"] == origin:
                read_manifest(target)
                if not self.overwrite:
                    return Answer(earlier | {"was_done": True})
        is_ours = earlier is not None and earlier["origin"]["trace"] == origin["trace"]
        check_target(target, overwrite=self.overwrite or is_ours)
        with (
            writing_to(target, "Free some space there, or choose another place"),
            closing(Staging(target.parent)) as staging,
        ):
            draft = staging.path / "draft.tg"
            done = _Save(draft).of_trace(trace, replace(options, workspace=staging.path), run_id)
            done.facts.update(origin=origin, store=str(target))
            (draft / _ORIGIN).write_bytes(done.encode())
            put_in_place(draft, target)
        return done


@dataclass(frozen=True)
class _Save(Question):
    target: Path

    def of_timeline(self, timeline: Timeline) -> Answer:
        from traceglass.store.saving import save

        save(timeline, self.target, overwrite=False)
        return Answer()


@dataclass(frozen=True)
class Query(Question):
    sql: str
    max_rows: int

    def of_timeline(self, timeline: Timeline) -> Answer:
        with timeline.database.cursor() as cursor:
            # Otherwise JSON would arrive as text, and a sum as a decimal.
            cursor.execute("SET arrow_lossless_conversion = true")
            if "sketch" in self.sql.lower():
                cursor.execute(sketch.MACROS)
            if (relation := cursor.sql(self.sql)) is None:
                return Answer()
            rows = relation.limit(self.max_rows + 1).to_arrow_table()
        if rows.num_rows > self.max_rows:
            raise QueryError(
                f"the SQL gives more than {self.max_rows:,} rows for it. Aggregate them, or "
                "raise --max-rows"
            )
        return Answer(rows=rows)


@lru_cache(1)
def _shared_database(threads: int, generation: int) -> "DuckDBPyConnection":
    from traceglass.store.database import connect

    resources = ExitStack()
    connection = connect(resources, threads)
    weakref.finalize(connection, resources.close)
    return connection


def _share_database(timeline: Timeline) -> None:
    """DuckDB remembers each file that it has read, so now and then it is started anew."""
    from traceglass.store.database import Database

    shared = _shared_database(timeline.threads, next(_guests) // _GUESTS_PER_DATABASE)
    timeline.database = Database(timeline, within=shared)


@dataclass(frozen=True)
class Figures(Question):
    """For each name its totals, and a sketch of its durations."""

    def of_timeline(self, timeline: Timeline) -> Answer:
        from traceglass.analysis.summary import _counts, _working_spans

        _share_database(timeline)
        with timeline.database.cursor() as cursor:
            rows = cursor.sql(f"""
                WITH
                    buckets AS (
                        SELECT site, {sketch.bucket("dur")} AS bucket, count(*) AS n,
                            sum(dur) AS total, sum(self) AS self, min(dur) AS min, max(dur) AS max
                        FROM {_working_spans(timeline)} GROUP BY ALL)
                SELECT name, sum(n)::BIGINT AS count, sum(total) AS total, sum(self) AS self,
                    min(min) AS min, max(max) AS max, list(bucket) AS buckets, list(n) AS counts
                FROM buckets JOIN stored.names USING (site)
                GROUP BY name ORDER BY self DESC, name LIMIT {MOST_NAMES + 1}""").to_arrow_table()
        start, end = timeline.window or (timeline.start, timeline.end)
        facts = {
            "formats": sorted({source.format for source in timeline.sources}),
            "length": min(end, timeline.end) - max(start, timeline.start),
            "counts": _counts(timeline),
        }
        if rows.num_rows > MOST_NAMES:
            message = f"Only a trace's {MOST_NAMES:,} names with the most self time are counted"
            facts["diagnostics"] = [
                {"code": "names_left_out", "severity": "warning", "count": 1, "message": message}
            ]
        return Answer(facts, rows.slice(0, MOST_NAMES))


@dataclass(frozen=True)
class Diagnose(Question):
    strict: bool
    clip: bool

    def of_timeline(self, timeline: Timeline) -> Answer:
        from traceglass.analysis.diagnose import diagnose
        from traceglass.analysis.scope import make_scope

        _share_database(timeline)
        findings = diagnose(timeline, make_scope(timeline, strict=self.strict, clip=self.clip))
        sources = [source.name for source in timeline.sources]
        return Answer({"findings": [each.to_dict() for each in findings], "sources": sources})
