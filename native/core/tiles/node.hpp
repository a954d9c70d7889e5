// The tile pyramid of one layer of one track is a tree over its rows, which are in time order.
// A leaf covers the track's rows in one row group; an inner node covers up to kFanOut nodes. Each
// node summarises its rows in at most kBuckets time-aligned buckets of 2^level ticks. A query takes
// the first summary on the way down that is fine enough, and reads raw rows only below the leaves.
// docs/store.md gives the bytes.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "util/bytes.hpp"
#include "util/errors.hpp"

namespace traceglass::tiles {

inline constexpr int64_t kBuckets = 512;
inline constexpr size_t kFanOut = 4;
inline constexpr int kMaxLevel = 55;
inline constexpr int64_t kForever = INT64_MAX;

struct Node {
  int64_t first = 0, last = 0;  // when its first and its last row start
  int64_t end = 0;              // the latest end, or kForever
  uint64_t row_count = 0, item_count = 0;
  int level = 0;
  std::vector<uint64_t> children;         // offsets in the file, in time order
  uint64_t row_group = 0, first_row = 0;  // of a leaf
  std::string_view items;

  bool is_exact() const { return item_count == row_count; }

  void choose_level() {
    for (level = 0; (last >> level) - (first >> level) >= kBuckets;) ++level;
  }

  void write(Bytes& out) const {
    for (uint64_t field :
         {zigzag(first), static_cast<uint64_t>(last - first),
          end == kForever ? 0 : static_cast<uint64_t>(end - last) + 1, row_count, item_count,
          static_cast<uint64_t>(level), row_group, first_row, uint64_t{children.size()}}) {
      out.put_varint(field);
    }
    for (uint64_t child : children) out.put_varint(child);
    out.put_varint(items.size());
    out.append(items);
  }

  static Node read(std::string_view file, uint64_t offset) {
    ByteReader in(file);
    in.take(offset);
    auto signed_varint = [&] { return static_cast<int64_t>(in.varint()); };
    Node node;
    node.first = unzigzag(in.varint());
    node.last = wrapping_add(node.first, signed_varint());
    int64_t overhang = signed_varint();
    node.end = overhang ? wrapping_add(node.last, wrapping_sub(overhang, 1)) : kForever;
    node.row_count = in.varint();
    node.item_count = in.varint();
    uint64_t level = in.varint();
    node.level = static_cast<int>(level);
    node.row_group = in.varint();
    node.first_row = in.varint();
    uint64_t child_count = in.varint();
    if (child_count > kFanOut || level > kMaxLevel) in.fail();
    while (in.ok() && child_count--) node.children.push_back(in.varint());
    node.items = in.take(in.varint());
    if (!in.ok() || node.item_count > node.items.size()) damaged(offset);
    return node;
  }

  [[noreturn]] static void damaged(uint64_t offset) {
    throw InputError("the tiles are damaged at byte " + std::to_string(offset));
  }
};

// What the store's catalogue says of a tree, so that opening reads no tiles.
struct Root {
  int32_t track = 0;
  uint64_t offset = 0, row_count = 0;
  int64_t start = 0, end = INT64_MIN;  // unfinished spans count with their start
  uint32_t drawing_rows = 1;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
};

// The columns of one row group. Only ts is always there.
struct Rows {
  size_t size = 0;
  const int64_t* ts = nullptr;
  const int64_t* dur = nullptr;
  const int64_t* id = nullptr;
  const int32_t* track = nullptr;
  const int32_t* site = nullptr;
  const int32_t* row = nullptr;
  const uint8_t* unfinished = nullptr;
  const double* value = nullptr;
  int64_t first_id = -1;  // of consecutive ids, in place of the column

  int64_t id_at(size_t row) const {
    if (id) return id[row];
    return first_id < 0 ? -1 : wrapping_add(first_id, static_cast<int64_t>(row));
  }
};

// A range of ticks, seen in buckets of 2^level.
struct Window {
  int64_t start, end;
  int level;
  uint32_t first_row = 0, end_row = UINT32_MAX;
};

}  // namespace traceglass::tiles
