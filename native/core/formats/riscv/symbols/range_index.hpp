#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace traceglass::riscv {

struct Range {
  uint64_t start = 0, end = 0;
};

// Finds the ranges that hold an address. They may overlap.
template <class Value>
class RangeIndex {
 public:
  struct Entry {
    Range range;
    Value value;
    uint64_t reach = 0;  // the latest end so far, which tells a search when to stop
  };

  void add(Range range, Value value) {
    if (range.start < range.end) entries_.push_back({range, std::move(value)});
  }

  // Call it once, after the last add().
  void sort() {
    std::ranges::stable_sort(entries_, {}, start_of);
    uint64_t reach = 0;
    for (Entry& entry : entries_) entry.reach = reach = std::max(reach, entry.range.end);
  }

  // The latest start first; of equal starts, the one added last.
  std::vector<const Entry*> holding(uint64_t address) const {
    std::vector<const Entry*> found;
    auto at = std::ranges::upper_bound(entries_, address, {}, start_of);
    while (at != entries_.begin() && (--at)->reach > address) {
      if (at->range.end > address) found.push_back(&*at);
    }
    return found;
  }

 private:
  static uint64_t start_of(const Entry& entry) { return entry.range.start; }

  std::vector<Entry> entries_;
};

}  // namespace traceglass::riscv
