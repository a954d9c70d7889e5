"""A store may come from anyone: it works or is refused, and it runs nothing."""

import json
import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.datastructures import State
from starlette.exceptions import HTTPException
from support import write

import traceglass as tg
from traceglass.server.calls import Call
from traceglass.server.routes import timeline as timeline_routes
from traceglass.store import vetting

FIXTURE = Path(__file__).parents[1] / "fixtures" / "store-v1" / "all-tables.tg"
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 6))
IS_THOROUGH = "FUZZ_EXAMPLES" in os.environ
CANARY = "canary.csv"
ATTACKS = [f"{end}; COPY (SELECT 1) TO '{CANARY}'; --" for end in ("1", "x'", 'x"', "x')", "1)")]
NUMBERS = [-1, 0, 1, 2, 1000, 2**31 - 1, -(2**31), 2**62, 2**63 - 1, -(2**63)]
ANSWERS = {each.path.removeprefix("/api/"): each.answer for each in timeline_routes.ROUTES}


@contextmanager
def copy_of(original=FIXTURE):
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        patch.chdir(name)
        yield Path(shutil.copytree(original, Path(name, "crafted.tg")))
        assert {path.name for path in Path(name).iterdir()} <= {"crafted.tg", "cut.tg"}


@contextmanager
def manifest_of(store):
    manifest = json.loads((store / "manifest.json").read_text())
    yield manifest
    write(store / "manifest.json", manifest)


def rewrite(path, content):
    """With the manifest made to agree."""
    if isinstance(content, bytes):
        write(path, content)
    else:
        pq.write_table(content, path, store_schema=False)
    with manifest_of(path.parent.parent) as manifest:
        for segment in (each for source in manifest["sources"] for each in source["segments"]):
            if segment["folder"] == path.parent.name:
                segment["files"][path.name] = path.stat().st_size


def draw_everything(trace):
    def ask(route, **given):
        return ANSWERS[route](Call(State({"session": trace._session}), given))

    tiles = [
        {"track": track["id"], "layer": layer["name"], "level": level, "index": 0}
        for track in ask("trace")["tracks"]
        for layer in track["layers"]
        for level in (0, 12, 40)
    ]
    ask("tiles", tiles=tiles)
    ask("overview")
    return ask


def look_around(trace):
    ask = draw_everything(trace)
    ask("search", text="t")
    ask("flows", start=0, end=2**40)
    with suppress(HTTPException):
        ask("item", id=1)


def use(store, *uses):
    """Any failure but a TraceglassError fails the test."""
    with suppress(tg.TraceglassError), tg.open(store, threads=1) as trace:
        for each in uses or USES:
            with suppress(tg.TraceglassError):
                each(trace)


USES = [
    look_around,
    lambda trace: trace.summary(),
    lambda trace: trace.query("SELECT count(stack) FROM samples").rows(),
    lambda trace: trace.diagnose(),
    lambda trace: trace.loops(),
]


