#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/figures.hpp"
#include "analysis/span_walk.hpp"
#include "util/scratch_file.hpp"

namespace traceglass::analysis {

constexpr int kOutlierFactor = 3;  // times the median

struct Spread {
  int64_t median_low = 0, median_high = 0;  // the middle two, or the middle one twice
  int64_t p99 = 0;                          // by nearest rank
  int64_t outliers = 0;

  bool is_outlier(int64_t dur) const {
    return __int128_t{dur} * 2 > (__int128_t{median_low} + median_high) * kOutlierFactor;
  }
  void put(Columns& out) const {
    out.put("median_low", median_low), out.put("median_high", median_high);
    out.put("p99", p99), out.put("outliers", outliers);
  }
};

// Every duration with its node, so that exact quantiles can be had for any grouping of the nodes.
// An entry has 8 bytes; past 256 MB they go to a scratch file.
class Durations {
 public:
  Durations(std::string scratch_directory, unsigned threads)
      : file_(std::move(scratch_directory)), threads_(threads) {}

  void add(NodeId node, int64_t dur) {
    if (dur >= kLong) [[unlikely]]
      return long_ones_.emplace_back(node, dur), void();
    if (used_ == kChunkEntries) [[unlikely]]
      next_chunk();
    chunks_.back()[used_++] = {node, static_cast<uint32_t>(dur)};
  }

  // `group_of` gives each node's group or kNone, and `counts` the durations in each group.
  std::vector<Spread> spreads(const std::vector<uint32_t>& group_of,
                              std::vector<int64_t> counts) const;

 private:
  static constexpr int64_t kLong = int64_t{1} << 32;
  static constexpr size_t kChunkEntries = 1 << 18, kChunksInMemory = 128;
  struct Entry {
    NodeId node;
    uint32_t dur;
  };

  void next_chunk();
  static void scatter(std::span<const Entry> entries, const std::vector<uint32_t>& group_of,
                      uint32_t first, std::span<uint32_t*> ends);
  template <class Visit>
  void for_each_chunk(Visit visit) const;

  std::vector<std::unique_ptr<Entry[]>> chunks_;
  size_t used_ = kChunkEntries, spilled_chunks_ = 0;
  std::vector<std::pair<NodeId, int64_t>> long_ones_;
  ScratchFile file_;
  unsigned threads_;
};

}  // namespace traceglass::analysis
