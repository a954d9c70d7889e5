"""Released names stay, and so does the order of arguments. Add to these; never take from them."""

import inspect
from dataclasses import fields

from traceglass import plots

EVERY_PLOT = "* on='own' shape=None color=None height=None"
CALLS = {
    "Events": "name=None where=None * table=None key=None at=None cpu=None task=None",
    "Plot": f"name {EVERY_PLOT}",
    "EventPlot": f"name events {EVERY_PLOT}",
    "MaxPlot": f"name events value {EVERY_PLOT}",
    "MinPlot": f"name events value {EVERY_PLOT}",
    "IntervalPlot": f"name a b {EVERY_PLOT} key=None min_bins=4 nested=True cancel=None "
    "longest=False",
    "Mark": "* color='blue' size=7 along=0 up=0.5",
    "Line": "points=((0, 0), (0, 1)) * color='blue' size=1.5",
    "Box": "* color='blue' bottom=0.1 top=0.9 size=1.5 filled=False",
    "Polygon": "points * color='blue' size=1.5 filled=True",
    "Label": "text * color='blue' size=11 along=0 up=0.5",
    "heat": "level",
}
RESULTS = {
    "Hit": "track_id ts end value level count ids",
    "Drawing": "start end bins hits shapes is_thinned",
}


def arguments(function):
    words = []
    for each in inspect.signature(function).parameters.values():
        if each.kind == each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        words.append(each.name if each.default is each.empty else f"{each.name}={each.default!r}")
    return " ".join(words)


def test_the_public_names():
    assert plots.__all__ == sorted([*CALLS, *RESULTS, "Prepared", "Shape"])
    assert plots.Shape == plots.Mark | plots.Line | plots.Box | plots.Polygon | plots.Label
    assert {name: arguments(getattr(plots, name)) for name in CALLS} == CALLS
    for name, expected in RESULTS.items():
        assert [field.name for field in fields(getattr(plots, name))] == expected.split()


def test_the_public_methods():
    assert arguments(plots.Plot.prepare) == "self trace"
    assert arguments(plots.Prepared.draw) == "self start=None end=None * bins=1000 tracks=None"
    members = [name for name in dir(plots.Prepared) if name[0] != "_"]
    assert members == ["across_losses", "counts", "draw", "value_range"]
