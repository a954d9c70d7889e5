import csv
import html
import io
import re

import pytest
from analyses.traces import calls, sampled
from markdown_it import MarkdownIt
from support import event, span, write

import traceglass as tg
from comparing.runs import HOSTILE, frames, pipeline
from traceglass.demos._riscv import ELF
from traceglass.model.text import printable


def changes(result):
    rows = result["rows"].items()
    return {name: row["verdict"] for name, row in rows if row["verdict"] not in ("same", "unsure")}


def test_by_name_the_cause_comes_before_its_callers(compared, trace):
    result = compared(trace(frames(0)), trace(frames(1, slow=4, extra="Network", count=90)))
    assert list(changes(result).items()) == [
        ("Mesh", "slower"),
        ("Shadows", "slower"),
        ("Frame", "slower"),
        ("Network", "new"),
        ("Audio", "vanished"),
    ]
    mesh = result["rows"]["Mesh"]
    assert mesh["change_low"] < 1.5 < mesh["change_high"] and mesh["p"] < 0.05
    assert (mesh["base"], mesh["new"]) == pytest.approx((500e3, 1250e3), rel=0.02)
    assert (mesh["base_calls"], mesh["new_calls"]) == (120, 180)
    assert result["rows"]["Network"]["base"] is None and result["noise"] == "within_runs"


def test_by_path_and_by_each_measure(compared, trace):
    base, new = trace(frames(0, slow=4)), trace(frames(1))
    assert changes(compared(base, new, "--by", "path", "--measure", "self")) == {
        "Frame Shadows Mesh": "faster"
    }
    by_median = compared(base, new, "--by", "path", "--measure", "median")
    assert set(changes(by_median)) == {"Frame", "Frame Shadows", "Frame Shadows Mesh"}
    assert set(changes(compared(base, new, "--threshold", "50%"))) == {"Mesh", "Shadows"}
    longer = trace(frames(1, count=180))
    assert not changes(compared(new, longer))
    assert changes(compared(new, longer, "--measure", "total"))["Physics"] == "slower"


def test_several_runs_a_side_however_they_are_given(compared, tmp_path):
    base = [write(tmp_path / f"a{n}.json", frames(n, speed=1 + n / 200)) for n in range(4)]
    new = [write(tmp_path / f"b{n}.json", frames(9 + n, slow=1.2, speed=1.01)) for n in range(2)]
    new.append(write(tmp_path / "b2.json", [*frames(20, slow=1.2), span("Once", -9, 5)]))
    result = compared("--base", *base, "--new", *new)
    assert result == compared(tmp_path / "a*.json", tmp_path / "b?.json")
    assert changes(result) == {"Mesh": "slower", "Shadows": "slower"}
    assert result["noise"] == "between_runs"
    assert (result["rows"]["Once"]["verdict"], result["rows"]["Once"]["new_runs"]) == ("unsure", 1)
    lone = write(tmp_path / "c.json", [*frames(7, slow=1.5), span("Input", -9000, 8000)])
    against_one = compared(tmp_path / "a*.json", lone)["rows"]
    assert (against_one["Mesh"]["verdict"], against_one["Input"]["verdict"]) == ("slower", "unsure")


def test_what_one_run_cannot_tell_is_unsure(compared, trace):
    result = compared(trace(frames(0)), trace(frames(1, speed=1.5)))
    assert {row["verdict"] for row in result["rows"].values()} == {"unsure"}
    assert re.search(r"Nearly everything takes (49|50)% more time", result["notes"][0])
    once = compared(trace(calls("main:100")), trace(calls("main:130")))["rows"]["main"]
    assert (once["verdict"], once["change"], once["p"]) == ("unsure", pytest.approx(0.3), None)


