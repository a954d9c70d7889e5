#include "formats/ftrace/derive/runs.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Problem kMissingSwitch{
    "missing_switch", Severity::warning,
    "A task left a CPU that it was not seen to enter, as when events are filtered; the stretch "
    "before has no duration"};
constexpr Problem kNoSwitches{
    "tasks_assumed", Severity::info,
    "The trace has no sched_switch, so a task is drawn on a CPU from its first to its last event "
    "there"};

const std::vector<Column> kRunColumns{{"dur", Type::int64},           {"cpu", Type::int32},
                                      {"pid", Type::int32},           {"comm", Type::int32},
                                      {"from_switch", Type::boolean}, {"prio", Type::int32},
                                      {"end_state", Type::text}};

}  // namespace

Runs::Runs(Builder& builder, Machine& machine)
    : builder_(builder),
      machine_(machine),
      task_table_(builder.declare_table("task_runs", kRunColumns, Drawing::spans)),
      idle_table_(builder.declare_table("idle_runs", kRunColumns)) {}

void Runs::switch_tasks(const KernelRecord& record, Task& from, std::string_view end_state,
                        Task& to, int32_t priority) {
  has_switches_ = true;
  ++from.switches, ++to.switches;
  Run& run = runs_[record.cpu];
  if (run.task == &from && run.start.ts <= record.ts) {
    end(record.cpu, record.ts, end_state.empty() ? "?" : end_state);
  } else {
    if (run.is_from_switch) {
      builder_.diagnostics.report(kMissingSwitch, "on CPU " + std::to_string(record.cpu));
    }
    cut(record.cpu);
  }
  run = {&to, Moment::of(record), record.ts, true, priority};
}

void Runs::lose_events(BufferId buffer, int32_t cpu) {
  if (runs_[cpu].start.buffer != buffer) return;
  builder_.diagnostics.report(kCutByLoss, {}, runs_[cpu].is_from_switch);
  cut(cpu);
}

void Runs::end(int32_t cpu, int64_t ts, std::string_view state) {
  const Run run = std::exchange(runs_[cpu], {});
  if (!run.task) return;
  const Task& task = *run.task;
  const int64_t start = run.start.ts, dur = std::max<int64_t>(ts - start, 0);
  if (!run.is_from_switch && (dur == 0 || task.pid <= 0)) return;
  row_.clear().int64(dur).int32(cpu).int32(task.pid).int32(static_cast<int32_t>(task.comm));
  row_.boolean(run.is_from_switch).int32(run.priority).text(state);
  const TrackId cpu_track = machine_.cpu_track(cpu);
  if (task.pid <= 0) return builder_.add(cpu_track, row_.event(idle_table_, start));
  builder_.add(task.track, row_.event(task_table_, start, machine_.cpu_site(cpu)));
  const bool is_whole = run.is_from_switch && !state.empty();
  builder_.add(cpu_track,
               {Kind::span, start, dur, task.label, is_whole ? "" : R"({"partial":true})"});
}

void Runs::finish(int64_t last_ts) {
  for (int32_t cpu = 0; cpu < runs_.size(); ++cpu) {
    if (!runs_[cpu].task) continue;
    end(cpu, runs_[cpu].is_from_switch ? last_ts : runs_[cpu].last_seen, {});
    if (has_switches_) continue;
    builder_.tracks[machine_.cpu_track(cpu)].is_derived = true;
    builder_.diagnostics.report(kNoSwitches);
  }
}

}  // namespace traceglass::ftrace
