// The ftrace events of a Perfetto trace, which become a kernel trace like any other.
#pragma once

#include "formats/ftrace/reordering.hpp"
#include "formats/perfetto/clocks.hpp"

namespace traceglass::perfetto {

class KernelBundles {
 public:
  KernelBundles(Builder& builder, const GlobalClocks& clocks)
      : builder_(builder), clocks_(clocks) {}

  // One CPU's events, which follow those of its bundle before. Gives false if it is damaged.
  bool add_bundle(std::string_view bundle);
  void add_process_tree(std::string_view tree);
  void finish();

 private:
  struct Kernel {
    explicit Kernel(Builder& builder) : trace(builder), ordered(builder, trace) {}

    ftrace::KernelTrace trace;
    ftrace::Reordering ordered;
  };
  // The compact encoding leaves out who was running, since the switch before tells that.
  struct Cpu {
    int32_t pid = ftrace::kUnknown;
    int64_t priority = ftrace::kUnknown;
    std::optional<uint64_t> last_ts;
  };
  struct Entry {
    uint64_t ts;
    enum { whole, compact_switch, compact_waking } form;
    std::string_view event_or_comm;
    int64_t pid = 0, priority = 0, state_or_cpu = 0, flags = ftrace::kUnknown;
  };
  struct Thread {
    std::string name;
    int32_t tgid = ftrace::kUnknown;
  };

  bool list_compact(std::string_view compact);
  void add_compact(const Entry& entry, ftrace::KernelRecord record);
  void add_whole(std::string_view event, ftrace::KernelRecord record);
  const ftrace::Layout& known_layout(uint64_t number);
  const ftrace::Layout& read_generic(std::string_view event);
  void add(ftrace::KernelRecord& record);

  Builder& builder_;
  const GlobalClocks& clocks_;
  std::optional<Kernel> kernel_;  // so that a trace without bundles has no kernel tables
  ftrace::PerCpu<Cpu> cpus_;
  std::unordered_map<int64_t, Thread> threads_;
  std::unordered_map<int64_t, std::string> commands_;
  std::unordered_map<uint64_t, const ftrace::Layout*> known_;
  std::unordered_map<std::string, const ftrace::Layout*> generic_;
  int64_t boot_offset_ = 0;
  std::vector<Entry> entries_;
  std::vector<ftrace::Value> values_;
};

}  // namespace traceglass::perfetto
