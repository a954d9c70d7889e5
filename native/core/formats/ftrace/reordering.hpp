// Puts records in time order for a KernelTrace, in bounded memory. It serves inputs that tell of a
// loss only once it is over, or that do not keep their CPUs in step.
#pragma once

#include "formats/ftrace/kernel_trace.hpp"

namespace traceglass::ftrace {

class Reordering {
 public:
  Reordering(Builder& builder, KernelTrace& trace) : trace_(trace), sorter_(builder.resources) {}

  void add(const KernelRecord& record);
  // Events were lost before the next record of this CPU. `count` may be kUnknown.
  void lose(BufferId buffer, int32_t cpu, int64_t count);
  bool has_records() const { return has_records_; }
  // Hands everything on, with `shift` added to each time, and finishes the trace.
  void finish(int64_t shift = 0);

 private:
  enum What : int64_t { kRecord, kGapStart, kGapEnd };
  struct Head {
    uint32_t layout;
    int32_t cpu, pid, tgid, flags;
  };
  struct Gap {
    BufferId buffer;
    int32_t cpu;
    int64_t count;
  };
  struct Cpu {
    int64_t last_ts = INT64_MIN;
    std::optional<int64_t> lost;
  };

  Cpu& cpu_of(BufferId buffer, int32_t cpu);
  void add_gap(What edge, int64_t ts, const Gap& gap);
  void replay(const Event& event, int64_t ts);

  KernelTrace& trace_;
  Sorter sorter_;
  std::vector<PerCpu<Cpu>> buffers_;
  bool has_records_ = false;
  Bytes bytes_;
  std::vector<Value> values_;
};

}  // namespace traceglass::ftrace
