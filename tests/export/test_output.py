"""The command, and what it does to the files around it."""

import pytest
from support import event, rows, run, span, write

import traceglass as tg
from traceglass.export import Export

from .traces import export


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "in.json", [span("a", 0, 5), span("b", 1, 1), event("i", "a")])


def test_the_command_cuts_and_says_what_was_left_out(source, tmp_path):
    said = run("export", source, "--to", "folded", "--min-duration", "2us", cwd=tmp_path).stderr
    assert "Rows of events left out: 1" in said
    assert (tmp_path / "in.folded").read_text() == "thread 1;a 5000\n"


def test_no_input_is_replaced_by_any_name(source, tmp_path):
    before = source.read_bytes()
    (tmp_path / "link.json").symlink_to(source)
    for path, to in [(source, None), (tmp_path / "link.json", None), (tmp_path, "ctf")]:
        with pytest.raises(tg.UsageError, match="is an input"):
            export(source, path, to=to, overwrite=True)
    assert source.read_bytes() == before


def test_an_output_is_replaced_only_when_asked_and_only_if_nothing_else_goes(source, tmp_path):
    file = write(tmp_path / "out.json", "old")
    with pytest.raises(tg.UsageError, match="--overwrite"):
        export(source, file)
    export(source, file, overwrite=True)
    assert len(rows(file, "FROM spans")) == 2
    for _ in range(2):
        (folder,), _ = export(source, tmp_path / "out.ctf", overwrite=True)
    notes = write(folder / "notes.txt", "mine")
    with pytest.raises(tg.UsageError, match=r"holds notes\.txt"):
        export(source, folder, overwrite=True)
    assert notes.exists()


def test_an_interrupted_export_leaves_nothing(source, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with tg.open(source) as trace, pytest.raises(KeyboardInterrupt):
        Export(tmp_path / "out.json.gz").write(trace._timeline, interrupt)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("out.txt", {}, "does not tell the format"),
        ("out", {"to": "xml"}, "no export format"),
        ("out.prof.gz", {}, "no gzip"),
        ("out.prof", {"split": True}, "only Chrome JSON"),
        ("out.json", {"split": "big"}, "no size"),
        ("out.json", {"tables": "spam"}, "no table"),
        ("out.csv", {"tables": ["spans", "events"]}, "one table"),
        ("out.prof", {"names": "absent"}, "nothing that easy_profiler can hold"),
        ("nowhere/out.json", {}, "no folder"),
    ],
)
def test_a_mistake_is_explained(source, tmp_path, name, options, cause):
    with pytest.raises(tg.UsageError, match=cause):
        export(source, tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == [source]
