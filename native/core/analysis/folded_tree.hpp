// The second pass of loop folding: each thread's calls in order, with all the iterations of a loop
// summed into one set of rows. Equal shapes fold alike, so a call's place among its folded
// siblings names its row.
#pragma once

#include <array>
#include <optional>

#include "analysis/child_index.hpp"
#include "analysis/durations.hpp"
#include "analysis/repeats.hpp"

namespace traceglass::analysis {

class FoldedTree {
 public:
  // Outside loops, what takes less than `least_time` is summed with its short neighbours.
  // So is all that comes after `max_rows` rows.
  FoldedTree(Range range, int64_t least_time, size_t max_rows, std::string scratch_directory,
             unsigned threads);

  // The spans are fed again for as long as end_pass() returns true.
  void feed(const Source& source, const SpanRows& rows);
  bool end_pass();
  std::pair<int64_t, int64_t> reach() const { return {range_.start, range_.end}; }

  bool overflowed() const { return overflowed_; }

  // The rows, parents first and siblings in order of time; and the slowest outliers of each.
  std::pair<Columns, Columns> columns() const;

 private:
  enum class Kind { thread, call, group, others };
  static constexpr size_t kListedOutliers = 5;

  struct Iteration {
    int64_t dur = -1, id = 0, ts = 0, number = 0;
  };
  struct Row {
    NodeId parent;
    Kind kind;
    NameId name;
    int64_t track, ts;
    int64_t end = INT64_MIN;
    bool is_in_loop = false;
    Figures iterations = {};
    int64_t context = 0, unfinished = 0;
    int64_t min_repeats = INT64_MAX, max_repeats = 0;
    std::array<Iteration, kListedOutliers> slowest = {};
  };
  // A run or a group that is going on.
  struct Loop {
    NodeId row = kNone;
    int64_t repeats = 0;
  };
  struct State : Timed {
    NodeId row = kNone;  // none if it has no rows below it
    // Of its children:
    uint32_t place = 0, period = 0, place_in_group = 0;
    Loop run, group;
    Iteration iteration;
  };
  using Open = SpanWalk<State>::Open;

  friend SpanWalk<State>;  // which calls these four
  void begin_track(const Source& source, int32_t track);
  void enter(Open& open, Open* parent, std::string_view args);
  void leave(Open& open, Open* parent);
  void end_track();

  State& caller_of(Open* parent) { return parent ? *parent : thread_; }
  void start_run(State& caller, const Call& call, Mark mark);
  NodeId row_at(NodeId parent, uint32_t place, Kind kind, const Call& call);
  void add_iteration(NodeId row, const Iteration& iteration, int64_t self);
  void end_loop(Loop& loop);
  void end_group_iteration(State& caller);
  void end_children(State& caller);

  Range range_;
  size_t max_rows_;
  bool overflowed_ = false;
  std::optional<RepeatFinder> finder_;
  std::vector<Mark> marks_;
  size_t next_mark_ = 0;
  SpanWalk<State> walk_;
  State thread_;
  std::vector<Row> rows_;
  ChildIndex index_;
  Durations durations_;
};

}  // namespace traceglass::analysis
