"""SQL over a timeline, through DuckDB."""

import json
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

from traceglass.formats._registry import formats_of
from traceglass.model.cancelling import stopped_by
from traceglass.model.errors import QueryError
from traceglass.store.cache import give_up_on, is_entry
from traceglass.store.checksums import first_changed
from traceglass.store.files import reading
from traceglass.store.staging import temporary_folder
from traceglass.store.timeline import Timeline
from traceglass.store.views import file_pattern, literal, view_statements

# Other table functions read files or change settings, even from within a SELECT.
_HARMLESS_TABLE_FUNCTIONS = frozenset(
    ["range", "generate_series", "unnest", "json_each", "json_tree", "repeat"]
)
# A WITH clause may hold COPY, and DuckDB lets a file be written wherever it lets it be read.
_READING_NODES = frozenset(["SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"])
_PLANS_ANY_SQL = "json_serialize_plan"
# These are the query's own fault, or nobody's. Any other may come from a damaged file.
_NOT_DAMAGE = (
    duckdb.ParserException,
    duckdb.CatalogException,
    duckdb.BinderException,
    duckdb.InterruptException,
    duckdb.OutOfMemoryException,
    duckdb.PermissionException,
)


def connect(
    resources: ExitStack, threads: int, *, confined: bool = False
) -> duckdb.DuckDBPyConnection:
    """An empty database. What does not fit in memory goes to a folder that `resources` holds."""
    try:
        spill = str(resources.enter_context(temporary_folder()))
    except OSError:  # the disk is full or read-only, and most queries need none
        spill = ""
    return duckdb.connect(
        config={
            "threads": threads,
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": not confined,
            "python_enable_replacements": False,
            # It holds only views, so one query's internal error need not end all later ones.
            "disable_database_invalidation": True,
        }
    )


class Database:
    """A confined one reaches no file but those of the timeline.

    Starting DuckDB takes longer than a small trace's queries. So where the SQL is all ours, one
    timeline after another can be a guest `within` the same connection, and replace the one before.
    """

    def __init__(
        self,
        timeline: Timeline,
        *,
        confined: bool = False,
        within: duckdb.DuckDBPyConnection | None = None,
    ) -> None:
        # Holding them keeps their files, though a followed timeline be replaced during a query.
        self._segments = [segment for source in timeline.sources for segment in source.segments]
        self._paths = [each.folder / name for each in self._segments for name in each.files]
        resources = ExitStack()
        weakref.finalize(self, resources.close)
        self._connection = within or connect(resources, timeline.threads, confined=confined)
        self._preamble = "SET enable_progress_bar = false"
        if within:
            within.execute("USE memory; DETACH DATABASE IF EXISTS guest")
            within.execute("ATTACH ':memory:' AS guest; USE guest")
            self._preamble += "; USE guest"
        statements = ["SET GLOBAL parquet_metadata_cache = true", *view_statements(timeline)]
        # A store names its formats, but their SQL comes from the installed packages alone.
        formats = dict.fromkeys(
            each for source in timeline.sources for each in formats_of(source.format, source.tables)
        )
        statements += [each.views for each in formats]
        try:
            execute = self._connection.execute
            execute(";\n".join(statements))
            for make_views in filter(None, (each.make_views for each in formats)):
                execute(make_views(lambda sql: execute(sql).fetchall()))
            if confined:
                execute(";\n".join(_confinement(self._paths)))
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except duckdb.Error as error:
            raise give_up_on(timeline.sources[0].segments[0].folder.parent, error) from None

    @contextmanager
    def cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A connection for one thread. Failures inside the block become QueryError."""
        cursor = self._connection.cursor()
        try:
            cursor.execute(self._preamble)
            with stopped_by(cursor.interrupt):
                yield cursor
        except (duckdb.Error, RuntimeError) as error:
            if type(error) is RuntimeError and str(error) == "Query interrupted":  # by Ctrl-C
                raise KeyboardInterrupt from None
            if not isinstance(error, _NOT_DAMAGE):
                self._raise_if_damaged(str(error))
            raise QueryError(str(error)) from None
        finally:
            cursor.close()

    def _raise_if_damaged(self, message: str) -> None:
        """A file may be at fault, and not the query."""
        for store in {segment.folder.parent for segment in self._segments}:
            if is_entry(store) and (path := first_changed(store)):
                raise give_up_on(path, "it is not as it was written")
        for path in self._paths:
            if path.suffix == ".parquet" and str(path) in message:
                with reading(path):
                    pq.read_metadata(path)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self.cursor() as cursor:
            return cursor.execute(sql).fetchall()

    def require_read_only(self, sql: str) -> None:
        ((serialized,),) = self.rows(f"SELECT json_serialize_sql({literal(sql)})")
        called: set[str] = set()
        nodes: set[str] = set()

        def note_call(node: dict[str, Any]) -> dict[str, Any]:
            if node.get("type") == "TABLE_FUNCTION":
                called.add(str(node["function"].get("function_name")).lower())
            elif str(node.get("function_name")).lower() == _PLANS_ANY_SQL:
                called.add(_PLANS_ANY_SQL)
            elif "cte_map" in node or str(node.get("type")).endswith("_NODE"):
                nodes.add(str(node.get("type")))
            return node

        try:
            parsed = json.loads(serialized, object_hook=note_call)
        except RecursionError:
            raise QueryError("the query nests too deeply") from None
        if parsed["error"] and parsed.get("error_type") == "parser":
            raise QueryError(parsed["error_message"])
        if parsed["error"] or len(parsed["statements"]) != 1 or nodes - _READING_NODES:
            raise QueryError(
                "the viewer runs one SELECT at a time; `traceglass query` runs any SQL"
            )
        if refused := called - _HARMLESS_TABLE_FUNCTIONS:
            raise QueryError(f"the viewer may not call {min(refused)}(); `traceglass query` may")


def _confinement(paths: list[Path]) -> list[str]:
    allowed = {spelling for path in paths for spelling in (str(path), file_pattern(path))}
    return [
        f"SET allowed_paths = [{', '.join(map(literal, allowed))}]",
        "SET enable_external_access = false",
        "SET allowed_configs = ['enable_progress_bar']",
        "SET lock_configuration = true",
    ]
