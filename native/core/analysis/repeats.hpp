// The first pass of loop folding: which calls repeat the ones before them.
//
// A call's shape is a hash of its name and of its children's folded shapes, without their repeat
// counts. Neighbours of one shape make a run, and a sequence of runs that repeats makes a group.
#pragma once

#include "analysis/span_walk.hpp"

namespace traceglass::analysis {

constexpr size_t kMaxPeriod = 32;

struct Mark {
  uint16_t repeats : 1;     // the call before it; then the other fields are unset
  uint16_t starts_run : 1;  // of more than one call
  uint16_t is_short : 1;    // its run or group takes less than the least time worth a row
  uint16_t in_group : 1;
  uint16_t period : 6;  // the number of runs in an iteration, on the first call of a group
};

class RepeatFinder {
 public:
  RepeatFinder(Range range, int64_t least_time) : range_(range), least_time_(least_time) {}

  void feed(const Source& source, const SpanRows& rows) { walk_.feed(source, rows, *this); }
  // A mark for each call that is not outside the range, in the order in which they were fed.
  std::vector<Mark> finish() { return walk_.close(*this), std::move(marks_); }

 private:
  struct Run {
    uint64_t shape;
    size_t first_call;
    int64_t time;
  };
  // The children of one call. Its runs are the last of `runs_`.
  struct Sequence {
    size_t index = 0, first_run = 0;
    size_t next_run = 0;  // the first undecided; a group's last iteration lies just before it
    size_t period = 0, group_call = 0;
    int64_t group_time = 0;
    uint64_t shape = 0;
    Part part = Part::outside;
  };
  using Walk = SpanWalk<Sequence>;
  using Open = Walk::Open;
  friend Walk;

  void begin_track(const Source&, int32_t) { outermost_ = {}; }
  void enter(Open& open, Open* parent, std::string_view args);
  void leave(Open& open, Open* parent);
  void end_track() { decide(outermost_, true); }

  void decide(Sequence& sequence, bool is_complete);
  size_t best_period(std::span<const Run> runs) const;

  Range range_;
  int64_t least_time_;
  Walk walk_;
  Sequence outermost_;
  std::vector<Run> runs_;
  std::vector<Mark> marks_;
};

}  // namespace traceglass::analysis
