import math
import os
import random
import re
import statistics
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import pytest
from analyses.traces import calls, thread_name
from markdown_it import MarkdownIt
from support import TRACEGLASS, event, span, write

import traceglass as tg
from comparing.runs import HOSTILE, frames, pipeline
from traceglass.demos._riscv import ELF

ROOT = Path(__file__).parents[2]


def column(results, key):
    return [each[key] for each in results]


def test_the_figures_of_spans_are_exact(checked, trace):
    rng = random.Random(4)
    lengths = {
        name: [rng.choice([7, rng.randrange(10**power)]) for _ in range(count)]
        for name, count, power in (("a", 1000, 11), ("b", 1, 3), ("c", 334, 2))
    }
    events = [span(n, 0, dur / 1000, tid=i) for n in lengths for i, dur in enumerate(lengths[n])]
    for at, each in enumerate(events):
        each.update(tid=1, ts=at * 10**8)
    expected = {"min": min, "max": max, "median": statistics.median, "count": len, "total": sum}
    for share in ("0", "50", "99.9", "7", "100"):
        expected[f"p{share}"] = lambda values, share=share: sorted(values)[
            max(math.ceil(Fraction(share) * len(values) / 100), 1) - 1
        ]
    rules = [
        f'span = "*"; figure = "{f}"; min = {0 if f == "count" else repr("0s")}' for f in expected
    ]
    assert column(checked(trace(events), *rules), "value") == [
        figure(values) for figure in expected.values() for values in lengths.values()
    ]


def test_limits_patterns_and_selections(checked, trace):
    events = calls("f:2(f:3) operator:1 " + "g:10 " * 3 + "g:50") + calls("g:70", tid=2)
    events += [span("operator*", 500, 4), thread_name("Main"), thread_name("Other", 2)]
    events += [event(phase, "fetch", ts, id=1, cat="c") for phase, ts in (("b", 0), ("e", 9))]
    results = checked(
        trace(events),
        'span = "f"; figure = "total"; max = "5us"',
        'span = "f"; figure = "mean"; max = "3999ns"',
        r"span = 'op*r\*'; figure = 'self'; min = '5us'",
        'span = "g"; figure = "max"; max = "60us"; track = "Main"',
        'span = "g"; figure = "max"; max = "60us"; track = [1, "Other"]',
        'span = "g"; figure = "count"; max = 3; track = "Main"; '
        'start = "leave:operator"; end = "35us"',
        'span = "fetch"; figure = "total"; max = "1s"',
    )
    assert [(each["status"], each["value"]) for each in results] == [
        ("passed", 5000),
        ("breached", 4000),
        ("breached", 4000),
        ("passed", 50_000),
        ("breached", 70_000),
        ("passed", 3),
        ("passed", 9000),
    ]
    assert "4,000 ns, above the limit of 3,999 ns" in results[1]["message"]


def test_a_rule_that_matches_nothing_fails_unless_it_allows_that(checked, trace):
    rules = [
        'span = "Phisics"; figure = "count"; max = 0',
        'span = "Physics"; figure = "max"; max = "1s"; track = "nobody"',
        'span = "Physics"; figure = "max"; max = "1s"; start = "1h"',
        'function = "Physics"; figure = "max"; max = 1',
        'element = "*"; figure = "rate"; min = 1',
        'latency = "*"; figure = "max"; max = "1s"',
        'frames = "Tick"; figure = "rate"; min = 1',
        'sql = "SELECT dur FROM spans WHERE false"; max = 1',
        'sql = "SELECT max(dur) FROM spans WHERE false"; max = 1',
        "sql = \"SELECT 'nan'::DOUBLE\"; max = 1",
    ]
    path = trace(frames(0))
    results = checked(path, *rules)
    assert column(results, "status") == ["missing"] * len(rules)
    assert "Did you mean 'Physics'?" in results[0]["message"]
    allowed = checked(path, *(f"{rule}; allow_missing = true" for rule in rules))
    assert column(allowed, "status") == ["skipped"] * len(rules)


