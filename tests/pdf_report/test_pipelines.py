import pytest
from gstreamer import simulation as sim
from gstreamer.writers import dot, shark_records, write_ctf, write_run
from hypothesis import given
from hypothesis import strategies as st

from pdf_report.reading import report
from traceglass import UsageError
from traceglass.report.paper.graph_layout import place

NAMES = [str(number) for number in range(14)]


def folder_of(run, folder, *, graph=True):
    """With all eight of GstShark's tracers."""
    records = shark_records(run)
    pads = [f"{node.name}_{node.pad(to)}" for node in run.nodes for to in node.followers]
    for ts in (run.end // 2, run.end):
        records.append((ts, 1, "cpuusage", 10, 20, 60))
        for number, pad in enumerate(pads):
            values = {"framerate": 30 - number % 7, "bitrate": 10**6, "scheduling": 33_000_000}
            records += [(ts, 1, name, pad, value) for name, value in values.items()]
    records.sort(key=lambda record: record[0])
    return write_ctf(folder, records, graph=dot(run) if graph else None)


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    nodes = [sim.source(), sim.queue("q"), sim.element("detect", 50), sim.element("draw", 2)]
    run = sim.Simulation([*nodes, sim.sink()], buffers=40)
    return folder_of(run, tmp_path_factory.mktemp("slow") / "ctf", graph=False)


def test_the_verdict_the_graph_and_a_page_for_each_tracer(slow):
    made = report(slow)
    assert made.titles == [
        *("Pipeline", "Processing time", "Interlatency", "Frame rate", "CPU usage"),
        *("CPU against frame rate", "Schedule time", "Bit rate", "Queue levels", "Buffers"),
        "Findings",
    ]
    made.check_contents()
    assert "Bottleneck: detect" in made.pages[0].texts
    assert "mean latency at the sink" in made.pages[0].texts

    graph = made["Pipeline"]  # whose links had to be worked out
    assert graph.row("cam") == ["cam", "q", "detect", "draw", "out"]
    assert graph.label("bottleneck").left == graph.label("detect").left
    times = made["Processing time"]
    queues = next(label for label in times.labels if label.text.startswith("Queues"))
    assert times.label("detect").top < queues.top < times.label("q").top
    assert made["CPU usage"].row("CPU 2")[-1] == "60%"
    assert made["CPU against frame rate"].label("CPU, mean (right)")


def test_the_filter_and_a_legend_on_its_own_page(slow):
    made = report(slow, "--filter", "^d(etect|raw)$", "--legend", "extern")
    assert "Bit rate" not in made.titles
    assert "draw" not in made["Processing time"].texts
    legend = made["Legends"]
    assert "Processing time: Elements" in legend.texts
    assert legend.row("detect")[:2] == ["detect", "40"]
    assert "draw" in legend.texts
    assert "q" not in legend.texts
    assert all("names that match ^d(etect|raw)$" in page.text for page in made.pages)
    with pytest.raises(UsageError, match=r"no name matches the filter 'x264'.*'detect'"):
        report(slow, "--filter", "x264")


def test_three_elements_with_the_legend_inside(tmp_path):
    run = sim.Simulation([sim.source(), sim.element("scale", 2), sim.sink()], buffers=20)
    made = report(folder_of(run, tmp_path / "ctf"), "--legend", "inside")
    assert "Queue levels" not in made.titles
    assert made["Pipeline"].row("cam") == ["cam", "scale", "out"]
    page = made["Processing time"]
    entry = page.label("scale")
    curve = max(page.paths, key=len)
    assert curve[0][0] < entry.left
    assert entry.bottom < min(y for _, y in curve)


def test_a_queue_that_only_its_name_marks_is_not_called_busy(tmp_path):
    nodes = [sim.source(), sim.queue("q_in"), sim.element("detect", 50), sim.sink()]
    made = report(write_run(sim.Simulation(nodes, buffers=40), "latency", tmp_path))
    assert made.titles == ["Pipeline", "Latency", "Findings"]
    assert "busy: detect" in made.pages[0].texts


def test_a_hundred_elements(tmp_path):
    def stages(prefix, count):
        return [sim.element(f"{prefix}_video_convert_stage_{n}", 0.2) for n in range(count)]

    branches = [[sim.queue(f"q{n}"), *stages(f"b{n}", 2), sim.sink(f"out{n}")] for n in range(20)]
    run = sim.Simulation([sim.source(), *stages("a", 18), sim.tee("split", *branches)], buffers=5)
    assert len(run.nodes) == 100
    made = report(folder_of(run, tmp_path / "ctf"))
    made.check_contents()
    listed = {t for page in made.pages if page.title.startswith("Pipeline") for t in page.texts}
    assert {node.name for node in run.nodes} <= listed
    assert made.titles.count("Interlatency") == 1
    assert "106 more" in made["Interlatency"].texts


def test_a_spike_and_a_dip_survive_among_many_values_and_series(tmp_path):
    count, spike_at, dip_at = 30_000, 21_000, 6_000
    took = {spike_at: 8_000_000, dip_at: 1_000_000}
    records = [(i * 10**6, 1, "proctime", "quiet", took.get(i, 3_000_000)) for i in range(count)]
    records += [(count * 10**6, 1, "proctime", f"busier{n}", 4_000_000) for n in range(20)]
    page = report(write_ctf(tmp_path / "ctf", records))["Processing time"]
    assert page.row("quiet") == ["quiet", "30,000", "1.00 ms", "3.00 ms", "8.00 ms"]
    assert "highest: 8.00 ms at 21.00 s, quiet" in page.text

    def is_drawn(seconds, milliseconds):
        ten, twenty = ((page.label(t).left + page.label(t).right) / 2 for t in ("10 s", "20 s"))
        two, four = (page.label(text).middle for text in ("2 ms", "4 ms"))
        x, y = (
            ten + (twenty - ten) * (seconds - 10) / 10,
            two + (four - two) * (milliseconds - 2) / 2,
        )
        ends = (point for path in page.paths if len(path) == 2 for point in path)
        return any(abs(px - x) < 2 and abs(py - y) < 2 for px, py in ends)

    assert is_drawn(21, 8)
    assert is_drawn(6, 1)
    assert not is_drawn(15, 8)
    assert sum(map(len, page.paths)) < 2000


@given(st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(NAMES)), max_size=25))
def test_each_node_of_any_graph_has_a_cell_of_its_own(links):
    cells = place(NAMES, links, 4)
    assert len({(cell.row, cell.column) for cell in cells.values()}) == len(NAMES)
    assert all(0 <= cell.column < 4 for cell in cells.values())
