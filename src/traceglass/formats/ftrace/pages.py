"""A kernel trace's pages of a report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from traceglass.formats._format import Query
from traceglass.model.pages import Chart, Lanes, Page, Table
from traceglass.model.tables import TRACK_ID_STEP
from traceglass.model.times import format_duration


def _spread(value: str) -> str:
    return f"""
        count(*) AS count, quantile_disc({value}, 0.5) AS median_ns,
        quantile_disc({value}, 0.99) AS p99_ns, max({value}) AS longest_ns"""


def _pages(query: Query, source_id: int) -> Iterator[Page]:
    own = f"track_id // {TRACK_ID_STEP} = {source_id:d}"

    def rows(sql: str) -> list[dict[str, Any]]:
        return list(query(sql).to_pylist())

    def of_tasks(view: str, condition: str) -> str:
        return f"""
            FROM (
                SELECT v.*, coalesce(last, comm) || '-' || pid AS task FROM {view} v LEFT JOIN (
                    SELECT pid, arg_max(comm, ts) AS last FROM task_runs WHERE {own} GROUP BY pid)
                USING (pid))
            WHERE {own} AND {condition}"""

    def dots(title: str, series: str, value: str, source: str) -> Chart:
        sql = f"SELECT ts, {series} AS series, {value} AS value {source}"
        return Chart(title, sql, unit="ns", style="dots")

    events = rows(f"""
        SELECT n.name AS event, sum(count) / sum(sum(count)) OVER () AS share,
            sum(count)::BIGINT AS count, min(n.category) AS system
        FROM (SELECT site, count(*) AS count FROM stored.kernel_events WHERE {own} GROUP BY site)
        JOIN stored.names n USING (site) GROUP BY n.name ORDER BY 3 DESC, 1""")
    runs = of_tasks("task_runs", "from_switch")
    tasks = rows(f"""
        SELECT task, sum(dur) / sum(sum(dur)) OVER () AS share,
            sum(dur)::BIGINT AS on_a_CPU_ns, count(*) AS runs, max(dur) AS longest_ns,
            count(DISTINCT cpu) AS CPUs
        {runs} AND dur >= 0 GROUP BY task ORDER BY 3 DESC, task""")
    figures = {"kernel events": f"{sum(row['count'] for row in events):,}"}
    yield Page(
        "CPUs and tasks",
        [
            Lanes("CPUs", f"SELECT 'CPU ' || cpu AS lane, ts, dur {runs}", filtered=False),
            Lanes("Tasks", f"SELECT task AS lane, ts, dur {runs}"),
            Table("Tasks, by their time on a CPU", tasks, limit=30),
        ],
        note="From the switches between tasks, without the idle one. A task has its last name.",
        figures=figures | ({"tasks that ran": f"{len(tasks):,}"} if tasks else {}),
    )

    woken = of_tasks("wakeups", "latency IS NOT NULL")
    waits = rows(f"""
        SELECT task, {_spread("latency")} {woken}
        GROUP BY 1 ORDER BY longest_ns DESC, 1""")
    yield Page(
        "Wake-up latency",
        [dots("Each wake-up", "task", "latency", woken), Table("The worst tasks", waits, limit=12)],
        note="The time from waking a task until it runs.",
        figures={"worst wake-up": format_duration(waits[0]["longest_ns"])} if waits else {},
    )

    preempted = of_tasks("preemptions", "dur >= 0")
    waits = rows(f"""
        SELECT task, sum(dur)::BIGINT AS total_ns, {_spread("dur")} {preempted}
        GROUP BY 1 ORDER BY 2 DESC, 1""")
    yield Page(
        "Preemptions",
        [dots("Each wait", "task", "dur", preempted), Table("The worst tasks", waits, limit=12)],
        note="The time that a task, still able to run, waited to get a CPU back.",
    )

    handled = f"FROM interrupts WHERE {own} AND dur >= 0"
    handlers = rows(f"""
        SELECT name, kind, sum(dur)::BIGINT AS total_ns, {_spread("dur")} {handled}
        GROUP BY name, kind ORDER BY 3 DESC, 1""")
    yield Page(
        "Interrupts",
        [dots("Each handler's run", "name", "dur", handled), Table("Handlers", handlers, limit=12)],
    )
    yield Page("Kernel events", [Table("By name", events, limit=32)])


def pages(query: Query, source_ids: Sequence[int]) -> Iterator[Page]:
    for source_id in source_ids:
        yield from (replace(page, source_id=source_id) for page in _pages(query, source_id))