def test_unfinished_spans_fail_only_the_rules_that_rest_on_them(checked, trace):
    path = trace([*frames(0), event("B", "Frame", 10**6), event("B", "Stuck", 10**6 + 1)])
    results = checked(
        path,
        'span = "Physics"; figure = "max"; max = "1s"',
        'span = "Frame"; figure = "max"; max = "1s"',
        'span = "Frame"; figure = "max"; max = "1s"; end = "100ms"',
        'span = "Frame"; figure = "max"; max = "1s"; allow_lost_data = ["unfinished"]',
        'span = "Frame"; figure = "max"; max = "1s"; allow_lost_data = ["losses"]',
        'span = "Stuck"; figure = "max"; max = "1s"; allow_missing = true',
        'frames = true; figure = "rate"; min = 1',
        'sql = "SELECT max(dur) FROM spans"; max = "1s"',
        'sql = "SELECT count(*) FROM tracks"; max = 9',
    )
    lost, passed = "lost_data", "passed"
    assert column(results, "status") == [
        passed,
        lost,
        passed,
        passed,
        lost,
        lost,
        lost,
        lost,
        passed,
    ]


def test_a_cut_file_fails_every_rule_and_so_does_a_cut_baseline(checked, trace):
    whole = trace(frames(0))
    cut, rule = trace(whole.read_text()[:-30]), 'span = "Input"; figure = "p50"; max = "1s"'
    results = checked(cut, rule, f"{rule}; allow_lost_data = true", 'sql = "SELECT 1"; max = 1')
    assert column(results, "status") == ["lost_data", "passed", "lost_data"]
    assert 'allow_lost_data = ["cut_off"]' in results[0]["message"]
    results = checked(whole, rule, f'{rule}; max_growth = "9%"', more=["--baseline", cut])
    assert column(results, "status") == ["passed", "lost_data"]


def test_losses_count_where_they_lie(checked, tmp_path):
    def marks(second):
        return "".join(
            f" app-7 [000] .... {second}.00{n}000: tracing_mark_write: {text}\n"
            for n, text in enumerate(["B|7|work", "E|7"] * 2)
        )

    path = write(
        tmp_path / "trace.txt", f"# tracer: nop\n{marks(1)}CPU:0 [LOST 9 EVENTS]\n{marks(2)}"
    )
    rule = 'span = "work"; figure = "max"; max = "1s"'
    results = checked(
        path, rule, f"{rule}; track = 7", f'{rule}; end = "2500us"', f'{rule}; start = "-2500us"'
    )
    assert column(results, "lost") == [["losses"], ["losses"], [], []]
    assert column(results, "status") == ["lost_data"] * 2 + ["passed"] * 2


def test_growth_is_from_the_median_of_the_baseline(checked, trace):
    old = [trace(calls(f"a:{n} b:100 gone:1")) for n in (100, 90, 500)]
    results = checked(
        trace(calls("a:110 b:80 fresh:1")),
        'span = "a"; figure = "max"; max_growth = "10%"',
        'span = "a"; figure = "max"; max_growth = "9.9%"',
        'span = "b"; figure = "max"; max_drop = "10%"',
        'span = "fresh"; figure = "max"; max_growth = "10%"',
        'sql = "SELECT count(*) FILTER (name = \'fresh\') FROM spans"; max_growth = "500%"',
        'span = "*"; figure = "max"; max_growth = "10%"',
        more=["--baseline", *old],
    )
    assert column(results, "status") == [
        *("passed", "breached", "breached", "missing", "breached"),
        *("passed", "passed", "skipped"),
    ]
    assert (results[0]["baseline"], results[0]["change"]) == (100_000, pytest.approx(0.1))


def test_frames_are_never_guessed(checked, trace):
    ticks = trace([span("Tick", 20_000 * n, 5000 + n) for n in range(100)])
    results = checked(
        ticks,
        'frames = "Tick"; figure = "rate"; min = 60',
        'frames = "Tick"; figure = "p95"; max = "6ms"',
        'frames = true; figure = "rate"; min = 1',
    )
    assert column(results, "value") == [50, 5_094_000, None]
    assert column(results, "status") == ["breached", "passed", "missing"]


