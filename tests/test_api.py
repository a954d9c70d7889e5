"""Released names stay. Add to these lists; never take from them."""

import traceglass as tg
import traceglass.formats

NAMES = """open Trace Result Summary Viewer Diagnostic Finding record snapshot span instant counter
    frame Frames TraceglassError InputError QueryError StoreError UsageError"""
FORMAT_NAMES = "Builder Column Finding Follower Format Input Query"
TRACE_MEMBERS = """query summary diagnose view save refresh close start end diagnostics tree frames
    loops parallel"""


def test_the_public_names():
    assert sorted(tg.__all__) == sorted(NAMES.split())
    assert all(callable(getattr(tg, name)) for name in tg.__all__)
    assert sorted(traceglass.formats.__all__) == FORMAT_NAMES.split()
    assert {name for name in dir(tg.Trace) if name[0] != "_"} == set(TRACE_MEMBERS.split())
