// Turns the stored rows of spans back into calls that are entered and left.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "util/errors.hpp"

namespace traceglass::analysis {

using NameId = uint32_t;
using NodeId = uint32_t;
constexpr uint32_t kNone = UINT32_MAX;

template <class T>
T checked(const std::vector<T>& values, int64_t index) {
  if (static_cast<uint64_t>(index) >= values.size()) throw InputError("an id is out of range");
  return values[index];
}

// On an async track the spans of several operations interleave.
enum class TrackUse : uint8_t { skipped, nested, interleaved };

// How the rows of one source map to the timeline.
struct Source {
  int64_t id_base = 0, track_base = 0;
  int64_t tick_numerator = 1, tick_denominator = 1, offset = 0;
  std::vector<NameId> site_names, track_names;
  std::vector<TrackUse> tracks;

  int64_t length(int64_t ticks) const {
    if (tick_numerator == tick_denominator) [[likely]]
      return ticks;
    __int128_t wide = static_cast<__int128_t>(ticks) * tick_numerator;
    return static_cast<int64_t>((wide - (wide < 0 ? tick_denominator - 1 : 0)) / tick_denominator);
  }
  int64_t time(int64_t ticks) const { return length(ticks) + offset; }
};

// Columns of the table `spans`, by track and then id. All but `args` have the same length.
// `child_dur` may be empty if every row of a nested track is given; it is then summed here.
struct SpanRows {
  std::span<const int64_t> id, ts, dur, child_dur, parent_distance;
  std::span<const int32_t> track, site;
  std::span<const uint8_t> unfinished;
  std::span<const int32_t> args_offsets;  // empty if the arguments were not read
  std::string_view args;

  std::string_view args_of(size_t row) const {
    if (args_offsets.empty()) return {};
    return args.substr(args_offsets[row], args_offsets[row + 1] - args_offsets[row]);
  }
};

struct Call {
  int64_t id, parent_id;  // equal for an outermost call
  int64_t ts, end;        // an unfinished call reaches as far as its parent
  int64_t child_dur;
  int32_t site;
  NameId name;
  bool is_unfinished;
};

// What becomes of a call that crosses an edge of the range.
enum class Fit { touching, inside, clipped };

// Context has no time of its own, but holds calls that count.
enum class Part : uint8_t { outside, context, counted };

struct Range {
  int64_t start = INT64_MIN, end = INT64_MAX;
  Fit fit = Fit::touching;

  bool cuts(const Call& call) const { return call.ts < start || call.end > end; }
  bool touches(const Call& call) const {
    return call.ts < end && (call.ts >= start || call.end > start);
  }
  bool selects(const Call& call) const {
    return touches(call) && (fit != Fit::inside || call.ts >= start) &&
           (fit != Fit::inside || call.end <= end || call.is_unfinished);
  }
  Part part_of(const Call& call) const {
    if (call.ts >= end || call.end < start) return Part::outside;
    return !call.is_unfinished && selects(call) ? Part::counted : Part::context;
  }
  template <class Open>
  Part part_of(const Open& open, const Open* parent) const {
    return parent && parent->part == Part::outside ? Part::outside : part_of(open.call);
  }
  int64_t from(const Call& call) const {
    return fit == Fit::clipped ? std::max(call.ts, start) : call.ts;
  }
  int64_t to(const Call& call) const {
    return fit == Fit::clipped ? std::min(call.end, end) : call.end;
  }
};

// A call's self time. That of a clipped one is not stored, so its children are noted as they end.
class SelfTime {
 public:
  void note_child(const Range& range, const Call& child) {
    int64_t from = std::max(range.from(child), until_), to = range.to(child);
    if (to > from) covered_ += to - from, until_ = to;
  }
  int64_t of(const Range& range, const Call& call) const {
    bool is_clipped = range.fit == Fit::clipped && range.cuts(call);
    return std::max<int64_t>(
        range.to(call) - range.from(call) - (is_clipped ? covered_ : call.child_dur), 0);
  }