def test_a_hang_after_the_last_frame_counts(checked, trace):
    marks = [event("i", "Frame", 10_000 * n, cat="frame") for n in range(101)]
    ticks = [span("Tick", 10_000 * n, 5000) for n in range(101)]
    rules = [
        'frames = true; figure = "rate"; min = 90',
        'frames = true; figure = "max"; max = "20ms"',
        'frames = "Tick"; figure = "rate"; min = 90',
        'frames = "Tick"; figure = "max"; max = "20ms"',
        'frames = true; figure = "count"; max = 100',
        'frames = true; figure = "rate"; min = 90; end = "enter:exit"',
    ]
    tidy, hung = (
        checked(trace([*marks, *ticks, span("exit", 1_005_000, dur)]), *rules)
        for dur in (80_000, 2_995_000)
    )
    assert column(tidy, "value") == [100, 10e6, 100, 5e6, 100, 100]
    assert column(hung, "value") == [25, 3e9, 25, 5e6, 100, 100]
    assert "No frame began in the last 3.00 s" in hung[0]["message"]


def test_a_pipeline_that_stops_has_a_low_rate(checked, trace, tmp_path):
    run = pipeline(tmp_path / "run", "log")
    with tg.open(run) as whole:
        ((last,),) = whole.query("SELECT max(ts) FROM gst_proctime").rows()
    with tg.open(run, trace([span("wait", 0, 3 * last // 1000)])) as hung:
        hung.save(tmp_path / "hung.tg")
    rule = 'element = "display"; figure = "rate"; min = 29'
    assert column(checked(run, rule), "status") == ["passed"]
    (result,) = checked(tmp_path / "hung.tg", rule)
    assert result["value"] < 15 and "No buffer came" in result["message"]


@pytest.mark.parametrize("form", ["ctf+dot", "log", "latency"])
def test_pipelines(checked, tmp_path, form):
    results = checked(
        pipeline(tmp_path / "slow", form, detect=48),
        'element = "display"; figure = "rate"; min = 29',
        'element = "detect"; figure = "median"; max = "50ms"',
        'latency = "*"; figure = "p99"; max = "100ms"',
    )
    assert column(results, "status") == ["breached", "passed", "breached"]
    assert column(results, "subject") == ["display", "detect", "display"]
    assert column(results, "value")[:2] == pytest.approx([20, 48e6], rel=0.05)


def test_cycles(checked, cores):
    with tg.open(cores, elf=ELF) as logs:
        ((name, most, total, own),) = logs.query("""
            SELECT name, max((args->>'cycles')::INT), sum(dur) // 10, sum(self_dur) // 10 FROM spans
            WHERE depth > 0 GROUP BY name HAVING count(args->>'returned') = 0
            ORDER BY 2 DESC LIMIT 1
            """).rows()
    rules = [f'function = "{name}"; figure = "{f}"; max = {most}' for f in ("max", "total", "self")]
    rules.append('function = "_start"; figure = "max"; max = 1e9')
    results = checked(cores, *rules, more=["--elf", ELF, "--clock-period", "3GHz"])
    assert column(results, "value")[:3] == [most, total, own]
    assert column(results, "status")[:2] == ["passed", "breached"]
    assert results[3]["lost"] == ["unfinished"]


def test_sql_gives_named_figures_and_reaches_only_the_trace(checked, trace, tmp_path):
    path = trace(calls("a:1 b:3"))
    results = checked(path, 'sql = "SELECT name, dur * 1.5 FROM spans"; max = "2us"')
    assert column(results, "subject") == ["a", "b"] and column(results, "value") == [1500, 4500]
    for sql, cause in [
        ("SELECT nope FROM spans", "nope"),
        ("SELECT dur FROM spans", "several rows"),
        ("SELECT name FROM spans", "must be a number"),
        ("SELECT range, 1 FROM range(20000)", "more than 10,000 rows"),
        (f"COPY spans TO '{tmp_path}/out.csv'", "one SELECT"),
        (f"SELECT count(*) FROM '{path}'", "failed"),
    ]:
        with pytest.raises(tg.QueryError, match=f"(?s)budget.toml, line 2, rule 1: .*{cause}"):
            checked(path, f'sql = "{sql}"; max = 1')
    assert not (tmp_path / "out.csv").exists()


GOOD = '[[rule]]\nspan = "a"\nfigure = "p99"\nmax = "1ms"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there are no rules"),
        (GOOD.replace("[[rule]]", "[rule]"), "line 1: there are no rules"),
        (
            GOOD.replace("rule", "rules"),
            "line 1: there is no key `rules` here. Did you mean `rule`",
        ),
        (
            GOOD + GOOD + "maxx = 1",
            "line 9, rule 2: there is no key `maxx` here. Did you mean `max`",
        ),
        ('[[rule]]\nsql = """\n[[rule]]\nmin = 1\n"""\nmin = true', "line 6, rule 1: `min`: True"),
        (GOOD + 'baseline = "x"', "line 5, rule 1: .* above the first"),
        ("max = 1\n" + GOOD, "line 1: .* under a"),
        ("version = 2\n" + GOOD, "line 1: the version is 2"),
        (GOOD.replace('"1ms"', "1ms"), "line 4, column 8: this is not valid TOML.* need quotes"),
        (GOOD.replace('"1ms"', "1"), "line 4, rule 1: `max`: 1 is not a time"),
        (GOOD.replace("1ms", "1 parsec"), "line 4, rule 1: `max`: '1 parsec' is not a time"),
        (GOOD.replace("p99", "count"), "line 4, rule 1: `max`: '1ms' is not a number"),
        (GOOD.replace("p99", "p101"), "line 3, rule 1: `span` has no figure 'p101'"),
        (GOOD.replace('figure = "p99"', ""), "line 1, rule 1: `figure` is missing"),
        (GOOD.replace('max = "1ms"', ""), "line 1, rule 1: it has no limit"),
        (GOOD + 'min = "2ms"', "line 5, rule 1: `min` is above `max`"),
        (GOOD + 'sql = "SELECT 1"', "line 5, rule 1: it has span and sql"),
        (GOOD + "max_growth = 0.1", "line 5, rule 1: `max_growth`: 0.1 is not a percentage"),
        (GOOD + 'max_growth = "1%"', "line 2, rule 1: it needs a baseline"),
        (GOOD + 'allow_missing = "false"', "line 5, rule 1: `allow_missing`: it must be true"),
        (GOOD + 'start = "soon"', "line 5, rule 1: `start`: 'soon' is not a time"),
        ('[[rule]]\nsql = "SELECT 1"\nmax = inf', "line 3, rule 1: `max`: inf is not a number"),
        ('rule = [{span = "a"}]', "rule 1: `figure` is missing"),
        (b"\n\xe9", "line 2: this is not UTF-8"),
    ],
)
def test_a_wrong_budget_is_explained_before_any_trace_is_read(printed, tmp_path, text, message):
    with pytest.raises(tg.UsageError, match=f"b.toml[,:] {message}"):
        printed("check", "no such trace", "--budget", write(tmp_path / "b.toml", text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_budget_saved_on_windows(printed, trace, tmp_path, encoding):
    budget = write(tmp_path / "b.toml", GOOD.replace("\n", "\r\n").encode(encoding))
    assert "Passed: 1 passed." in printed("check", trace(calls("a")), "--budget", budget)


def test_junit_and_markdown_keep_names_as_text(printed, trace, tmp_path):
    path = trace([span(HOSTILE, 0, 5000), span("a", 9000, 1)])
    text = (
        GOOD.replace('"a"', '"a*"')
        + GOOD * 2
        + GOOD.replace('"a"', '"<img>"')
        + "allow_missing = true"
    )
    budget, junit, notes = (
        write(tmp_path / "b.toml", text),
        tmp_path / "out/j.xml",
        tmp_path / "m.md",
    )
    arguments = ["check", path, "--budget", budget]
    table = printed(*arguments, "--junit", junit, "--markdown", notes, status=1)
    assert "\x1b" not in table and "Failed: 1 breached, 1 skipped, 3 passed." in table
    assert printed(*arguments, "--format", "junit", status=1) == junit.read_text()
    assert printed(*arguments, "--format", "csv", status=1).startswith("rule,kind,subject")
    suite = ElementTree.parse(junit).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["5", "1", "1"]
    assert len({case.get("name") for case in suite}) == 5
    (failed,) = suite.findall("testcase[failure]")
    assert "<img src=x>" in failed.get("name") and "5.00 ms" in failed[0].get("message")
    page = MarkdownIt("commonmark").enable("table").render(notes.read_text())
    assert page.count("<td") == 25 and not re.search("<(img|a|em)", page)


def test_no_result_replaces_an_input(printed, trace, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    path, budget = trace(calls("a:5000")), write(tmp_path / "b.toml", GOOD)
    with tg.open(path) as opened:
        opened.save(store := tmp_path / "run.tg")
    program = write(tmp_path / "app.elf", ELF.read_bytes())
    arguments = ["check", path, store, "--budget=~/b.toml", "--elf", program]
    for taken in (path, budget, program, store / "manifest.json"):
        with pytest.raises(tg.UsageError, match="is an input"):
            printed(*arguments, "--junit", taken)
    with pytest.raises(tg.UsageError, match="name one file"):
        printed(*arguments, "--junit", tmp_path / "out", "--markdown=~/out")
    printed(*arguments, "--junit=~/out.xml", status=1)
    assert "breached" in (tmp_path / "out.xml").read_text()


def test_a_reader_that_leaves_does_not_hide_a_failure(trace, tmp_path):
    command = [TRACEGLASS, "check", trace(calls("a:5000")), "--budget", write(tmp_path / "b", GOOD)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 1


def docs(language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs/check.md").read_text(), re.DOTALL)


def test_the_budgets_in_the_docs(printed, cores, tmp_path):
    game, video, firmware = (write(tmp_path / f"{n}.toml", t) for n, t in enumerate(docs("toml")))
    (tmp_path / "baseline").mkdir()
    for n in range(3):
        with tg.open(write(tmp_path / "old.json", frames(n, count=400))) as old:
            old.save(tmp_path / f"baseline/{n}.tg")
    printed("check", write(tmp_path / "a.json", frames(5, count=400)), "--budget", game)
    slow = write(tmp_path / "b.json", frames(5, slow=3, count=400))
    assert "Failed: 1 breached" in printed("check", slow, "--budget", game, status=1)
    printed("check", pipeline(tmp_path / "good", "ctf+dot"), "--budget", video)
    printed("check", pipeline(tmp_path / "bad", "log", detect=45), "--budget", video, status=1)
    printed("check", cores, "--elf", ELF, "--budget", firmware)


def test_the_ci_job_in_the_docs(printed, tmp_path, monkeypatch):
    (job,) = docs("yaml")
    words = re.search(r"traceglass (check .*)", job)[1].split()
    monkeypatch.chdir(tmp_path)
    write(tmp_path / words[1], calls("a:5000"))
    write(tmp_path / words[words.index("--budget") + 1], GOOD)
    printed(*words, status=1)
    for option in ("--junit", "--markdown"):
        name = words[words.index(option) + 1]
        assert "above the limit" in (tmp_path / name).read_text() and job.count(name) == 2


def test_the_example_program_shows_its_new_span(compared, tmp_path):
    for name, flags in (("a", []), ("b", ["--regress"])):
        command = [sys.executable, ROOT / "examples/compare/indexer.py", *flags]
        subprocess.run(command, env=os.environ | {"TRACEGLASS_RECORD": tmp_path / name}, check=True)
    rows = compared(tmp_path / "a", tmp_path / "b")["rows"]
    assert rows["validate"]["verdict"] == "new" and rows["rank"]["new_calls"] == 150