def places(value):
    """Each container in some JSON, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


VALUES = st.one_of(
    st.sampled_from([*NUMBERS, 10**30, 1e999, 0.5, None, True, [], {}, [[]]]),
    st.sampled_from([*ATTACKS, "", "..", "../..", "/", "*", "\0", "\ud800", "x" * 300]),
    st.sampled_from(["spans", "tracks", "names", "ts", "text", "int64", "ftrace", "s0-0", "s1-0"]),
)


@settings(max_examples=15 * EXAMPLES)
@given(st.randoms(use_true_random=True), VALUES, st.sampled_from(["set", "set", "key", "drop"]))
def test_any_manifest(random, value, change):
    with copy_of() as store:
        with manifest_of(store) as manifest:
            # Most places are in the lists of columns, which would crowd out the rest.
            kinds = {}
            for holder, key in places(manifest):
                kinds.setdefault(key, []).append((holder, key))
            holder, key = random.choice(random.choice(list(kinds.values())))
            if change == "drop":
                del holder[key]
            elif change == "key" and isinstance(holder, dict):
                holder[str(value)] = holder.pop(key)
            else:
                holder[key] = value
        use(store, *(USES if IS_THOROUGH else [draw_everything]))


def spoil_a_value(random, store):
    path = random.choice(sorted(store.glob("*/*.parquet")))
    table = pq.ParquetFile(path).read()
    field = table.field(index := random.randrange(table.num_columns))
    if pa.types.is_integer(field.type):
        limit = 2 ** (field.type.bit_width - 1)
        wrong = [number for number in NUMBERS if -limit <= number < limit]
    else:
        wrong = {"string": [*ATTACKS, "", "\0"], "bool": [True, False]}.get(str(field.type))
    value = random.choice([*(wrong or [float("nan"), 1e308]), *[None] * field.nullable])
    share = random.choice([0.3, 1])
    values = [value if random.random() < share else old for old in table[index].to_pylist()]
    rewrite(path, table.set_column(index, field, pa.array(values, field.type)))


@settings(max_examples=EXAMPLES)
@given(st.randoms(use_true_random=True))
def test_any_values_in_its_tables(random):
    with copy_of() as store:
        spoil_a_value(random, store)
        use(store)


@settings(max_examples=3 * EXAMPLES)
@given(st.randoms(use_true_random=True))
def test_any_bytes_in_its_files(random):
    with copy_of() as store:
        path = random.choice(sorted(store.glob(random.choice(["*/*.tiles", "*/*.parquet"]))))
        content = bytearray(path.read_bytes())
        for _ in range(random.choice([1, 1, 5])):
            at = random.randrange(len(content))
            content[at : at + 1] = random.choice([random.randbytes(1), b"\0", b"\xff" * 9 + b"\1"])
        rewrite(path, bytes(content))
        use(store, *(USES if IS_THOROUGH else [draw_everything]))


@pytest.mark.parametrize("attack", ATTACKS[1:3])
def test_the_name_of_a_column_stays_a_name(attack):
    with copy_of() as store:
        with manifest_of(store) as manifest:
            manifest["sources"][2]["tables"][-1]["columns"][-1][0] = attack
            manifest["sources"][2]["format"] = attack
        path = store / "s2-0" / "levels.0.parquet"
        table = pq.ParquetFile(path).read()
        rewrite(path, table.rename_columns([*table.column_names[:-1], attack]))
        with tg.open(store) as trace:
            assert trace.query("FROM levels").columns[-1] == attack
            draw_everything(trace)


def with_text_for_ids(store):
    table = pq.ParquetFile(path := store / "s0-0" / "sites.1.parquet").read()
    rewrite(path, table.set_column(0, "id", pa.array([ATTACKS[0]] * len(table))))


def replaced_by(name, make):
    def craft(store):
        (store / name).rename(store / "elsewhere")
        make(store / name, store / "elsewhere")

    return craft


def with_a_pipe(store):
    rewrite(path := store / "s0-0" / "spans.0.0.tiles", b"")
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize(
    "craft",
    [
        with_text_for_ids,
        with_a_pipe,
        replaced_by("manifest.json", Path.symlink_to),
        replaced_by("s0-0", Path.symlink_to),
        replaced_by("s0-0/spans.0.parquet", Path.symlink_to),
        lambda store: write(store / "manifest.json", "[" * 100_000),
    ],
)
def test_what_is_refused_at_once(craft):
    with copy_of() as store:
        craft(store)
        with pytest.raises(tg.StoreError, match=r"crafted\.tg.*damaged"):
            tg.open(store)


def test_a_large_store_is_vetted_again_only_if_it_changes(monkeypatch):
    monkeypatch.setattr(vetting, "_QUICKLY_VETTED_BYTES", 0)
    with copy_of() as store:
        tg.open(store).close()
        with monkeypatch.context() as patch:
            patch.delattr(vetting, "_vet_segment")
            tg.open(store).close()
        with_text_for_ids(store)
        for _ in range(2):
            with pytest.raises(tg.StoreError, match="its columns"):
                tg.open(store)