 private:
  int64_t covered_ = 0, until_ = INT64_MIN;
};

// What a walk that sums times keeps of each open call.
struct Timed {
  int64_t inner = 0;  // the counted time of its children
  SelfTime self;
  Part part = Part::outside;
};

// Calls visitor.begin_track(source, track), .enter(open, parent, args), .leave(open, parent) and
// .end_track(). `parent` is null for an outermost call. The depth costs memory, never stack.
template <class State>
class SpanWalk {
 public:
  struct Open : State {
    // Unlike an aggregate, this is not zeroed first, which would take a sixth of the walk.
    explicit Open(const Call& entered) : call(entered) {}
    Call call;
    int64_t covered_until = INT64_MIN;
  };

  template <class Visitor>
  void feed(const Source& source, const SpanRows& rows, Visitor& visitor) {
    for (size_t i = 0; i < rows.id.size(); ++i) {
      if (rows.track[i] + source.track_base != track_) [[unlikely]] {
        close(visitor);
        use_ = checked(source.tracks, rows.track[i]);
        track_ = rows.track[i] + source.track_base;
        sums_children_ = rows.child_dur.empty();
        if (use_ != TrackUse::skipped) visitor.begin_track(source, rows.track[i]);
      }
      if (use_ == TrackUse::skipped) continue;
      const int64_t id = rows.id[i] + source.id_base, parent_id = id - rows.parent_distance[i];
      const int64_t ts = source.time(rows.ts[i]);
      if (use_ == TrackUse::nested) {
        while (!open_.empty() && !holds(open_.back().call, id, parent_id, ts)) pop(visitor);
      } else if (open_.size() >= sweep_at_) {
        sweep(ts, visitor);
      }
      Open& open = open_.emplace_back(Call{
          id, parent_id, ts, rows.dur[i] < 0 ? INT64_MAX : source.time(rows.ts[i] + rows.dur[i]),
          rows.child_dur.empty() ? 0 : source.length(rows.child_dur[i]), rows.site[i],
          checked(source.site_names, rows.site[i]), rows.unfinished[i] || rows.dur[i] < 0});
      visitor.enter(open, parent_of(open), rows.args_of(i));
    }
  }

  template <class Visitor>
  void close(Visitor& visitor) {
    while (!open_.empty()) pop(visitor);
    if (use_ != TrackUse::skipped) visitor.end_track();
    use_ = TrackUse::skipped;
    track_ = -1;
  }

 private:
  // Where the parent's row was not read, the nearest ancestor that was stands in for it.
  static bool holds(const Call& open, int64_t id, int64_t parent_id, int64_t ts) {
    return open.id == parent_id || (open.id < parent_id && parent_id != id && open.end > ts);
  }

  Open* parent_of(Open& child) {
    if (use_ == TrackUse::nested) return &child == open_.data() ? nullptr : &child - 1;
    Open* found = std::ranges::lower_bound(open_.data(), &child, child.call.parent_id, {},
                                           [](const Open& each) { return each.call.id; });
    return found != &child && found->call.id == child.call.parent_id ? found : nullptr;
  }

  template <class Visitor>
  void pop(Visitor& visitor) {
    Open &open = open_.back(), *parent = parent_of(open);
    visitor.leave(open, parent);
    if (sums_children_ && parent && open.call.end != INT64_MAX) {
      // Children may overlap each other; what they cover counts once.
      const int64_t from = std::max(open.call.ts, parent->covered_until);
      parent->covered_until = std::max(from, open.call.end);
      parent->call.child_dur += parent->covered_until - from;
    }
    open_.pop_back();
  }

  template <class Visitor>
  void sweep(int64_t now, Visitor& visitor) {
    auto has_ended = [now](const Open& each) { return each.call.end < now; };
    for (auto each = open_.rbegin(); each != open_.rend(); ++each) {
      if (has_ended(*each)) visitor.leave(*each, parent_of(*each));
    }
    std::erase_if(open_, has_ended);
    sweep_at_ = 16 + 2 * open_.size();
  }

  std::vector<Open> open_;
  int64_t track_ = -1;
  TrackUse use_ = TrackUse::skipped;
  bool sums_children_ = false;
  size_t sweep_at_ = 16;
};

}  // namespace traceglass::analysis
