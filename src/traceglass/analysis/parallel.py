"""Parallel regions: calls whose children ran on several threads and ended within them."""

import numpy as np
import pyarrow as pa

from traceglass.analysis import columns
from traceglass.analysis.scope import Scope
from traceglass.analysis.tree import call_tree
from traceglass.store.timeline import Timeline


def parallel_regions(timeline: Timeline, scope: Scope) -> pa.Table:
    """A row for each call path, the longest in wall time first."""
    tree = call_tree(timeline, scope, samples=False)
    unordered = tree.native.parallel_regions()
    order = np.argsort(-unordered["wall"], kind="stable") if unordered else None
    found = columns.OrEmpty({name: values[order] for name, values in unordered.items()})
    paths = [
        [tree.names.texts[i] for i in tree.native.path(node)] for node in found["node"].tolist()
    ]
    wall, work, workers = found["wall"], found["work"], found["workers"]
    return columns.table(
        {
            "name": columns.texts([path[-1] for path in paths]),
            "caller": columns.texts([path[-2] if len(path) > 1 else None for path in paths]),
            "calls": columns.numbers(found["calls"]),
            "serial_calls": columns.numbers(found["serial_calls"]),
            "serial_wall": columns.numbers(found["serial_wall"]),
            "other_calls": columns.numbers(found["other_calls"]),
            "wall": columns.numbers(wall),
            "work": columns.numbers(work),
            "workers": columns.numbers(workers),
            "amplification": columns.ratios(work, wall),
            "efficiency": columns.ratios(work, wall * workers),
            "imbalance": columns.ratios(found["busiest"], found["mean_worker"]),
            "idle": columns.numbers(np.maximum(wall - work // np.maximum(workers, 1), 0)),
            **{name: columns.numbers(found[name]) for name in found if name.startswith("tag")},
            **{
                name: columns.numbers(found[name]) for name in ("worst_id", "worst_ts", "worst_dur")
            },
            "path": columns.texts([" > ".join(path) for path in paths]),
        }
    )
