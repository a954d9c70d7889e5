// The options of a trace.dat that alter its times. They apply in the order that trace-cmd uses.
#pragma once

#include "formats/ftrace/dat/binary.hpp"

namespace traceglass::ftrace {

class TimeCorrection {
 public:
  int64_t offset = 0;                  // DATE and OFFSET
  uint32_t multiplier = 0, shift = 0;  // TSC2NSEC

  // TIME_SHIFT: readings that tie each CPU of a guest to its host.
  void read_guest_readings(DatReader& in) {
    in.skip(8);
    interpolates_ = in.number(4) & 1;
    guest_.clear();
    for (uint64_t cpus = in.number(4); cpus-- && in.ok();) {
      auto& readings = guest_.emplace_back();
      for (uint64_t count = in.number(4); count-- && in.ok();) {
        readings.push_back({static_cast<int64_t>(in.number(8))});
      }
      for (Reading& reading : readings) reading.offset = static_cast<int64_t>(in.number(8));
      for (Reading& reading : readings) reading.scale = in.number(8);
    }
    if (!in.ok()) guest_.clear();
    for (auto& readings : guest_) {
      for (Reading& reading : readings) reading.fraction_bits = in.number(8) & 63;  // or absent
      std::ranges::stable_sort(readings, {}, &Reading::time);
      auto coincide = [](const Reading& a, const Reading& b) { return a.time == b.time; };
      readings.erase(std::unique(readings.begin(), readings.end(), coincide), readings.end());
    }
  }
  bool is_guest() const { return !guest_.empty(); }

  int64_t operator()(uint64_t ts, int32_t cpu) const {
    if (static_cast<size_t>(cpu) < guest_.size()) ts = on_host(ts, guest_[cpu]);
    if (multiplier) ts = static_cast<uint64_t>(__uint128_t{ts} * multiplier >> (shift & 63));
    return wrapping_add(static_cast<int64_t>(ts), offset);
  }

 private:
  struct Reading {
    int64_t time, offset = 0;
    uint64_t scale = 1, fraction_bits = 0;
  };

  uint64_t on_host(uint64_t ts, const std::vector<Reading>& readings) const {
    if (readings.size() < 2) return readings.empty() ? ts : ts + readings[0].offset;
    const auto now = static_cast<int64_t>(ts);
    const auto next =
        std::ranges::upper_bound(readings.begin() + 1, readings.end() - 1, now, {}, &Reading::time);
    const Reading& last = next[-1];
    __int128_t correction = last.offset;
    if (interpolates_) {
      const __int128_t span = __int128_t{next->time} - last.time;
      const __int128_t elapsed = wrapping_sub(now, last.time);
      correction += (elapsed * wrapping_sub(next->offset, last.offset) + span / 2) / span;
    }
    return static_cast<uint64_t>(__uint128_t{ts} * last.scale >> last.fraction_bits) +
           static_cast<uint64_t>(correction);
  }

  std::vector<std::vector<Reading>> guest_;
  bool interpolates_ = false;
};

}  // namespace traceglass::ftrace
