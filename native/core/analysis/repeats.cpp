#include "analysis/repeats.hpp"

#include "util/hash.hpp"

namespace traceglass::analysis {
namespace {

constexpr size_t kLookahead = 4 * kMaxPeriod;

}  // namespace

void RepeatFinder::enter(Open& open, Open* parent, std::string_view) {
  open.part = range_.part_of(open, parent);
  if (open.part == Part::outside) return;
  open.index = marks_.size();
  open.first_run = open.next_run = runs_.size();
  open.shape = open.call.name;
  marks_.emplace_back();
}

void RepeatFinder::leave(Open& open, Open* parent) {
  if (open.part == Part::outside) return;
  decide(open, true);
  const Call& call = open.call;
  const size_t index = open.index;
  // Context is like no other call, and is always worth a row.
  const bool is_counted = open.part == Part::counted;
  const uint64_t shape = hash_pair(open.shape, is_counted ? 0 : index + 1);
  const int64_t time = is_counted ? range_.to(call) - range_.from(call) : least_time_;

  Sequence& siblings = parent ? *parent : outermost_;
  if (runs_.size() > siblings.next_run && runs_.back().shape == shape) {
    marks_[index].repeats = marks_[runs_.back().first_call].starts_run = true;
    runs_.back().time += time;
    return;
  }
  runs_.push_back({shape, index, time});
  if (runs_.size() - siblings.next_run > 2 * kLookahead) decide(siblings, false);
}

// The period whose whole iterations reach furthest from the first run, or 0.
size_t RepeatFinder::best_period(std::span<const Run> runs) const {
  size_t best = 0, best_reach = 0;
  for (size_t period = 2; period <= std::min(kMaxPeriod, runs.size() / 2); ++period) {
    size_t reach = period;
    while (reach < runs.size() && runs[reach].shape == runs[reach - period].shape) ++reach;
    if (reach < 2 * period) continue;
    // One that goes on past what is in sight cannot be beaten.
    if (reach == kLookahead) return period;
    reach -= reach % period;
    if (reach > best_reach) best = period, best_reach = reach;
  }
  return best;
}

void RepeatFinder::decide(Sequence& sequence, bool is_complete) {
  auto take_iteration = [&] {
    for (size_t i = 0; i < sequence.period; ++i) {
      const Run& run = runs_[sequence.next_run++];
      marks_[run.first_call].in_group = true;
      sequence.group_time += run.time;
    }
  };
  while (is_complete || runs_.size() - sequence.next_run > kLookahead) {
    const std::span<const Run> ahead(runs_.data() + sequence.next_run,
                                     std::min(kLookahead, runs_.size() - sequence.next_run));
    if (const size_t period = sequence.period) {
      if (ahead.size() >= period &&
          std::ranges::equal(ahead.first(period), std::span(ahead.data() - period, period), {},
                             &Run::shape, &Run::shape)) {
        take_iteration();
        continue;
      }
      marks_[sequence.group_call].is_short = sequence.group_time < least_time_;
    }
    sequence.period = best_period(ahead);
    if (ahead.empty()) break;
    Mark& mark = marks_[ahead[0].first_call];
    mark.period = sequence.period;
    sequence.shape = hash_pair(sequence.shape, sequence.period);
    for (const Run& run : ahead.first(std::max<size_t>(sequence.period, 1))) {
      sequence.shape = hash_pair(sequence.shape, run.shape);
    }
    if (sequence.period) {
      sequence.group_call = ahead[0].first_call, sequence.group_time = 0;
      take_iteration();
    } else {
      mark.is_short = ahead[0].time < least_time_;
      ++sequence.next_run;
    }
  }
  const size_t done = sequence.next_run - sequence.period;
  runs_.erase(runs_.begin() + sequence.first_run, runs_.begin() + done);
  sequence.next_run = sequence.first_run + sequence.period;
}

}  // namespace traceglass::analysis
