#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <type_traits>

#include "tiles/marks.hpp"
#include "tiles/values.hpp"

namespace traceglass::tiles {

// The result need stay valid only until the next call.
using LoadRowGroup = std::function<Rows(uint64_t row_group)>;

// Gathers one window from any number of trees: one for each segment that has the track.
template <class Summary>
class TreeReader {
 public:
  explicit TreeReader(const Window& window) : window_(window), summary_(window, kForever) {}

  void add_tree(std::string_view file, uint64_t root, const LoadRowGroup& load) {
    visit(file, load, root, Node::read(file, root), 0, 0);
  }
  auto finish() { return summary_.finish(); }

 private:
  static constexpr int kMaxHeight = 40;

  // A subtree lies between `lowest` and its root, so a damaged file cannot make this loop.
  void visit(std::string_view file, const LoadRowGroup& load, uint64_t offset, const Node& node,
             uint64_t lowest, int depth) {
    if (offset < lowest || depth > kMaxHeight) Node::damaged(offset);
    if (!Summary::matters(node, window_)) return;
    if (node.last < window_.start) {
      for (const auto& item : Summary::decode(node)) summary_.add_from_before(item);
    } else if (node.level <= window_.level || node.is_exact()) {
      for (const auto& item : Summary::decode(node)) summary_.add(item);
    } else if (node.children.empty()) {
      add_rows(load(node.row_group), node, offset);
    } else {
      for (uint64_t child : node.children) {
        if (child >= offset) Node::damaged(offset);
        visit(file, load, child, Node::read(file, child), lowest, depth + 1);
        lowest = child + 1;
      }
    }
  }

  void add_rows(const Rows& rows, const Node& leaf, uint64_t offset) {
    if (leaf.first_row > rows.size || leaf.row_count > rows.size - leaf.first_row) {
      Node::damaged(offset);
    }
    for (size_t i = leaf.first_row, end = i + leaf.row_count; i < end; ++i) {
      if (rows.ts[i] >= window_.end) continue;
      if constexpr (std::is_same_v<Summary, Marks>) {
        int64_t dur = rows.dur ? rows.dur[i] : 0;
        if (dur >= 0 && wrapping_add(rows.ts[i], dur) < window_.start) continue;
      }
      summary_.add(Summary::from_row(rows, i));
    }
  }

  Window window_;
  Summary summary_;
};

// Adds to each of `bins`, which divide start to end equally, the rows of a tree that start in it.
template <class Summary>
void count_starts(std::string_view file, uint64_t root, int64_t start, int64_t end,
                  std::span<double> bins) {
  const auto size = static_cast<double>(bins.size());
  const double scale = size / std::max(1.0, static_cast<double>(wrapping_sub(end, start)));
  auto position_of = [&](int64_t ts) {
    double position = static_cast<double>(wrapping_sub(ts, start)) * scale;
    return std::clamp(position, 0.0, std::nextafter(size, 0.0));
  };
  // Rows are taken to be spread over their bucket, or the strip would show a rhythm of its own.
  const Node node = Node::read(file, root);
  const int64_t width = int64_t{1} << node.level;
  for (const auto& item : Summary::decode(node)) {
    const int64_t bucket = item.start & -width;
    double from = position_of(node.is_exact() ? item.start : std::max(bucket, node.first));
    double to =
        node.is_exact() ? from : position_of(std::min(wrapping_add(bucket, width), node.last));
    for (double bin = std::floor(from); bin <= std::max(from, to); ++bin) {
      double share = to > from ? (std::min(to, bin + 1) - std::max(from, bin)) / (to - from) : 1;
      bins[static_cast<size_t>(bin)] += share * static_cast<double>(item.count);
    }
  }
}

}  // namespace traceglass::tiles
