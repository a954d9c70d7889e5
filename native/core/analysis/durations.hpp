#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/figures.hpp"
#include "analysis/span_walk.hpp"
#include "util/large_array.hpp"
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

// Durations with their nodes, as they came. An entry has 8 bytes; past `memory` they go to a file.
class DurationLog {
 public:
  struct Entry {
    NodeId node;
    uint32_t dur;
  };

  DurationLog(std::string scratch_directory, size_t memory)
      : chunks_in_memory_(memory / kChunkBytes), file_(std::move(scratch_directory)) {}

  void add(NodeId node, int64_t dur) {
    if (dur >= kLong) [[unlikely]]
      return long_ones.emplace_back(node, dur), void();
    if (used_ == kChunkEntries) [[unlikely]]
      next_chunk();
    chunks_.back()[used_++] = {node, static_cast<uint32_t>(dur)};
  }

  template <class Visit>
  void for_each_chunk(Visit visit) const;

  std::vector<std::pair<NodeId, int64_t>> long_ones;

 private:
  static constexpr int64_t kLong = int64_t{1} << 32;
  static constexpr size_t kChunkEntries = 1 << 18, kChunkBytes = kChunkEntries * sizeof(Entry);

  void next_chunk();

  std::vector<LargeArray<Entry>> chunks_;
  size_t used_ = kChunkEntries, spilled_chunks_ = 0, chunks_in_memory_;
  ScratchFile file_;
};

// Every duration, so that exact quantiles can be had for any grouping of the nodes.
class Durations {
 public:
  // All the `shares` that will be joined keep 256 MB in memory together.
  Durations(std::string scratch_directory, unsigned threads, unsigned shares = 1)
      : own_(std::make_unique<DurationLog>(std::move(scratch_directory), (256 << 20) / shares)),
        threads_(threads) {}

  void add(NodeId node, int64_t dur) { own_->add(node, dur); }
  // Takes those of another tree, whose nodes are `nodes` here.
  void join(Durations&& other, std::vector<NodeId> nodes) {
    joined_.emplace_back(std::move(other.own_), std::move(nodes));
  }

  // `group_of` gives each node's group or kNone, and `counts` the durations in each group.
  std::vector<Spread> spreads(const std::vector<uint32_t>& group_of,
                              std::vector<int64_t> counts) const;

 private:
  std::unique_ptr<DurationLog> own_;
  std::vector<std::pair<std::unique_ptr<DurationLog>, std::vector<NodeId>>> joined_;
  unsigned threads_;
};

}  // namespace traceglass::analysis
