// function_graph's calls as spans. The kernel measures each call itself and logs that with the
// exit, so a call needs no entry, and its length is not the distance between its two records.
#pragma once

#include "formats/ftrace/derive/gaps.hpp"
#include "formats/ftrace/derive/machine.hpp"

namespace traceglass::ftrace {

class Calls {
 public:
  // An entry has the first two. An exit has its two times, or in text only the duration.
  enum Operand { kFunction, kDepth, kCallTime, kReturnTime, kDuration };

  Calls(Builder& builder, Machine& machine, const Gaps& gaps)
      : builder_(builder), machine_(machine), gaps_(gaps) {}

  void enter(const KernelRecord& record, Task& task);
  void leave(const KernelRecord& record, Task& task);
  void finish();

 private:
  struct Frame {
    int64_t depth;
    SiteId site;
    Moment start;
    int64_t previous_end;
    int64_t first_child = INT64_MAX, children_room = 0;
  };
  // A call from text, whose length is exact but whose start is not.
  struct Unplaced {
    int64_t depth, start, dur;
    // An interrupt may be logged inside a call but lie outside its measured time. Its children then
    // take more room than it does.
    int64_t room, earlier_siblings_room;
    SiteId site;
  };
  struct Stack {
    std::vector<Frame> frames;
    std::vector<Unplaced> unplaced;  // children before their parent
    int64_t last_end = INT64_MIN;    // of any call
    std::optional<int64_t> skew;     // from the clock of calltime to that of the buffer
  };

  void drop_from(Task& task, int64_t depth);
  void place(Task& task);
  int64_t start_of(const KernelRecord& exit, const Frame* entry, Stack& stack, int64_t dur);
  SiteId site(std::string_view name) { return builder_.sites.intern({name, "function"}); }

  Builder& builder_;
  Machine& machine_;
  const Gaps& gaps_;
  PerTask<Stack> stacks_;
};

}  // namespace traceglass::ftrace
