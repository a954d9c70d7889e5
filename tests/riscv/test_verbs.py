"""profile, annotate, diverge and tracevis, as they are typed."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import rows, run, span, write

from riscv import logs, toolchain
from riscv.toolchain import PROGRAMS


def result(*arguments, status=0):
    return json.loads(run(*arguments, "--format", "json", status=status).stdout)


@pytest.fixture(scope="module")
def chains(workload):
    return dict(
        rows(workload.log, "SELECT DISTINCT pc, frames FROM instructions", elf=workload.elf)
    )


@pytest.mark.parametrize(
    ("by", "key"),
    [
        ("function", lambda step, frames: frames[-1]["function"]),
        ("inlined", lambda step, frames: frames[0]["function"]),
        ("line", lambda step, frames: (frames[0]["file"], frames[0]["line"])),
        ("instruction", lambda step, frames: step.pc),
    ],
)
def test_a_profile_adds_up(workload, chains, by, key):
    counts, cycles = Counter(), Counter()
    for step in workload.steps:
        counts[key(step, chains[step.pc])] += 1
        cycles[key(step, chains[step.pc])] += step.cycles
    found = result("profile", "--elf", workload.elf, workload.log, "--by", by)
    for row in found:
        name = (row["file"], row["line"]) if by == "line" else row.get(by, row.get("pc"))
        assert (row["instructions"], row["cycles"]) == (counts[name], cycles[name])
        assert row["cpi"] == pytest.approx(cycles[name] / counts[name])
    assert [row["cycles"] for row in found] == sorted(cycles.values(), reverse=True)


def test_the_mix_counts_compressed_instructions_with_their_long_forms(workload):
    mix = {row["mnemonic"]: row for row in result("profile", workload.log, "--by", "mnemonic")}
    loads = sum(step.mnemonic in ("lw", "c.lw", "c.lwsp") for step in workload.steps)
    assert (mix["lw"]["class"], mix["lw"]["instructions"]) == ("load", loads)
    first = run("profile", workload.log, "--by", "class").stdout.splitlines()[1].split()
    assert (first[0], *first[2:6]) == ("840", "24", "35.00", "816", "divide")


def test_another_kind_of_trace_is_refused(tmp_path):
    path = write(tmp_path / "t.json", [span("a", 0, 1)])
    assert "not an instruction trace" in run("profile", path, status=2).stderr


def test_annotate_shows_the_costly_line_and_its_assembly(workload):
    lines = run("annotate", "--elf", workload.elf, workload.log).stdout.splitlines()
    assert lines[0].startswith("quotients:")
    costly = next(line for line in lines if "the costly line" in line)
    assert int(costly.split()[0].replace(",", "")) >= 24 * 35
    assert next(line for line in lines if " div " in line).split()[:4:2] == ["840", "24"]
    near = run("annotate", "--elf", workload.elf, workload.log, "--function", "totl", status=2)
    assert "Is it total?" in near.stderr


def test_annotate_finds_moved_sources_but_shows_no_other_file(tmp_path):
    (built := tmp_path / "built").mkdir()
    (moved := tmp_path / "elsewhere" / "moved").mkdir(parents=True)
    elf = toolchain.build(built / "a.elf", source=shutil.copy(PROGRAMS / "workload.c", built))
    log = write(tmp_path / "log", logs.ri5cy(toolchain.execute(elf)))
    (built / "workload.c").rename(moved / "workload.c")
    (built / "workload.c").symlink_to(write(tmp_path / "private", "secret\n" * 99))
    command = ("annotate", "--elf", elf, log, "--function", "clip")
    assert not result(*command)["sources"][0]["found"]
    (source,) = result(*command, "--sources", moved)["sources"]
    (ran,) = (line for line in source["lines"] if line["instructions"])
    assert "int clip(int value)" in ran["text"]


def test_runs_that_differ_only_in_timing_and_boot_code_agree(workload, tmp_path):
    boot = [toolchain.Step(0x1000 + 4 * i, 0x13, "nop") for i in range(5)]
    spike = write(tmp_path / "spike.log", logs.spike(boot + workload.steps))
    (core,) = result("diverge", workload.log, spike)["cores"]
    assert (core["skipped"], core["matched"], core["differences"]) == (
        [0, 5],
        len(workload.steps),
        [],
    )


def test_diverge_finds_the_value_and_then_the_path(workload, tmp_path):
    steps = list(workload.steps)
    wrong = next(i for i, step in enumerate(steps) if step.mnemonic == "div")
    steps[wrong] = steps[wrong]._replace(written=(steps[wrong].written[0], 0xBAD))
    parting = next(i for i in range(wrong + 9, len(steps)) if steps[i].pc != steps[i + 1].pc)
    del steps[parting]
    other = write(tmp_path / "pe0.log", logs.LAYOUTS["gvsoc"](steps))
    command = ("diverge", "--elf", workload.elf, workload.log, other)
    value, path = result(*command, "--context", 2, status=1)["cores"][0]["differences"]
    assert (value["kind"], value["matched"]) == ("value", wrong)
    assert (path["kind"], path["matched"]) == ("path", parting)
    for side, run_steps in enumerate((workload.steps, steps)):
        shown = [row["pc"] for row in path["before"][side] + path["after"][side]]
        assert shown == [step.pc for step in run_steps[parting - 2 : parting + 3]]
    assert "against 0xbad" in run(*command, status=1).stdout
    assert "0xbad." not in run(*command, "--ignore-values", status=1).stdout


def test_diverge_pairs_cores_and_sees_a_log_end_early(workload, tmp_path):
    (rtl := tmp_path / "rtl").mkdir()
    write(rtl / "trace_core_00_0.log", logs.ri5cy(workload.steps[:50]))
    write(rtl / "trace_core_00_1.log", logs.ri5cy(workload.steps[:30]))
    lines = logs.gvsoc_lines(workload.steps[:40], "pe1") + logs.gvsoc_lines(workload.steps[:50])
    text = run("diverge", rtl, write(tmp_path / "all.log", "".join(lines)), status=1).stdout
    assert "cluster0/pe0 against cluster/pe0: all 50 instructions agree" in text
    assert f"{rtl} ends after 30 instructions" in text


@pytest.mark.parametrize("layout", ["ri5cy", "gvsoc", "ibex", "cv32e40p", "snitch"])
def test_tracevis_writes_an_event_for_each_instruction(workload, chains, tmp_path, layout):
    log = write(tmp_path / 'a "quoted" name', logs.LAYOUTS[layout](workload.steps))
    *events, last = json.loads(run("tracevis", "-g", workload.elf, log).stdout)["traceEvents"]
    assert last == {}
    for event, (cycle, step) in zip(events, logs.timed(workload.steps), strict=True):
        frame = chains[step.pc][0]
        assert event["args"].pop("instr").split()[0] == event["name"]
        name = event["name"] if layout == "snitch" else step.mnemonic
        assert event == {
            "name": name,
            "cat": name,
            "ph": "X",
            "ts": cycle * logs.PERIOD_PS,
            "dur": step.cycles * logs.PERIOD_PS,
            "pid": str(log),
            "tid": frame["function"],
            "args": {
                "pc": f"{step.pc:08x}",
                "time": str(cycle),
                "Origin": f"{frame['file']}:{frame['line']}",
            },
        }


def test_tracevis_takes_its_arguments_in_any_order(workload, chains):
    text = run("tracevis", "-i", "-p", workload.elf, workload.log).stdout
    assert run("tracevis", workload.log, "-p", workload.elf, "-i").stdout == text
    for event, step in zip(json.loads(text)["traceEvents"], workload.steps, strict=False):
        assert event["name"] == f"{step.pc:08x} - {step.mnemonic}"
        assert event["tid"] == chains[step.pc][-1]["function"]


def test_tracevis_text(workload, chains):
    lines = run("tracevis", workload.elf, workload.log, "-t").stdout.splitlines()
    for line, logged, (cycle, step) in zip(
        lines, workload.log.read_text().splitlines()[1:], logs.timed(workload.steps), strict=True
    ):
        frame = chains[step.pc][0]
        rest = logged.split(f" {step.mnemonic} ")[1].lstrip()
        assert line == (
            f"{cycle * logs.PERIOD_PS} {cycle} {step.cycles * logs.PERIOD_PS} 00 0 "
            f"{frame['function']} {step.pc:08x} {Path(frame['file']).name}:{frame['line']} "
            f'{step.mnemonic} "{step.mnemonic}  {rest}"'
        )


def test_tracevis_is_not_silent_about_what_it_cannot_read(workload, tmp_path):
    done = run("tracevis", workload.elf, write(tmp_path / "notes.txt", "hello\n"), status=2)
    assert not done.stdout
    assert "notes.txt: no line is an instruction" in done.stderr
    cut = write(tmp_path / "cut.log", workload.log.read_text()[:5000] + "\n 999999 99 0001")
    assert "cut short" in run("tracevis", workload.elf, cut).stderr
