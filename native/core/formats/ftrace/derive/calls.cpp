#include "formats/ftrace/derive/calls.hpp"

namespace traceglass::ftrace {
namespace {

// Text gives the time at which a call was logged, in whole microseconds, but its duration in
// nanoseconds. It is moved by up to this much, so that it follows the call before it.
constexpr int64_t kMaxNudge = 200'000;
constexpr size_t kMaxUnplaced = 16384;
// A record is logged within this time of the calltime or rettime in it, if they share a clock.
constexpr int64_t kSameClock = 200'000;

}  // namespace

void Calls::drop_from(Task& task, int64_t depth) {
  for (auto& frames = stacks_[task].frames; !frames.empty() && frames.back().depth >= depth;) {
    frames.pop_back();
    builder_.diagnostics.report(kUnpaired);
    place(task);
  }
}

// From the outermost and latest call on, each is moved just enough to fit in its parent.
void Calls::place(Task& task) {
  struct Parent {
    int64_t depth, start, end;
  };
  std::vector<Parent> parents;
  for (auto& calls = stacks_[task].unplaced; !calls.empty(); calls.pop_back()) {
    Unplaced call = calls.back();
    while (!parents.empty() && parents.back().depth >= call.depth) parents.pop_back();
    if (!parents.empty()) {
      Parent& parent = parents.back();
      call.start = std::max(call.start, wrapping_add(parent.start, call.earlier_siblings_room));
      parent.end = call.start = std::min(call.start, wrapping_sub(parent.end, call.room));
    }
    parents.push_back({call.depth, call.start, wrapping_add(call.start, call.room)});
    builder_.add(machine_.thread_track(task), {Kind::span, call.start, call.dur, call.site});
  }
}

void Calls::enter(const KernelRecord& record, Task& task) {
  const int64_t depth = record[kDepth].number;
  drop_from(task, depth);
  Stack& stack = stacks_[task];
  stack.frames.push_back({depth, site(record[kFunction].text), Moment::of(record), stack.last_end});
}

int64_t Calls::start_of(const KernelRecord& exit, const Frame* entry, Stack& stack, int64_t dur) {
  if (exit.has(kCallTime)) {
    // One skew for a whole tree of calls keeps them nested.
    if (!stack.skew) {
      const int64_t lag =
          wrapping_sub(entry ? entry->start.ts : exit.ts - dur, exit[kCallTime].number);
      stack.skew = lag >= 0 && lag < kSameClock ? 0 : lag;
    }
    return wrapping_add(exit[kCallTime].number, *stack.skew);
  }
  if (!entry) return exit.ts - dur;
  const int64_t logged = entry->start.ts, earliest = entry->previous_end;
  return earliest > logged && earliest <= logged + kMaxNudge ? earliest : logged;
}

void Calls::leave(const KernelRecord& record, Task& task) {
  Stack& stack = stacks_[task];
  const int64_t depth = record[kDepth].number;
  drop_from(task, wrapping_add(depth, 1));
  SiteId name = record[kFunction].text.empty() ? kNoSite : site(record[kFunction].text);
  std::optional<Frame> entry;
  if (!stack.frames.empty() && stack.frames.back().depth == depth) {
    entry = stack.frames.back();
    stack.frames.pop_back();
    const bool is_whole =
        gaps_.none_between(entry->start, record) ||
        (task.only_cpu != kUnknown && gaps_.none_on_cpu_between(entry->start, record));
    if (!is_whole || (name != kNoSite && name != entry->site)) entry.reset();
  }
  int64_t dur = record[kDuration].number;
  if (record.has(kCallTime))
    dur = wrapping_sub(record[kReturnTime].number, record[kCallTime].number);
  if (dur == kUnknown && entry) dur = std::max<int64_t>(record.ts - entry->start.ts, 0);
  if (dur < 0 || dur >= kTimeLimit) return builder_.diagnostics.report(kUnpaired);

  if (name == kNoSite) name = entry ? entry->site : site("(unknown function)");
  const int64_t start =
      std::clamp(start_of(record, entry ? &*entry : nullptr, stack, dur), -kTimeLimit, kTimeLimit);
  Frame* parent = stack.frames.empty() ? nullptr : &stack.frames.back();
  const int64_t room = std::max(dur, entry ? entry->children_room : 0);
  if (!entry) place(task);
  if (record.has(kCallTime)) {
    builder_.add(machine_.thread_track(task), {Kind::span, start, dur, name});
  } else {
    stack.unplaced.push_back({depth, start, dur, room, parent ? parent->children_room : 0, name});
    if (!parent || stack.unplaced.size() == kMaxUnplaced) place(task);
  }
  stack.last_end = wrapping_add(start, room);
  if (!parent) return stack.skew.reset();
  parent->first_child = std::min(parent->first_child, start);
  parent->children_room = wrapping_add(parent->children_room, room);
}

void Calls::finish() {
  for (Task& task : machine_.tasks()) {
    place(task);
    for (const Frame& frame : stacks_[task].frames) {
      if (!gaps_.none_since(frame.start)) {
        builder_.diagnostics.report(kCutByLoss);
        continue;
      }
      const int64_t start = std::min(frame.start.ts, frame.first_child);
      builder_.add(machine_.thread_track(task), {Kind::span, start, kUnfinished, frame.site});
    }
  }
}

}  // namespace traceglass::ftrace