@pytest.mark.parametrize(
    ("base", "new", "slower", "is_exact"),
    [
        ("a:100", "a:200", "a", False),
        ("a:100 b:100", "a:200 b:100", "a", True),
        ("m:900(a:10 b:50)", "m:900(a:12 b:50)", "a", True),
        ("m:10(a:100 b:50 c:70)", "m:13(a:130 b:65 c:91)", "m a b c", True),
        ("a:100 b:50 c:70 " * 9, "a:200 b:100 c:140 " * 9, "a b c", True),
        ("a:100 a:200 a:300 b:90", "a:200 a:400 a:600 b:90", "a", True),
        ("a:100 b:300 c:200 d:1", "a:205 b:303 c:198 d:3", "a", False),
        ("a:100 b:300 c:200", "a:205 b:590 c:415", "a b c", False),
        ("a:100 a:101 b:50", "a:100 a:900 b:51", "", False),
        ("a:100 a:200 a:300 b:90", "a:150 a:280 a:290 b:90", "", False),
        ("a:1000 b:2000 c:1 d:1", "a:1100 b:1990 c:1 d:1", "", False),
    ],
)
def test_small_traces_get_a_plain_answer(compared, trace, base, new, slower, is_exact):
    base, new = trace(calls(base)), trace(calls(new))
    result = compared(base, new)
    assert changes(result) == dict.fromkeys(slower.split(), "slower")
    assert (result["noise"] == "none") == is_exact
    assert changes(compared(new, base)) == dict.fromkeys(slower.split(), "faster")


def test_twice_the_time_for_everything_is_not_put_down_to_the_machine(compared, trace):
    result = compared(trace(frames(0)), trace(frames(1, speed=2)))
    assert {row["verdict"] for row in result["rows"].values()} == {"slower"}
    assert "Nearly everything" in result["notes"][0]


def test_more_calls_of_the_same_length_are_pointed_out(printed, trace):
    few, many = (trace(calls("a:10 " * count)) for count in (5, 10))
    assert "--measure total" in printed("compare", few, many)
    assert "--measure total" not in printed("compare", few, few)


def test_a_burst_of_calls_is_judged_by_its_range(compared, trace):
    def run(length):
        return trace(calls(f"load:{length} load:{length + 3} " * 10 + "idle:1000000"))

    assert changes(compared(run(100), run(200))) == {"load": "slower"}


def test_open_async_and_empty_spans(compared, trace):
    operation = [event(phase, "fetch", ts, id=1, cat="c") for phase, ts in (("b", 0), ("e", 9))]
    base = trace([span("zero", 0, 0), span("work", 1, 5)])
    new = trace([span("zero", 0, 0), event("B", "work", 1), *operation])
    rows = compared(base, new)["rows"]
    verdicts = {name: row["verdict"] for name, row in rows.items()}
    assert verdicts == {"zero": "same", "work": "unsure", "fetch async": "new"}


def test_samples(compared, trace):
    base, new = (
        trace(sampled(["main a", "main c", "main d", *["main b"] * n] * 200)) for n in (1, 3)
    )
    result = compared(base, new, "--measure", "self")
    assert (result["unit"], changes(result)) == ("samples", {"b": "slower"})
    assert result["rows"]["b"]["new"] == 600


def test_pipelines_across_tracers(compared, tmp_path):
    base = pipeline(tmp_path / "a", "ctf+dot")
    for form in ("log", "latency"):
        result = compared(base, pipeline(tmp_path / form, form, detect=45, seed=1))
        slower = {name for name, verdict in changes(result).items() if verdict == "slower"}
        assert slower == {"detect element", "display latency", "display interval"}
        assert result["rows"]["detect element"]["new"] == pytest.approx(45e6, rel=0.05)
    assert not changes(
        compared(base, pipeline(tmp_path / "b", "log", seed=2), "--measure", "median")
    )


def test_an_element_is_not_blamed_for_what_follows_it(compared, trace, tmp_path):
    """As in a recording of our own tracer, there are spans beside the elements' times."""
    with tg.open(pipeline(tmp_path / "a", "log"), trace(calls("detect(draw) mine"))) as both:
        both.save(store := tmp_path / "both.tg")
    rows = compared(store, store)["rows"]
    assert {"detect element", "mine"} <= set(rows) and "detect" not in rows
    assert "detect draw" in compared(store, store, "--by", "path")["rows"]


