// Where events were lost. A gap runs from a CPU's last event before the loss to its first after.
#pragma once

#include "formats/ftrace/record.hpp"
#include "ingest/diagnostics.hpp"

namespace traceglass::ftrace {

inline constexpr Problem kCutByLoss{
    "interval_across_loss", Severity::info,
    "Events were lost between the start and the end of something, so it has no duration"};

inline constexpr Problem kUnpaired{
    "unpaired_kernel_event", Severity::info,
    "An interrupt, call or mark lacks its start or its end, as is usual at the edges of a trace"};

// When something started, and in which buffer that was seen.
struct Moment {
  int64_t ts = 0;
  BufferId buffer = 0;

  static Moment of(const KernelRecord& record) { return {record.ts, record.layout->buffer}; }
};

// It is told of gaps in time order, among the records.
class Gaps {
 public:
  void open(BufferId buffer, int32_t cpu) {
    if (buffer >= buffers_.size()) buffers_.resize(buffer + 1);
    Buffer& losing = buffers_[buffer];
    if (static_cast<size_t>(cpu) >= losing.cpus.size()) losing.cpus.resize(cpu + 1);
    ++losing.all.open;
    ++losing.cpus[cpu].open;
  }
  void close(BufferId buffer, int32_t cpu, int64_t ts) {
    for (State* state : {&buffers_[buffer].all, &buffers_[buffer].cpus[cpu]}) {
      --state->open;
      state->last_end = std::max(state->last_end, ts);
    }
  }

  // Whether all is known from `start` up to the record `end`: on every CPU, or on that of `end`.
  bool none_between(Moment start, const KernelRecord& end) const {
    return start.ts <= end.ts && none_since(start) && none_since({start.ts, end.layout->buffer});
  }
  bool none_on_cpu_between(Moment start, const KernelRecord& end) const {
    return start.ts <= end.ts && none_since(start, end.cpu) &&
           none_since({start.ts, end.layout->buffer}, end.cpu);
  }
  bool none_since(Moment start) const {
    return start.buffer >= buffers_.size() || buffers_[start.buffer].all.is_whole_from(start.ts);
  }

 private:
  struct State {
    int32_t open = 0;
    int64_t last_end = INT64_MIN;

    bool is_whole_from(int64_t ts) const { return open == 0 && last_end <= ts; }
  };
  struct Buffer {
    State all;
    std::vector<State> cpus;
  };

  bool none_since(Moment start, int32_t cpu) const {
    if (start.buffer >= buffers_.size()) return true;
    const auto& cpus = buffers_[start.buffer].cpus;
    return static_cast<size_t>(cpu) >= cpus.size() || cpus[cpu].is_whole_from(start.ts);
  }

  std::vector<Buffer> buffers_;
};

}  // namespace traceglass::ftrace
