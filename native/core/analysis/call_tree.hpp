// Sums calls, or stack samples, by their path of names. Every view of the tree, and the parallel
// regions, come from this one pass.
#pragma once

#include <stdexcept>
#include <unordered_map>

#include "analysis/child_index.hpp"
#include "analysis/durations.hpp"
#include "analysis/regions.hpp"
#include "analysis/span_figures.hpp"

namespace traceglass::analysis {

constexpr NodeId kRoot = 0;
constexpr size_t kMaxPaths = 4'000'000;

struct TooManyPaths : std::runtime_error {
  TooManyPaths() : runtime_error("more than 4,000,000 different call paths") {}
};

// From the first start to the last end of a set of calls.
struct Extent {
  int64_t start = INT64_MAX, end = INT64_MIN;

  void add(Extent other) { start = std::min(start, other.start), end = std::max(end, other.end); }
};

// A parent always comes before its children.
struct alignas(64) Node {
  // What each call changes is in the first cache line, which ends before the ids in `calls`.
  Extent extent = {};
  uint32_t last_track = kNone;
  NodeId parent = kNone;
  Figures calls = {};
  NameId name = kNone;
  bool is_thread = false, has_regions = false;
  int64_t context = 0;  // the counted time inside calls that do not count themselves
  int64_t unfinished = 0;
  int64_t thread_time = 0;  // that of all the threads on which it ran
  int64_t site = -1;

  int64_t total() const { return calls.sum + context; }
};

// A figure that only some traces have, by node.
struct Tally {
  std::vector<int64_t> values;

  void add(NodeId node, int64_t value) {
    if (node >= values.size()) values.resize(node + 1);
    values[node] += value;
  }
  void join(const Tally& other, const std::vector<NodeId>& nodes) {
    for (size_t node = 0; node < other.values.size(); ++node) add(nodes[node], other.values[node]);
  }
  int64_t operator[](NodeId node) const { return node < values.size() ? values[node] : 0; }
};

struct TagTallies {
  Tally total, self;
};

class CallTree {
 public:
  // Several trees may each be fed a share of the tracks, and have that share of the limits.
  CallTree(Range range, bool per_thread, std::string scratch_directory, unsigned threads,
           unsigned shares);

  // With parents on other threads, their paths must be known first. So the spans are fed again for
  // as long as end_pass() returns true.
  void set_far_parents(std::span<const int64_t> children, std::span<const int64_t> parents);
  void add_switches(const Source& source, std::span<const int32_t> track,
                    std::span<const int64_t> ts, std::span<const int64_t> dur);
  void feed(const Source& source, const SpanRows& rows);
  bool end_pass();
  // Adds the tree of later tracks, as if they had been fed here. Both have ended their one pass.
  // False if there are too many tags for that; neither tree is then of use.
  bool join(CallTree& later);
  // The times that the next pass must read: a region's bodies count wherever they lie.
  std::pair<int64_t, int64_t> reach() const { return reach_; }

  void set_stacks(std::span<const int32_t> parents, std::span<const int32_t> sites);
  void feed_samples(const Source& source, std::span<const int32_t> track,
                    std::span<const int64_t> ts, std::span<const int32_t> stack);
  void end_samples();

  Columns parallel_regions() const;
  // More than the time in spans where calls of one caller overlap.
  int64_t all_self() const;

  std::vector<Node> nodes{1};
  Durations durations;
  std::vector<int64_t> thread_time_by_name;
  Tally off_cpu, on_cpu, skipped;
  std::vector<TagTallies> tags;
  std::vector<std::string> tag_names() const { return figure_reader_.tag_names(); }
  bool has_durations = true;

 private:
  struct State : Timed {
    NodeId node = kNone;  // none if it is outside, or its path is not known yet
    RegionId region = kNone, own_region = kNone;  // the innermost that it is in; the one it opens
    uint16_t tags = 0;                            // its own and its callers'
  };
  friend SpanWalk<State>;
  using Open = SpanWalk<State>::Open;

  void begin_track(const Source& source, int32_t track);
  void enter(Open& open, Open* parent, std::string_view args);
  void leave(Open& open, Open* parent);
  void end_track();

  NodeId child_of(NodeId parent, NameId name, int64_t site);
  NodeId join_regions(Open& open, const Open* parent, NodeId caller);
  void add_serial_call(const Open& open);
  void add_self_to_tags(const Open& open, int64_t self);
  void add_figures(Open& open, std::string_view args);
  void add_tagged(const Open& open, uint32_t tag, int64_t time);
  void touch(NodeId node);
  void sum_tags();
  NodeId node_of_stack(const Source& source, int32_t stack);

  Range range_;
  bool per_thread_;
  size_t max_paths_;
  SpanWalk<State> walk_;
  ChildIndex children_;

  uint32_t track_ = 0;  // counts the tracks as they come
  int64_t id_base_ = 0, track_time_ = 0;
  NodeId track_root_ = kRoot;
  std::vector<NodeId> touched_;
  std::vector<uint32_t> last_track_by_name_;

  Regions regions_;
  std::unordered_map<NodeId, SerialCalls> serial_calls_;
  int locating_pass_ = 0;  // 0 once calls are being counted
  std::pair<int64_t, int64_t> reach_;
  std::vector<std::vector<int64_t>> tagged_by_region_;  // by tag

  SpanFigureReader figure_reader_;
  std::unordered_map<int64_t, Absences> absences_by_track_;
  std::vector<int64_t> sources_with_switches_;
  const Absences* absences_ = nullptr;

  std::vector<int32_t> stack_parents_, stack_sites_;
  std::vector<NodeId> stack_nodes_;
  int64_t sampled_track_ = -1;
};

}  // namespace traceglass::analysis