def test_cycles_are_exact_at_any_clock_rate(compared, cores, tmp_path):
    with tg.open(cores, elf=ELF, clock_period="3GHz") as fast:
        fast.save(tmp_path / "fast.tg")
        cycles = dict(
            fast.query("SELECT name, avg((args->>'cycles')::INT) FROM spans GROUP BY 1").rows()
        )
    result = compared(cores, tmp_path / "fast.tg", "--base-elf", ELF)
    assert (result["unit"], result["noise"], changes(result)) == ("cycles", "none", {})
    assert {name: row["new"] for name, row in result["rows"].items()} == pytest.approx(cycles)
    in_time = compared(cores, tmp_path / "fast.tg", "--base-elf", ELF, "--unit", "time")
    assert in_time["unit"] == "ns" and in_time["rows"]["filter"]["change"] < -0.5
    first, *_, last = sorted(cores.iterdir())
    uneven = compared(first, last, "--elf", ELF, "--start", "cycle:100")
    assert {"slower", "faster"} & set(changes(uneven).values())


def test_a_recording_against_a_chrome_trace(compared, trace, tmp_path):
    with tg.record(tmp_path / "run.tgr"):
        for name in ("Physics", "Other"):
            with tg.span(name):
                pass
    result = compared(trace(frames(0)), tmp_path / "run.tgr")
    assert result["rows"]["Physics"]["change"] is not None
    assert result["rows"]["Other"]["verdict"] == "new" and "formats differ" in result["notes"][0]


def test_names_stay_text_in_each_output(printed, trace):
    names = [HOSTILE, "=1+1", "`a`", "__init__", "std::map<a, b>", " x", "a\\"]
    base, new = (
        trace(frames(0)),
        trace(frames(1) + [span(n, -9 - i, 1) for i, n in enumerate(names)]),
    )
    text = printed("compare", base, new)
    assert "\x1b" not in text and "7 new" in text and "Physics" not in text
    assert "Physics" in printed("compare", base, new, "--all")
    assert printed("compare", base, new, "--limit", "2").count("0 → 1") == 2
    rows = list(csv.DictReader(io.StringIO(printed("compare", base, new, "--format", "csv"))))
    assert {HOSTILE, "'=1+1", "Physics"} <= {row["name"] for row in rows}
    page = (
        MarkdownIt("commonmark")
        .enable("table")
        .render(printed("compare", base, new, "--format", "markdown"))
    )
    shown = re.findall(r"<td><code>(.*?)</code></td>", page)
    assert sorted(map(html.unescape, shown)) == sorted(
        printable(n).replace("\uffff", "\ufffd") for n in names
    )
    assert not re.search("<(img|a|em)", page)


def test_a_damaged_run_is_named(compared, trace):
    whole = trace(frames(0))
    cut = trace(whole.read_text()[:-2000])
    assert compared(whole, cut)["notes"] == [
        f"{cut} has lost data (cut_off), so calls may be missing."
    ]


def test_bad_usage(printed, trace, tmp_path):
    one, empty = trace(frames(0)), trace([event("i", "mark")])
    for arguments, message in [
        ([one], "give two traces"),
        ([one, one, "--frobnicate"], "no option --frobnicate"),
        (["--base", one, one, "--new", one], "given twice"),
        ([one, tmp_path / "x*.json"], "no file matches"),
        ([one, one, "--threshold", "0.05"], "not a percentage"),
        ([one, one, "--unit", "cycles"], "does not count cycles"),
        ([one, one, "--port", "1"], "need --view"),
        ([one, empty], "has no spans"),
    ]:
        with pytest.raises(tg.TraceglassError, match=message):
            printed("compare", *arguments)
