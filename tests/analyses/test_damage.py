"""A store whose spans make no sense gives figures or an error, and never a crash."""

import json
import random
import shutil
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import write

import traceglass as tg
from analyses.traces import parallel_loop, write_opencv

ODD = {32: [-1, 0, 1, 2, 2**31 - 1, -(2**31)], 64: [-1, 0, 1, 3, 2**62, 2**63 - 1, -(2**63)]}


@pytest.mark.parametrize(
    "column", ["id", "track_id", "ts", "dur", "child_dur", "parent_distance", "site"]
)
def test_any_values_in_a_column(opened, tmp_path, column):
    loops = [parallel_loop(2000 * n, 1000, [900, 500 + n]) for n in range(6)]
    opened(write_opencv(tmp_path, loops)).save(tmp_path / "whole.tg")
    rng, answers = random.Random(column), 0
    for attempt in range(4):
        store = shutil.copytree(tmp_path / "whole.tg", tmp_path / f"{attempt}.tg")
        manifest = json.loads((store / "manifest.json").read_text())
        segments = {each["folder"]: each for each in manifest["sources"][0]["segments"]}
        for path in store.glob("*/spans.*.parquet"):
            table = pq.read_table(path)
            field = table.schema.field(column)
            odd = ODD[field.type.bit_width]
            values = [
                rng.choice(odd) if rng.random() < 0.2 * attempt else value
                for value in table[column].to_pylist()
            ]
            at = table.column_names.index(column)
            pq.write_table(table.set_column(at, field, pa.array(values, field.type)), path)
            segments[path.parent.name]["files"][path.name] = path.stat().st_size
        write(store / "manifest.json", manifest)
        for analyse in (
            lambda trace: trace.tree("bottom-up"),
            lambda trace: trace.tree(start=2500, end=8500, clip=True),
            lambda trace: trace.loops(),
            lambda trace: trace.parallel(),
        ):
            with suppress(tg.StoreError), tg.open(store) as trace:
                answers += len(analyse(trace)) > 0
    assert answers >= 4  # the first attempt changes nothing
