#include "tiles/values.hpp"

namespace traceglass::tiles {

std::vector<ValueBucket> Values::finish() {
  // Segments of a growing trace may overlap in time.
  std::ranges::stable_sort(buckets_, {}, &ValueBucket::start);
  if (before_) buckets_.insert(buckets_.begin(), *before_);
  return std::move(buckets_);
}

void Values::encode(const std::vector<ValueBucket>& buckets, const Node& node, Bytes& out) {
  int64_t time = node.first, id = 0;
  for (const ValueBucket& bucket : buckets) {
    out.put_varint(bucket.count);
    out.put_varint(zigzag(bucket.start - std::exchange(time, bucket.start)));
    out.put_varint(zigzag(bucket.min_id - std::exchange(id, bucket.min_id)));
    out.put(bucket.last);
    if (bucket.count == 1) continue;
    out.put_varint(static_cast<uint64_t>(bucket.end - bucket.start));
    out.put_varint(zigzag(bucket.max_id - id));
    out.put(bucket.min);
    out.put(bucket.max);
  }
}

std::vector<ValueBucket> Values::decode(const Node& node) {
  std::vector<ValueBucket> buckets(node.item_count);
  ByteReader in(node.items);
  int64_t time = node.first, id = 0;
  for (ValueBucket& bucket : buckets) {
    bucket.count = in.varint();
    bucket.start = bucket.end = time = wrapping_add(time, unzigzag(in.varint()));
    bucket.min_id = bucket.max_id = id = wrapping_add(id, unzigzag(in.varint()));
    bucket.min = bucket.max = bucket.last = in.get<double>();
    if (bucket.count == 1) continue;
    bucket.end = wrapping_add(time, static_cast<int64_t>(in.varint()));
    bucket.max_id = wrapping_add(id, unzigzag(in.varint()));
    bucket.min = in.get<double>();
    bucket.max = in.get<double>();
  }
  if (!in.ok()) throw InputError("the tiles are damaged");
  return buckets;
}

}  // namespace traceglass::tiles
