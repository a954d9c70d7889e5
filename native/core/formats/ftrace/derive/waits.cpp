#include "formats/ftrace/derive/waits.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Problem kFromWaking{
    "latency_from_waking", Severity::info,
    "The trace has no sched_wakeup, so wake-up latency is measured from sched_waking"};

constexpr size_t kHeldRows = 4096;

}  // namespace

Waits::Waits(Builder& builder, Machine& machine, const Gaps& gaps)
    : builder_(builder), machine_(machine), gaps_(gaps) {
  using enum Type;
  wakeups_table_ = builder.declare_table("wakeups", {{"pid", int32},
                                                     {"comm", int32},
                                                     {"waker_pid", int32},
                                                     {"prio", int32},
                                                     {"cpu", int32},
                                                     {"latency", int64},
                                                     {"waking_latency", int64}});
  preemptions_table_ = builder.declare_table(
      "preemptions",
      {{"dur", int64}, {"pid", int32}, {"comm", int32}, {"cpu", int32}, {"by_pid", int32}});
}

void Waits::waking(const KernelRecord& record, Task& task, int32_t priority, int32_t target_cpu) {
  Pending& pending = pending_[task];
  if (!has_wakeups_ && pending.waking) settle(task, nullptr);
  pending.waking = {Moment::of(record), record.layout->site, record.pid, priority, target_cpu};
  pending.waker = record.pid;
}

void Waits::wakeup(const KernelRecord& record, Task& task, int32_t priority, int32_t target_cpu) {
  if (!has_wakeups_ && record.layout->name == "sched_wakeup") {
    has_wakeups_ = true;
    from_waking_.clear();
  }
  Pending& pending = pending_[task];
  if (pending.wakeup) add({&task, *pending.wakeup, task.comm, kUnknown, kUnknown});
  const int32_t waker = std::exchange(pending.waker, kUnknown);
  pending.wakeup = {Moment::of(record), record.layout->site, waker == kUnknown ? record.pid : waker,
                    priority, target_cpu};
}

void Waits::switch_out(const KernelRecord& record, Task& task, bool is_runnable,
                       const Task& successor) {
  settle(task, nullptr);
  auto& preemption = pending_[task].preemption;
  preemption.reset();
  if (is_runnable) preemption = {Moment::of(record), record.cpu, successor.pid};
}

void Waits::switch_in(const KernelRecord& record, Task& task) {
  settle(task, &record);
  pending_[task].waker = kUnknown;
  const auto preemption = std::exchange(pending_[task].preemption, std::nullopt);
  if (!preemption) return;
  const int64_t dur = time_since(preemption->at, record);
  if (dur == kUnknown) return builder_.diagnostics.report(kCutByLoss);
  row_.clear().int64(dur).int32(task.pid).int32(static_cast<int32_t>(task.comm));
  row_.int32(preemption->cpu).int32(preemption->by);
  builder_.add(task.track, row_.event(preemptions_table_, preemption->at.ts));
}

int64_t Waits::time_since(Moment start, const KernelRecord& end) const {
  return gaps_.none_between(start, end) ? end.ts - start.ts : kUnknown;
}

void Waits::settle(const Task& task, const KernelRecord* switch_in) {
  Pending& pending = pending_[task];
  if (!pending.waking && !pending.wakeup) return;
  const auto waking = std::exchange(pending.waking, std::nullopt);
  const auto wakeup = std::exchange(pending.wakeup, std::nullopt);
  if (!wakeup && has_wakeups_) return;
  Row row{&task, wakeup ? *wakeup : *waking, task.comm, kUnknown, kUnknown};
  if (switch_in) {
    row.wake.cpu = switch_in->cpu;
    row.latency = time_since(row.wake.at, *switch_in);
    if (waking) row.waking_latency = time_since(waking->at, *switch_in);
    if (row.latency == kUnknown) builder_.diagnostics.report(kCutByLoss);
  }
  wakeup || from_waking_.size() == kHeldRows ? add(row) : from_waking_.push_back(row);
}

void Waits::add(const Row& row) {
  row_.clear().int32(row.task->pid).int32(static_cast<int32_t>(row.comm)).int32(row.wake.waker);
  row_.int32(row.wake.priority).int32(row.wake.cpu).int64(row.latency).int64(row.waking_latency);
  builder_.add(row.task->track, row_.event(wakeups_table_, row.wake.at.ts, row.wake.event));
}

void Waits::finish() {
  for (const Task& task : machine_.tasks()) settle(task, nullptr);
  for (const Row& row : from_waking_) add(row);
  builder_.diagnostics.report(kFromWaking, {}, !from_waking_.empty());
}

}  // namespace traceglass::ftrace
