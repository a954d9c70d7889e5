// What all readers of kernel traces share: it stores each record, and derives the tracks.
#pragma once

#include "formats/ftrace/derive/calls.hpp"
#include "formats/ftrace/derive/hardware.hpp"
#include "formats/ftrace/derive/marks.hpp"
#include "formats/ftrace/derive/runs.hpp"
#include "formats/ftrace/derive/task_states.hpp"
#include "formats/ftrace/derive/waits.hpp"
#include "formats/ftrace/event_table.hpp"

namespace traceglass::ftrace {

inline constexpr size_t kMaxFields = 128;
inline constexpr size_t kMaxLayouts = 16384;
inline constexpr size_t kMaxBuffers = 256;

inline constexpr Problem kTicks{
    "clock_counts_ticks", Severity::warning,
    "The trace's clock does not count time; one tick is shown as one nanosecond"};

// Records and the ends of gaps must come in time order; see Reordering for those that do not.
class KernelTrace {
 public:
  explicit KernelTrace(Builder& builder);

  BufferId buffer(std::string_view name);
  const Layout& declare(Layout layout);
  const Layout& layout(uint32_t index) const { return layouts_[index]; }
  size_t layout_count() const { return layouts_.size(); }
  Machine& machine() { return machine_; }

  void add(const KernelRecord& record);
  // Straight after the last record before the loss, or at first if there is none.
  void open_gap(BufferId buffer, int32_t cpu);
  // Straight before the first record after it. `count` may be kUnknown.
  void close_gap(BufferId buffer, int32_t cpu, int64_t ts, int64_t count);
  int64_t last_ts() const { return last_ts_.value_or(0); }
  void finish();

 private:
  bool is_repeat(const KernelRecord& record);
  void derive(const KernelRecord& record, Task& task);
  void switch_tasks(const KernelRecord& record);
  Task& named_task(const KernelRecord& record, size_t pid, size_t comm);

  Builder& builder_;
  EventTable events_;
  Gaps gaps_;
  Machine machine_;
  Runs runs_;
  Waits waits_;
  Hardware hardware_;
  Marks marks_;
  Calls calls_;
  TaskStates states_;

  Interner buffers_, event_names_;
  std::deque<Layout> layouts_;
  std::unordered_map<uint64_t, BufferId> first_buffers_;  // by event name and CPU
  std::map<std::pair<BufferId, int32_t>, std::optional<int64_t>> gap_starts_;
  std::optional<int64_t> first_ts_, last_ts_;
};

}  // namespace traceglass::ftrace
