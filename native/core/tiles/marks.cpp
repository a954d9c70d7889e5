#include "tiles/marks.hpp"

#include <algorithm>

namespace traceglass::tiles {
namespace {

enum Flag : uint64_t { kNewRow = 1, kUnfinished = 2, kMerged = 4 };
constexpr int kFlagBits = 3;

// Lengths inside a bucket are kept to a 64th of it.
int length_shift(int level) { return std::max(level - 6, 0); }

}  // namespace

std::vector<Mark> Marks::finish() {
  size_t count = 0;
  for (const Row& row : rows_) count += row.marks.size();
  std::vector<Mark> marks;
  marks.reserve(count);
  const int64_t width = int64_t{1} << window_.level;
  for (auto& [index, row] : deep_rows_) rows_.push_back(std::move(row));
  for (Row& row : rows_) {
    for (Mark& mark : row.marks) {
      if (mark.count > 1) {
        mark.start &= -width;
        mark.end = wrapping_add(mark.start, width);
      }
      marks.push_back(mark);
    }
  }
  return marks;
}

void Marks::encode(const std::vector<Mark>& marks, const Node& node, Bytes& out) {
  const int level = node.level, shift = length_shift(level);
  uint32_t row = 0;
  int64_t bucket = node.first >> level, id = 0;
  for (const Mark& mark : marks) {
    uint64_t flags = (mark.row != row ? kNewRow : Flag{}) |
                     (mark.unfinished ? kUnfinished : Flag{}) | (mark.count > 1 ? kMerged : Flag{});
    int64_t step = (mark.start >> level) - std::exchange(bucket, mark.start >> level);
    out.put_varint(zigzag(step) << kFlagBits | flags);
    if (flags & kNewRow) out.put_varint(mark.row - std::exchange(row, mark.row));
    out.put_varint(mark.site);
    out.put_varint(zigzag(mark.id - std::exchange(id, mark.id)));
    if (flags & kMerged) {
      out.put_varint(mark.count);
      out.put_varint(static_cast<uint64_t>(mark.covered) >> shift);
      out.put_varint(static_cast<uint64_t>(mark.longest) >> shift);
    } else {
      out.put_varint(static_cast<uint64_t>(mark.start - (bucket << level)));
      out.put_varint(mark.end == kForever ? 0 : static_cast<uint64_t>(mark.end - mark.start) + 1);
    }
  }
}

std::vector<Mark> Marks::decode(const Node& node) {
  const int level = node.level, shift = length_shift(level);
  std::vector<Mark> marks(node.item_count);
  ByteReader in(node.items);
  auto length = [&] { return static_cast<int64_t>(in.varint() << shift | (1ull << shift) / 2); };
  uint32_t row = 0;
  int64_t bucket = node.first >> level, id = 0;
  for (Mark& mark : marks) {
    uint64_t flags = in.varint();
    bucket = wrapping_add(bucket, unzigzag(flags >> kFlagBits));
    if (flags & kNewRow) row += static_cast<uint32_t>(in.varint());
    mark.row = row;
    mark.unfinished = flags & kUnfinished;
    mark.site = static_cast<uint32_t>(in.varint());
    mark.id = id = wrapping_add(id, unzigzag(in.varint()));
    mark.start = bucket << level;
    if (flags & kMerged) {
      mark.count = in.varint();
      mark.covered = length();
      mark.longest = length();
      mark.end = wrapping_add(mark.start, int64_t{1} << level);
    } else {
      mark.count = 1;
      mark.start = wrapping_add(mark.start, static_cast<int64_t>(in.varint()));
      mark.covered = mark.longest = static_cast<int64_t>(in.varint() - 1);
      mark.end = mark.longest < 0 ? kForever : wrapping_add(mark.start, mark.longest);
    }
  }
  if (!in.ok()) throw InputError("the tiles are damaged");
  return marks;
}

}  // namespace traceglass::tiles
