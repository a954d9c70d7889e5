"""One question over thousands of traces, on Dask. docs/fleet.md describes it.

`finding` lists the traces, `cluster` hands each to a worker, where `child` answers one of the
`questions`, and `running` keeps the `answers` for the modules of `merging` to put together.
"""

from importlib.util import find_spec

INSTALL = "pip install 'traceglass[fleet]'"


def missing_packages() -> list[str]:
    return [name for name in ("distributed", "fsspec") if find_spec(name) is None]
