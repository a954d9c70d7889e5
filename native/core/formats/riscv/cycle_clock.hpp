#pragma once

#include <cmath>
#include <cstdint>

namespace traceglass::riscv {

// Finds how a core's cycles lie in time. Where its clock changes or stops, the longest steady
// stretch stands for the run.
class CycleClock {
 public:
  struct Point {
    int64_t ts = 0, cycle = 0;
  };
  struct Stretch {
    Point first, last;

    int64_t cycles() const { return last.cycle - first.cycle; }
    int64_t ticks() const { return last.ts - first.ts; }
    double period() const { return static_cast<double>(ticks()) / static_cast<double>(cycles()); }
  };

  void add(Point point) {
    if (count_++ == 0) current_ = {point, point};
    latest_ = point;
    if (count_ % kCheckEvery == 0) check();
  }
  // It has no cycles if the log is too short to tell.
  Stretch finish() { return check(), current_.cycles() >= longest_.cycles() ? current_ : longest_; }
  bool has_changed() const { return has_changed_; }

 private:
  static constexpr int64_t kCheckEvery = 64;

  void check() {
    const Stretch step{current_.last, latest_};
    if (current_.cycles() > 0) {
      // Times may be rounded, by up to a cycle, which also blurs the period.
      const double cycles = static_cast<double>(step.cycles()), period = current_.period();
      const double slack = period * (1 + cycles / static_cast<double>(current_.cycles()));
      if (std::abs(static_cast<double>(step.ticks()) - cycles * period) > std::abs(slack)) {
        has_changed_ = true;
        if (current_.cycles() > longest_.cycles()) longest_ = current_;
        current_.first = latest_;
      }
    } else if (current_.cycles() < 0) {
      current_.first = latest_;
    }
    current_.last = latest_;
  }

  int64_t count_ = 0;
  Point latest_;
  Stretch current_, longest_;
  bool has_changed_ = false;
};

}  // namespace traceglass::riscv
