"""A file cut at any byte gives some of its records, perhaps unfinished, or a clear error."""

import json
from random import Random

import pytest

import traceglass as tg
from bad_input.reading import FUZZ_SECONDS, read
from bad_input.samples import SAMPLES

CUTS_FOR_EACH = 120
# These sum up other records, which may lie past the cut, or they mark the cut itself.
DERIVED_TABLES = {
    *("task_runs", "idle_runs", "wakeups", "task_names", "losses"),
    *("riscv_code_lookup", "opencv_locations"),
}
DERIVED_COLUMNS = {"child_dur", "parent_distance", "depth", "extra_rows", "comm", "pid, tid, cpu"}


def cuts_of(content):
    """The end is where most has been read, and where some formats have their index."""
    every = range(len(content))
    if FUZZ_SECONDS:
        return every
    return sorted({*every[-40:], *Random(len(content)).sample(every, CUTS_FOR_EACH - 40)})


def arguments(row):
    return json.loads(row.get("args") or "{}")


def is_unfinished(row):
    """Or else it is drawn up to the last record: a stretch on a CPU, or a simulated call."""
    return row.get("unfinished") or row["kind"] == "cpu" or arguments(row).get("returned") is False


def is_undefined(row):
    """The description of its call site lay past the cut."""
    return not row["site_file"] and row["site_category"] in ("", "frame", "value")


def may_differ(key, row, whole):
    if key == "track":
        return str(row[key]).startswith("unknown site ")
    if key.startswith("site_") and is_undefined(row):
        return key != "site_name" or row[key].startswith(("unknown site ", "location "))
    if row.get("cycles") == 0:  # the last instruction, which may lack the end of its line
        return row[key].split()[0] == whole[key].split()[0] if key == "site_name" else row[key] == 0
    if key == "args":
        is_summary = arguments(row).keys() & {"partial", "returned"}
        return is_summary or all(
            value == arguments(whole).get(name) or (name == "tag_ns" and is_part(value, whole))
            for name, value in arguments(row).items()
        )
    return key in ("dur", "unfinished") and is_unfinished(row)


def is_part(times, whole):
    return times.items() <= arguments(whole).get("tag_ns", {}).items()


def stems_from(row, whole):
    differing = (key for key in row.keys() - DERIVED_COLUMNS if row[key] != whole.get(key))
    return all(may_differ(key, row, whole) for key in differing)


def invented(cut, whole):
    for table in cut.rows.keys() - DERIVED_TABLES:
        for row in cut.rows[table]:
            sources = whole.rows.get(table, [])
            if table == "events" and arguments(row).get("end_lost"):
                row, sources = row | {"args": "{}"}, whole.rows["spans"]
            if "cpus_guessed" in cut.diagnostics:
                row = {key: value for key, value in row.items() if key not in ("cpu", "track")}
            if row not in sources and not any(stems_from(row, each) for each in sources):
                yield table, row


@pytest.mark.parametrize("name", SAMPLES)
def test_a_cut_invents_nothing_and_is_reported(tmp_path, name):
    sample = SAMPLES[name]
    whole = read(sample.write(tmp_path))
    assert "warning" not in whole.diagnostics.values()

    def read_start(content):
        """None for a refusal."""
        try:
            return read(sample.write(tmp_path, content))
        except tg.InputError:
            return None

    def is_silent(cut):
        codes = cut.diagnostics if cut else {"refused": "warning"}
        return "warning" not in codes.values() and "no_final_newline" not in codes

    readable = 0
    for size in cuts_of(sample.content):
        start = sample.content[:size]
        if not (cut := read_start(start)):
            continue
        readable += 1
        assert list(invented(cut, whole)) == [], size
        last_line = start.rpartition(b"\n")[2].strip()
        if is_silent(cut) and cut.rows != whole.rows and last_line[:1] not in (b"", b"#"):
            # Only a cut between two records cannot be seen, so the byte before lies in one.
            assert not is_silent(read_start(start.rstrip(b" ,")[:-1])), size
    assert readable >= 30


@pytest.mark.parametrize("name", list(SAMPLES)[::3])
def test_a_cut_file_opens_with_its_diagnostic(tmp_path, name):
    sample = SAMPLES[name]
    path = sample.write(tmp_path, sample.content[:-45])
    with tg.open(path) as trace:
        assert {each.code for each in trace.diagnostics} == read(path).diagnostics.keys()
