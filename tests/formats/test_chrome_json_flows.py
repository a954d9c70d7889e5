from support import rows, span, write


def test_each_consumer_of_a_bind_id_gets_an_arrow(tmp_path):
    events = [span("post", 1, 1, bind_id=5, flow_out=True)]
    events += [span(f"run {tid}", 10 * tid, 1, tid=tid, bind_id=5, flow_in=True) for tid in (2, 3)]
    path = write(tmp_path / "trace", events)
    assert rows(path, "SELECT code FROM diagnostics") == []
    assert rows(
        path,
        "SELECT a.name, b.name FROM flows JOIN spans a ON a.id = from_id "
        "JOIN spans b ON b.id = to_id ORDER BY 2",
    ) == [("post", "run 2"), ("post", "run 3")]


def test_flows_without_a_bind_id_are_not_one_flow(tmp_path):
    events = [span("a", 1, 1, flow_out=True), span("b", 5, 1, tid=2, flow_in=True)]
    assert rows(write(tmp_path / "trace", events), "FROM flows") == []
