// Shares out a thread's CPU time among the elements that ran on it.
//
// A reading of the thread's CPU clock is a system call that costs more than all else in a push. So
// it is taken only at the end of a slice that is long enough to hide it, or after many short ones.
// Only a long slice can have slept much, so the short ones are served first.
#pragma once

#include "objects.hpp"
#include "writing.hpp"

namespace traceglass::tracer {

class CpuMeter {
 public:
  // The thread has been in `owner`, which may be null, since the last call.
  // Returns how much of that time it was off the CPU, as far as is known.
  int64_t end_slice(Element* owner, int64_t now) {
    int64_t length = std::max<int64_t>(now - std::exchange(slice_start_, now), 0);
    if (length >= kLongSlice) return read_clock(owner, length);
    short_[count_++] = {owner, length};
    if (count_ == kMostShort) read_clock(nullptr, 0);
    return 0;
  }

 private:
  static constexpr int64_t kLongSlice = 50'000;
  static constexpr size_t kMostShort = 512;

  struct Slice {
    Element* owner;
    int64_t length;
  };

  static void credit(Element* owner, int64_t time) {
    if (owner) owner->cpu_time.fetch_add(time, relaxed);
  }

  __attribute__((noinline)) int64_t read_clock(Element* owner, int64_t length) {
    int64_t reading = tg_os_time(TG_RT_THREAD_CPU_CLOCK);
    int64_t used = reading - std::exchange(last_reading_, reading), short_total = 0;
    for (size_t i = 0; i < count_; ++i) short_total += short_[i].length;
    int64_t own = std::clamp<int64_t>(used - short_total, 0, length);
    credit(owner, own);
    double share =
        std::clamp(double(used - own) / double(std::max<int64_t>(short_total, 1)), 0., 1.);
    for (size_t i = 0; i < count_; ++i) {
      credit(short_[i].owner, static_cast<int64_t>(share * double(short_[i].length)));
    }
    count_ = 0;
    return length - own;
  }

  Slice short_[kMostShort];
  size_t count_ = 0;
  int64_t slice_start_ = 0, last_reading_ = 0;
};

}  // namespace traceglass::tracer
