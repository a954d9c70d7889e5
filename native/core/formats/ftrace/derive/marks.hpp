// What programs write to trace_marker. Android's conventions become spans and counters, and all
// else becomes an instant.
#pragma once

#include "formats/ftrace/derive/gaps.hpp"
#include "formats/ftrace/derive/machine.hpp"

namespace traceglass::ftrace {

class Marks {
 public:
  Marks(Builder& builder, Machine& machine, const Gaps& gaps)
      : builder_(builder), machine_(machine), gaps_(gaps) {}

  void add(const KernelRecord& record, Task& writer, std::string_view text);
  void finish();

 private:
  struct Open {
    SiteId site;
    Moment start;
    int32_t cpu;
    int64_t switches;
  };
  struct OpenAsync {
    SiteId site;
    Moment start;
    TrackId process;
  };

  bool add_structured(const KernelRecord& record, Task& writer, std::string_view text);
  void end(const KernelRecord& record, Task& writer);
  void begin_async(uint64_t key, const OpenAsync& operation);
  void end_async(const KernelRecord& record, uint64_t key);
  // With a null `end`, it never ended.
  void add_async(uint64_t key, const OpenAsync& operation, const KernelRecord* end);
  void add_cut(Task& writer, const Open& open);
  SiteId site(std::string_view name) { return builder_.sites.intern({name, "mark"}); }

  Builder& builder_;
  Machine& machine_;
  const Gaps& gaps_;
  PerTask<std::vector<Open>> open_;
  std::map<uint64_t, OpenAsync> open_async_;
};

}  // namespace traceglass::ftrace
