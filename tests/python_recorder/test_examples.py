from pathlib import Path

from support import run

from python_recorder.programs import PYTHON, Recorded, run_python
from traceglass.demos import make_demo

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


def test_the_default_demo_is_a_recording_in_which_renderers_wait_for_the_autosave(tmp_path):
    recorded = Recorded(make_demo(None, tmp_path))
    assert {"MainThread", "autosave", "renderer_0", "renderer_1"} <= set(recorded.outlines())
    [(waits,)] = recorded.rows(
        "SELECT count(*) FROM spans w, spans c WHERE w.name = 'wait for cache' "
        "AND c.name = 'compress' AND w.ts < c.ts + c.dur AND w.ts + w.dur > c.ts + c.dur"
    )
    assert waits > 0
    assert recorded.column("SELECT count(*) FROM events WHERE name = 'frame'") == [101]
    assert "cached tiles" in recorded.column("SELECT name FROM counters")
    assert recorded.problems == {}


def test_word_count(tmp_path):
    run("record", "--include", "word_count", "--", PYTHON, EXAMPLES / "word_count.py", cwd=tmp_path)
    outlines = Recorded(tmp_path / "word_count.tgr").outlines().values()
    assert any("count_file(read tally)" in outline for outline in outlines)


def test_downloads(tmp_path):
    run_python(tmp_path, EXAMPLES / "downloads.py")
    outlines = Recorded(tmp_path / "downloads.tgr").outlines()
    assert outlines == {
        f"photo{n}.jpg": "download(wait for a connection transfer)" for n in range(6)
    }
