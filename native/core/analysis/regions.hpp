#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "analysis/span_walk.hpp"

namespace traceglass::analysis {

using RegionId = uint32_t;

// A call with children on other threads. All its children, on any thread, are its bodies.
struct Region {
  int64_t ts = 0, end = 0;
  int64_t work = 0;                   // the sum of its bodies
  int64_t busiest = 0, on_track = 0;  // the most work of one thread, and that of the current one
  NodeId node = kNone;
  RegionId outer = kNone;
  uint32_t track = kNone, workers = 0;
  uint16_t tags = 0;  // those that it lies in
  Part part = Part::outside;
  bool is_joined = true;  // every body lies within it

  void add_body(const Call& body, uint32_t body_track) {
    is_joined &= !body.is_unfinished && body.ts >= ts && body.end <= end;
    if (body.is_unfinished) return;
    if (std::exchange(track, body_track) != body_track) ++workers, on_track = 0;
    work += body.end - body.ts;
    busiest = std::max(busiest, on_track += body.end - body.ts);
  }

  // Time summed over its bodies, as wall time.
  int64_t scaled(int64_t time) const {
    if (!is_joined || part != Part::counted || work <= std::max<int64_t>(end - ts, 0)) return time;
    return static_cast<int64_t>(__int128_t{time} * (end - ts) / work);
  }
};

// The calls, at the path of a region, whose bodies all stayed on their thread.
struct SerialCalls {
  int64_t count = 0, wall = 0, work = 0;
  Call longest = {};

  void add(const Call& call) {
    if (!count++ || call.end - call.ts > longest.end - longest.ts) longest = call;
    wall += call.end - call.ts, work += call.child_dur;
  }
};

// Finds ids in a sorted list, at no cost when they are asked for in order.
class IdCursor {
 public:
  explicit IdCursor(std::vector<int64_t> ids = {}) : ids_(std::move(ids)) {}

  uint32_t find(int64_t id) {
    if (at_ < ids_.size() && ids_[at_] < id) ++at_;
    if ((at_ < ids_.size() && ids_[at_] < id) || (at_ > 0 && ids_[at_ - 1] >= id)) {
      at_ = std::ranges::lower_bound(ids_, id) - ids_.begin();
    }
    return at_ < ids_.size() && ids_[at_] == id ? at_ : kNone;
  }
  int64_t operator[](size_t index) const { return ids_[index]; }

 private:
  std::vector<int64_t> ids_;
  size_t at_ = 0;
};

// The table `parents`.
class Regions {
 public:
  Regions() = default;
  // `children` must be sorted.
  Regions(std::span<const int64_t> children, std::span<const int64_t> parents)
      : children_({children.begin(), children.end()}) {
    std::vector<int64_t> ids(parents.begin(), parents.end());
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    ids.shrink_to_fit();
    all.resize(ids.size());
    ids_ = IdCursor(std::move(ids));
    region_of_child_.reserve(parents.size());
    for (int64_t parent : parents) region_of_child_.push_back(ids_.find(parent));
  }

  RegionId opened_by(int64_t id) { return ids_.find(id); }
  RegionId far_parent_of(int64_t id) {
    uint32_t child = children_.find(id);
    return child == kNone ? kNone : region_of_child_[child];
  }
  int64_t span_id(RegionId region) const { return ids_[region]; }

  std::vector<Region> all;

 private:
  IdCursor children_, ids_;
  std::vector<RegionId> region_of_child_;
};

}  // namespace traceglass::analysis
