#include "formats/ftrace/derive/calls.hpp"

namespace traceglass::ftrace {
namespace {

// Text has times in whole microseconds but durations in nanoseconds. A call is moved by up to this
// much, so that it follows the one before and covers its children.
constexpr int64_t kRounding = 2000;
// A record is logged within this time of the calltime or rettime in it, if they share a clock.
constexpr int64_t kSameClock = 200'000;

}  // namespace

void Calls::drop_from(Stack& stack, int64_t depth) {
  for (; !stack.frames.empty() && stack.frames.back().depth >= depth; stack.frames.pop_back()) {
    builder_.diagnostics.report(kUnpaired);
  }
}

void Calls::enter(const KernelRecord& record, Task& task) {
  Stack& stack = stacks_[task];
  drop_from(stack, record[kDepth].number);
  Moment start = Moment::of(record);
  const int64_t earliest =
      std::max(stack.last_end, stack.frames.empty() ? INT64_MIN : stack.frames.back().start.ts);
  if (earliest > start.ts && earliest <= start.ts + kRounding) start.ts = earliest;
  stack.frames.push_back({record[kDepth].number, site(record[kFunction].text), start});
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
  if (entry->first_child == INT64_MAX) return entry->start.ts;
  return std::min(std::max(entry->start.ts, stack.last_end - dur), entry->first_child);
}

void Calls::leave(const KernelRecord& record, Task& task) {
  Stack& stack = stacks_[task];
  const int64_t depth = record[kDepth].number;
  drop_from(stack, wrapping_add(depth, 1));
  SiteId name = record[kFunction].text.empty() ? kNoSite : site(record[kFunction].text);
  std::optional<Frame> entry;
  if (!stack.frames.empty() && stack.frames.back().depth == depth) {
    entry = stack.frames.back();
    stack.frames.pop_back();
    const Moment logged{std::min(entry->start.ts, record.ts), entry->start.buffer};
    const bool is_whole = gaps_.none_between(logged, record) ||
                          (task.only_cpu != kUnknown && gaps_.none_on_cpu_between(logged, record));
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
  builder_.add(machine_.thread_track(task), {Kind::span, start, dur, name});
  stack.last_end = start + dur;
  if (stack.frames.empty()) return stack.skew.reset();
  stack.frames.back().first_child = std::min(stack.frames.back().first_child, start);
}

void Calls::finish() {
  for (Task& task : machine_.tasks()) {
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
