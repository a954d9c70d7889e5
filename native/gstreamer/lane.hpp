// The buffers that an element has taken and not yet passed on. The tracer follows them by their
// headers, so it adds nothing to the stream and holds no reference to a buffer.
#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "records.hpp"

namespace traceglass::tracer {

using namespace gst_records;

// A buffer's way from the pad where it was first seen.
struct Trip {
  uint32_t origin = 0;
  Journey journey{};
};

class Lane {
 public:
  struct Leaving {
    std::optional<Trip> trip;
    int64_t passed_over = 0;
    Level level{};
  };

  // --- For queues, which pass on the very buffers that they took, in order ---

  Level enqueue(const Header& header, const Trip& trip) {
    std::lock_guard lock(mutex_);
    add(header, trip, kMostQueued);
    return level();
  }

  Leaving dequeue(const Header& header) {
    std::lock_guard lock(mutex_);
    Leaving leaving;
    size_t at = 0, searched = std::min(held_.size(), kSearched);
    while (at < searched && !is_same(held_[at].header, header)) ++at;
    if (at < searched) {
      leaving.trip = held_[at].trip;
      for (size_t i = 0; i <= at; ++i) remove_oldest();
      leaving.passed_over = less_excess(static_cast<int64_t>(at));
    } else if (has_trimmed_) {
      ++counted_in_excess_;  // it was taken for a dropped one
    } else if (!held_.empty()) {
      remove_oldest();  // a queue2 that buffers in a file cuts the data anew
    }
    leaving.level = level();
    return leaving;
  }

  // Forgets what a leaky queue no longer has, and returns how many buffers that were.
  // `read_level` asks the queue. It takes the queue's lock, so it runs without ours.
  template <class ReadLevel>
  int64_t trim(bool drops_newest, ReadLevel read_level, Level& after) {
    uint64_t before = pushes_.load();
    size_t kept = read_level();
    std::lock_guard lock(mutex_);
    // Unless its thread was inside one push throughout, a buffer may just be on its way out.
    kept += before % 2 == 0 || pushes_.load() != before;
    int64_t count = 0;
    for (; held_.size() > kept; ++count) drops_newest ? remove_newest() : remove_oldest();
    has_trimmed_ |= count > 0;
    after = level();
    return less_excess(count);
  }

  // At the end of the stream the queue is empty, so it has dropped what is still held here.
  int64_t drain() {
    std::lock_guard lock(mutex_);
    const auto count = static_cast<int64_t>(held_.size());
    while (!held_.empty()) remove_oldest();
    return less_excess(count);
  }

  // Called after a dequeue, and again when that push returns.
  void mark_push(bool is_inside) { pushes_.store((pushes_.load(relaxed_) | 1) + 1 + is_inside); }

  // --- For other elements, which make new buffers of those that they took ---

  void hold(const Header& header, const Trip& trip) {
    std::lock_guard lock(mutex_);
    add(header, trip, kSearched);
  }

  // The input with this timestamp, or else the latest.
  std::optional<Trip> recall(int64_t pts) {
    std::lock_guard lock(mutex_);
    if (held_.empty()) return std::nullopt;
    auto found = pts == kNone ? held_.rend()
                              : std::find_if(held_.rbegin(), held_.rend(), [&](const Held& each) {
                                  return each.header.pts == pts;
                                });
    Trip& trip = (found == held_.rend() ? held_.back() : *found).trip;
    Trip copy = trip;
    trip.journey.ticket = kNone;  // an arrow has one end
    return copy;
  }

  void clear() {
    std::lock_guard lock(mutex_);
    held_.clear();
    bytes_ = counted_in_excess_ = 0;
    has_trimmed_ = false;
  }

 private:
  static constexpr size_t kMostQueued = 1 << 16, kSearched = 128;
  static constexpr auto relaxed_ = std::memory_order_relaxed;

  struct Held {
    Header header;
    Trip trip;
  };

  // A queue may copy a buffer to set a flag, so neither the address nor the flags count.
  static bool is_same(const Header& a, const Header& b) {
    return a.pts == b.pts && a.dts == b.dts && a.offset == b.offset && a.size == b.size;
  }
  static int64_t time_of(const Header& header) {
    return header.dts != kNone ? header.dts : header.pts;
  }

  void add(const Header& header, const Trip& trip, size_t most) {
    if (held_.size() >= most) remove_oldest();
    held_.push_back({header, trip});
    bytes_ += header.size;
  }
  void remove_oldest() { bytes_ -= held_.front().header.size, held_.pop_front(); }
  void remove_newest() { bytes_ -= held_.back().header.size, held_.pop_back(); }

  int64_t less_excess(int64_t count) {
    int64_t settled = std::min(count, counted_in_excess_);
    counted_in_excess_ -= settled;
    return count - settled;
  }

  Level level() const {
    if (held_.empty()) return {0, 0, 0};
    const Header &first = held_.front().header, &last = held_.back().header;
    uint64_t time = 0;
    if (time_of(first) >= 0 && time_of(last) >= time_of(first)) {
      time = static_cast<uint64_t>(time_of(last) - time_of(first)) +
             static_cast<uint64_t>(std::max<int64_t>(last.duration, 0));
    }
    return {static_cast<int64_t>(held_.size()), bytes_, static_cast<int64_t>(time)};
  }

  std::mutex mutex_;
  std::deque<Held> held_;
  int64_t bytes_ = 0, counted_in_excess_ = 0;
  bool has_trimmed_ = false;
  std::atomic<uint64_t> pushes_{0};  // odd during a push
};

}  // namespace traceglass::tracer
