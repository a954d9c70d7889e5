// How long runnable tasks wait for a CPU: after a wake-up, and after they were preempted.
#pragma once

#include <optional>

#include "formats/ftrace/derive/gaps.hpp"
#include "formats/ftrace/derive/machine.hpp"

namespace traceglass::ftrace {

class Waits {
 public:
  Waits(Builder& builder, Machine& machine, const Gaps& gaps);

  // The waker logs sched_waking. sched_wakeup follows once the task is runnable, maybe elsewhere.
  void waking(const KernelRecord& record, Task& task, int32_t priority, int32_t target_cpu);
  void wakeup(const KernelRecord& record, Task& task, int32_t priority, int32_t target_cpu);
  void switch_out(const KernelRecord& record, Task& task, bool is_runnable, const Task& successor);
  void switch_in(const KernelRecord& record, Task& task);
  void finish();

 private:
  struct Wake {
    Moment at;
    SiteId event;
    int32_t waker, priority, cpu;
  };
  struct Preemption {
    Moment at;
    int32_t cpu, by;
  };
  struct Pending {
    std::optional<Wake> waking, wakeup;
    std::optional<Preemption> preemption;
    int32_t waker = kUnknown;  // outlasts a switch-out, which sched_waking may precede
  };
  struct Row {
    const Task* task;
    Wake wake;
    SiteId comm;
    int64_t latency, waking_latency;
  };

  int64_t time_since(Moment start, const KernelRecord& end) const;
  // `switch_in` is null if the task was not seen to get a CPU.
  void settle(const Task& task, const KernelRecord* switch_in);
  void add(const Row& row);

  Builder& builder_;
  Machine& machine_;
  const Gaps& gaps_;
  TableId wakeups_table_, preemptions_table_;
  PerTask<Pending> pending_;
  bool has_wakeups_ = false;
  std::vector<Row> from_waking_;  // held back until it is plain that no sched_wakeup will come
  RowPayload row_;
};

}  // namespace traceglass::ftrace
