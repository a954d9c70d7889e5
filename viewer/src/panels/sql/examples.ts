/** Queries to start from. Each is offered where its table has rows, the most special first. */

export interface Example {
  table: string;
  title: string;
  sql: string;
}

const example = (table: string, title: string, ...lines: string[]): Example => ({
  table,
  title,
  sql: lines.join("\n"),
});

export const EXAMPLES = [
  example(
    "gst_proctime",
    "Time in each element",
    "SELECT element, count(*) AS buffers,",
    "  avg(time_ns) / 1e6 AS mean_ms, max(time_ns) / 1e6 AS worst_ms",
    "FROM gst_proctime",
    "GROUP BY element ORDER BY mean_ms DESC",
  ),
  example(
    "gst_queuelevel",
    "When queues were full",
    "SELECT ts, queue AS name, buffers",
    "FROM gst_queuelevel",
    "WHERE max_buffers > 0 AND buffers >= max_buffers ORDER BY ts",
  ),
  example(
    "wakeups",
    "The longest waits for a CPU",
    "SELECT ts, latency AS dur, pid, waker_pid",
    "FROM wakeups",
    "ORDER BY latency DESC NULLS LAST LIMIT 100",
  ),
  example(
    "sched",
    "CPU time by task",
    "SELECT comm, pid, sum(dur) / 1e6 AS ms, count(*) AS stretches",
    "FROM sched WHERE pid != 0",
    "GROUP BY ALL ORDER BY ms DESC",
  ),
  example(
    "kernel_events",
    "Kernel events by kind",
    "SELECT name, count(*) AS events",
    "FROM kernel_events",
    "GROUP BY name ORDER BY events DESC",
  ),
  example(
    "instructions",
    "The instructions that took most cycles",
    "SELECT printf('%x', pc) AS pc, function, mnemonic,",
    "  count(*) AS runs, sum(cycles) AS cycles, min(ts) AS ts",
    "FROM instructions",
    "GROUP BY ALL ORDER BY cycles DESC LIMIT 100",
  ),
  example(
    "context_switches",
    "The longest times off the CPU",
    "SELECT ts, dur, track_id, target",
    "FROM context_switches",
    "ORDER BY dur DESC NULLS LAST LIMIT 100",
  ),
  example(
    "spans",
    "Self time by name",
    "SELECT name, count(*) AS calls,",
    "  sum(self_dur) AS self_ns, max(dur) AS longest_ns",
    "FROM spans",
    "GROUP BY name ORDER BY self_ns DESC",
  ),
  example(
    "spans",
    "The slowest calls",
    "SELECT id, ts, dur, name",
    "FROM spans",
    "ORDER BY dur DESC NULLS LAST LIMIT 100",
  ),
  example(
    "spans",
    "Calls that took ten times their usual",
    "SELECT id, ts, dur, name, round(dur / usual, 1) AS times",
    "FROM spans JOIN (",
    "  SELECT name, approx_quantile(dur, 0.5) AS usual FROM spans GROUP BY name",
    ") USING (name)",
    "WHERE usual > 0 AND dur > 10 * usual ORDER BY dur DESC LIMIT 1000",
  ),
  example(
    "spans",
    "Spans in each millisecond, to plot as a track",
    "SELECT ts // 1000000 * 1000000 AS ts, count(*) AS value",
    "FROM spans",
    "GROUP BY ALL ORDER BY ts",
  ),
  example(
    "spans",
    "Spans that never ended",
    "SELECT id, ts, name, depth",
    "FROM spans WHERE dur IS NULL",
  ),
  example(
    "flows",
    "How long work waited between threads",
    "SELECT b.id, b.ts, b.name, b.ts - a.ts AS waited_ns",
    "FROM flows f",
    "  JOIN spans a ON a.id = f.from_id JOIN spans b ON b.id = f.to_id",
    "ORDER BY waited_ns DESC LIMIT 100",
  ),
  example(
    "counters",
    "The peak of each counter",
    "SELECT name, max(value) AS peak, arg_max(ts, value) AS ts, track_id",
    "FROM counters",
    "GROUP BY name, track_id ORDER BY name",
  ),
  example(
    "samples",
    "The functions most often sampled",
    "SELECT stack[-1] AS name, count(*) AS samples",
    "FROM samples",
    "GROUP BY name ORDER BY samples DESC",
  ),
  example(
    "events",
    "Instants by name",
    "SELECT name, count(*) AS count, min(ts) AS ts",
    "FROM events GROUP BY name ORDER BY count DESC",
  ),
  example("tracks", "The tracks", "SELECT * FROM tracks"),
];
