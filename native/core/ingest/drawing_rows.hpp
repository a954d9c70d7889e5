#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace traceglass {

// Gives each span the first row below its parent's in which it covers nothing. Where spans nest,
// that is its depth; overlapping ones need more, and a tree of minima finds those in O(log rows).
class DrawingRows {
 public:
  uint32_t place(uint32_t lowest, int64_t ts, int64_t end) {
    uint32_t row = lowest >= rows_ || tree_[rows_ + lowest] <= ts ? lowest : first_free(lowest, ts);
    occupy(row, end);
    return row;
  }

  void occupy(uint32_t row, int64_t end) {
    while (row >= rows_) grow();
    size_t node = rows_ + row;
    tree_[node] = end;
    if (!indexed_) return;
    while (node /= 2) tree_[node] = std::min(tree_[2 * node], tree_[2 * node + 1]);
  }

 private:
  uint32_t first_free(uint32_t lowest, int64_t ts) {
    if (!indexed_) index();
    size_t node = rows_ + lowest;
    while (tree_[node] > ts) {
      while (node & 1) node /= 2;
      if (node == 0) return rows_;
      ++node;
    }
    while (node < rows_) node = 2 * node + (tree_[2 * node] > ts);
    return static_cast<uint32_t>(node - rows_);
  }

  void index() {
    for (size_t node = rows_; --node;) tree_[node] = std::min(tree_[2 * node], tree_[2 * node + 1]);
    indexed_ = true;
  }

  void grow() {
    uint32_t rows = std::max(4u, 2 * rows_);
    std::vector<int64_t> tree(2 * size_t{rows}, INT64_MIN);
    std::copy(tree_.begin() + rows_, tree_.end(), tree.begin() + rows);
    tree_ = std::move(tree);
    rows_ = rows;
    indexed_ = false;
  }

  uint32_t rows_ = 0;
  std::vector<int64_t> tree_;  // the second half holds when each row is free again
  bool indexed_ = false;       // whether the first half is kept up to date
};

}  // namespace traceglass
