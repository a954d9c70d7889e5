#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "formats/perfetto/wire.hpp"
#include "ingest/builder.hpp"

namespace traceglass::perfetto {

struct ClockReading {
  uint64_t id = 0;
  int64_t ticks = 0;
  int64_t tick_ns = 1;
  bool is_incremental = false;

  int64_t nanoseconds() const { return wrapping_mul(ticks, tick_ns); }
  bool belongs_to_sequence() const { return id >= 64 && id < 128; }
};

inline std::vector<ClockReading> readings_of(std::string_view snapshot) {
  std::vector<ClockReading> readings;
  for_each_field(snapshot, [&](const Field& clock) {
    if (clock.number != 1) return;
    ClockReading& reading = readings.emplace_back();
    for_each_field(clock.bytes, [&](const Field& field) {
      if (field.number == 1) reading.id = field.value;
      if (field.number == 2) reading.ticks = field.integer();
      if (field.number == 3) reading.is_incremental = field.value;
      if (field.number == 4 && field.value) reading.tick_ns = field.integer();
    });
  });
  return readings;
}

// The clocks that all sequences share. Times are brought to the trace's primary clock.
class GlobalClocks {
 public:
  static constexpr uint64_t kRealTime = 1, kMonotonic = 3, kBootTime = 6;

  void add_snapshot(std::string_view snapshot, Clock& clock) {
    uint64_t primary = field_of(snapshot, 2).value;
    if (primary && offsets_.empty()) primary_ = primary;
    std::vector<ClockReading> readings = readings_of(snapshot);
    auto reference = std::ranges::find(readings, primary_, &ClockReading::id);
    if (reference == readings.end()) return;
    clock.domain = primary_ == kMonotonic  ? "monotonic"
                   : primary_ == kBootTime ? "boottime"
                   : primary_ == kRealTime ? "realtime"
                                           : "unknown";
    for (const ClockReading& reading : readings) {
      if (reading.belongs_to_sequence()) continue;
      int64_t offset = wrapping_sub(reference->nanoseconds(), reading.nanoseconds());
      offsets_[reading.id][reading.nanoseconds()] = offset;
      if (reading.id == kRealTime && !clock.origin) clock.origin = wrapping_sub(0, offset);
    }
  }

  // Gives nothing if no snapshot ties the clock to the primary one.
  std::optional<int64_t> convert(uint64_t clock, int64_t ns) const {
    if (clock == primary_ || offsets_.empty()) return ns;
    auto known = offsets_.find(clock);
    if (known == offsets_.end()) return std::nullopt;
    auto after = known->second.upper_bound(ns);
    return wrapping_add(ns, (after == known->second.begin() ? after : std::prev(after))->second);
  }

 private:
  uint64_t primary_ = kBootTime;
  std::map<uint64_t, std::map<int64_t, int64_t>> offsets_;  // by clock, then from when on
};

// The clocks that one sequence has declared for itself.
class SequenceClocks {
 public:
  void add_snapshot(std::string_view snapshot) {
    std::vector<ClockReading> readings = readings_of(snapshot);
    auto global = std::ranges::find(readings, false, &ClockReading::belongs_to_sequence);
    for (const ClockReading& reading : readings) {
      if (!reading.belongs_to_sequence()) continue;
      const ClockReading& base = global == readings.end() ? reading : *global;
      clocks_[reading.id] = {reading, base.id,
                             wrapping_sub(base.nanoseconds(), reading.nanoseconds())};
    }
  }

  // Takes a packet's timestamp; gives a global clock and the nanoseconds on it.
  std::pair<uint64_t, int64_t> advance(uint64_t clock, int64_t timestamp) {
    auto found = clocks_.find(clock);
    if (found == clocks_.end()) return {clock, timestamp};
    auto& [reading, base, offset] = found->second;
    reading.ticks = reading.is_incremental ? wrapping_add(reading.ticks, timestamp) : timestamp;
    return {base, wrapping_add(reading.nanoseconds(), offset)};
  }

 private:
  struct Tied {
    ClockReading reading;
    uint64_t base;
    int64_t offset;
  };
  std::map<uint64_t, Tied> clocks_;
};

}  // namespace traceglass::perfetto
