#include "analysis/durations.hpp"

#include <algorithm>
#include <bit>

#include "util/parallel.hpp"

namespace traceglass::analysis {
namespace {

constexpr int64_t kValuesAtOnce = 64 << 20;

struct GroupedLog {
  const DurationLog* log;
  std::vector<uint32_t> group_of;
};

// Like nth_element, but with no branch on the values, which makes it three times as fast.
void select_nth(uint32_t* first, uint32_t* nth, uint32_t* last) {
  auto partition = [&](uint32_t* from, auto goes_left) {
    for (uint32_t* at = from; at != last; ++at) {
      const uint32_t value = *at;
      *at = *from, *from = value;
      from += goes_left(value);
    }
    return from;
  };
  for (int tries = 2 * std::bit_width<size_t>(last - first); tries && last - first > 8; --tries) {
    const uint32_t a = *first, b = first[(last - first) / 2], c = last[-1];
    const uint32_t pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
    uint32_t* middle = partition(first, [=](uint32_t value) { return value < pivot; });
    if (middle == first) {
      middle = partition(first, [=](uint32_t value) { return value == pivot; });
      if (nth < middle) return;
    }
    (nth < middle ? last : first) = middle;
  }
  std::nth_element(first, nth, last);
}

// `long_ones` are sorted, and greater than all of `values`.
Spread spread_of(std::span<uint32_t> values, std::span<const int64_t> long_ones) {
  const size_t count = values.size() + long_ones.size();
  if (count == 0) return {};
  size_t placed = 0;  // ranks are asked in order, so what lies before this is done with
  auto at_rank = [&](size_t rank) -> int64_t {
    if (rank >= values.size()) return long_ones[rank - values.size()];
    uint32_t *first = values.data() + placed, *last = values.data() + values.size();
    if (rank == placed) std::iter_swap(first, std::min_element(first, last));
    if (rank > placed) select_nth(first, values.data() + rank, last);
    placed = rank + 1;
    return values[rank];
  };
  Spread spread;
  spread.median_low = at_rank((count - 1) / 2);
  spread.median_high = at_rank(count / 2);
  spread.p99 = at_rank((count * 99 + 99) / 100 - 1);
  auto is_outlier = [&](int64_t dur) { return spread.is_outlier(dur); };
  spread.outliers = std::ranges::count_if(long_ones, is_outlier);
  if (count / 2 < values.size()) {
    const int64_t bound = (spread.median_low + spread.median_high) * kOutlierFactor / 2;
    for (uint32_t dur : values.subspan(count / 2)) spread.outliers += dur > bound;
  }
  return spread;
}

// Appends each duration to its group, if that is one of those from `first` on that have `ends`.
// Which ones are is too random to predict, so they are picked out first, without a branch.
void scatter(std::span<const DurationLog::Entry> entries, const std::vector<uint32_t>& group_of,
             uint32_t first, std::span<uint32_t*> ends) {
  DurationLog::Entry picked[512];
  for (size_t at = 0; at < entries.size(); at += std::size(picked)) {
    size_t count = 0;
    for (auto [node, dur] : entries.subspan(at, std::min(std::size(picked), entries.size() - at))) {
      const uint32_t group = group_of[node] - first;
      picked[count] = {group, dur};
      count += group < ends.size();
    }
    for (auto [group, dur] : std::span(picked, count)) *ends[group]++ = dur;
  }
}

}  // namespace

void DurationLog::next_chunk() {
  used_ = 0;
  if (chunks_.size() < chunks_in_memory_) {
    return chunks_.push_back(make_large_array<Entry>(kChunkEntries));
  }
  file_.write(file_.allocate(kChunkBytes),
              {reinterpret_cast<char*>(chunks_.back().get()), kChunkBytes});
  ++spilled_chunks_;
}

template <class Visit>
void DurationLog::for_each_chunk(Visit visit) const {
  for (const auto& chunk : chunks_) {
    visit(std::span<const Entry>(chunk.get(), chunk == chunks_.back() ? used_ : kChunkEntries));
  }
  std::vector<Entry> read(spilled_chunks_ ? kChunkEntries : 0);
  for (size_t i = 0; i < spilled_chunks_; ++i) {
    file_.read(i * kChunkBytes, read.data(), kChunkBytes);
    visit(std::span<const Entry>(read));
  }
}

std::vector<Spread> Durations::spreads(const std::vector<uint32_t>& group_of,
                                       std::vector<int64_t> counts) const {
  std::vector<GroupedLog> logs{{own_.get(), group_of}};
  for (const auto& [log, nodes] : joined_) {
    logs.push_back({log.get(), {}});
    for (NodeId node : nodes) logs.back().group_of.push_back(group_of[node]);
  }

  std::vector<std::pair<uint32_t, int64_t>> long_ones;
  for (const GroupedLog& each : logs) {
    for (auto [node, dur] : each.log->long_ones) {
      const uint32_t group = each.group_of[node];
      if (group != kNone) long_ones.emplace_back(group, dur), --counts[group];
    }
  }
  std::ranges::sort(long_ones);

  std::vector<Spread> spreads(counts.size());
  auto find_spreads = [&](size_t first, size_t last, int64_t value_count) {
    auto values = make_large_array<uint32_t>(value_count);
    std::vector<uint32_t*> ends(last - first, values.get());
    for (size_t i = 1; i < ends.size(); ++i) ends[i] = ends[i - 1] + counts[first + i - 1];
    for (const GroupedLog& each : std::span(logs).first(value_count ? logs.size() : 0)) {
      each.log->for_each_chunk([&](auto entries) { scatter(entries, each.group_of, first, ends); });
    }
    std::vector<int64_t> own;
    for (size_t group = first; group < last; ++group) {
      own.clear();
      auto group_first = &std::pair<uint32_t, int64_t>::first;
      for (auto& each : std::ranges::equal_range(long_ones, group, {}, group_first)) {
        own.push_back(each.second);
      }
      spreads[group] = spread_of({ends[group - first] - counts[group], ends[group - first]}, own);
    }
  };

  // Each batch of groups takes a pass over all entries, on a thread of its own.
  int64_t total = 0;
  for (int64_t count : counts) total += count;
  const unsigned threads = total < 100'000 ? 1 : std::clamp(threads_, 1u, 4u);
  const int64_t batch_size = std::min(total, kValuesAtOnce) / threads + 1;
  std::vector<std::pair<size_t, int64_t>> batches;  // the first group, and the number of values
  for (size_t group = 0; group < counts.size(); ++group) {
    if (batches.empty() || batches.back().second >= batch_size) batches.emplace_back(group, 0);
    batches.back().second += counts[group];
  }
  parallel_for(batches.size(), threads, [&](size_t i) {
    size_t last = i + 1 < batches.size() ? batches[i + 1].first : counts.size();
    find_spreads(batches[i].first, last, batches[i].second);
  });
  return spreads;
}

}  // namespace traceglass::analysis
