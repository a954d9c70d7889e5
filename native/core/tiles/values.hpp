#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "tiles/node.hpp"

namespace traceglass::tiles {

// The values of a counter or a field in one bucket.
struct ValueBucket {
  int64_t start, end;  // the times of the first and the last
  double min, max, last;
  int64_t min_id, max_id;
  uint64_t count;
};

// Summarises values. The extremes are exact, so a spike shows at every zoom.
class Values {
 public:
  using Item = ValueBucket;

  Values(const Window& window, int64_t /*keep_after*/) : window_(window) {}

  static ValueBucket from_row(const Rows& rows, size_t i) {
    double value = rows.value[i];
    int64_t id = rows.id_at(i);
    return {rows.ts[i], rows.ts[i], value, value, value, id, id, 1};
  }
  static void describe(const ValueBucket& bucket, Root& root) {
    root.end = std::max(root.end, bucket.end);
    if (!std::isfinite(bucket.last)) return;
    root.min = std::min(root.min, bucket.min);
    root.max = std::max(root.max, bucket.max);
  }

  void add(const ValueBucket& next) {
    if (next.start >= window_.end) return;
    if (next.end < window_.start) return add_from_before(next);
    if (buckets_.empty() || buckets_.back().start >> window_.level != next.start >> window_.level) {
      return buckets_.push_back(next);
    }
    ValueBucket& bucket = buckets_.back();
    if (next.min < bucket.min || std::isnan(bucket.min)) {
      bucket.min = next.min, bucket.min_id = next.min_id;
    }
    if (next.max > bucket.max || std::isnan(bucket.max)) {
      bucket.max = next.max, bucket.max_id = next.max_id;
    }
    if (next.end >= bucket.end) bucket.end = next.end, bucket.last = next.last;
    bucket.count += next.count;
  }

  // The last value before the window is the one that it starts with.
  void add_from_before(const ValueBucket& bucket) {
    if (before_ && before_->end > bucket.end) return;
    before_ = {bucket.end, bucket.end, bucket.last, bucket.last, bucket.last, -1, -1, 1};
  }
  static bool matters(const Node& node, const Window& window) { return node.first < window.end; }

  std::vector<ValueBucket> finish();
  static void encode(const std::vector<ValueBucket>& buckets, const Node& node, Bytes& out);
  static std::vector<ValueBucket> decode(const Node& node);

 private:
  Window window_;
  std::optional<ValueBucket> before_;
  std::vector<ValueBucket> buckets_;
};

}  // namespace traceglass::tiles
