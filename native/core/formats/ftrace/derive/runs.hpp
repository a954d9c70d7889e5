// Which task is on each CPU. A run is drawn twice: on the CPU's track under the name of the task,
// and on the task's track under the name of the CPU.
#pragma once

#include "formats/ftrace/derive/gaps.hpp"
#include "formats/ftrace/derive/machine.hpp"

namespace traceglass::ftrace {

class Runs {
 public:
  Runs(Builder& builder, Machine& machine);

  // Where no switch has said who runs, the task that logs an event does.
  void observe(const KernelRecord& record, Task& task) {
    Run& run = runs_[record.cpu];
    if (run.task == &task) {
      run.last_seen = record.ts;
    } else if (!run.is_from_switch && task.pid != kUnknown) {
      cut(record.cpu);
      run = {&task, Moment::of(record), record.ts};
    }
  }
  void switch_tasks(const KernelRecord& record, Task& from, std::string_view end_state, Task& to,
                    int32_t priority);
  void lose_events(BufferId buffer, int32_t cpu);
  void finish(int64_t last_ts);

 private:
  struct Run {
    Task* task = nullptr;
    Moment start = {};
    int64_t last_seen = 0;
    bool is_from_switch = false;
    int32_t priority = kUnknown;
  };

  // Ends a run where its task was last seen.
  void cut(int32_t cpu) { end(cpu, runs_[cpu].last_seen, {}); }
  // `state` is empty unless a switch ends it.
  void end(int32_t cpu, int64_t ts, std::string_view state);

  Builder& builder_;
  Machine& machine_;
  TableId task_table_, idle_table_;
  PerCpu<Run> runs_;
  bool has_switches_ = false;
  RowPayload row_;
};

}  // namespace traceglass::ftrace
