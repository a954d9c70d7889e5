#pragma once

#include <map>

#include "tiles/node.hpp"

namespace traceglass::tiles {

// One span or instant, or all the short ones that start in one bucket of one drawing row.
struct Mark {
  int64_t start, end;
  int64_t id;  // id and site are those of the longest
  uint32_t site, row;
  uint64_t count;
  int64_t covered, longest;
  bool unfinished;
};

// Summarises spans and instants. Those at least a bucket long stay exact.
class Marks {
 public:
  using Item = Mark;

  // So do those that reach past `keep_after`: later windows need them, whatever their level.
  Marks(const Window& window, int64_t keep_after) : window_(window), keep_after_(keep_after) {}

  static Mark from_row(const Rows& rows, size_t i) {
    int64_t dur = rows.dur ? rows.dur[i] : 0;
    return {rows.ts[i],
            dur < 0 ? kForever : wrapping_add(rows.ts[i], dur),
            rows.id_at(i),
            rows.site ? static_cast<uint32_t>(rows.site[i]) : 0,
            rows.row ? static_cast<uint32_t>(rows.row[i]) : 0,
            1,
            dur,
            dur,
            dur < 0 || (rows.unfinished && rows.unfinished[i])};
  }
  static void describe(const Mark& mark, Root& root) {
    root.end = std::max(root.end, mark.end == kForever ? mark.start : mark.end);
    root.drawing_rows = std::max(root.drawing_rows, mark.row + 1);
  }

  // Each drawing row's marks must come in time order.
  void add(const Mark& mark) {
    if (mark.row < window_.first_row || mark.row >= window_.end_row) return;
    if (mark.start >= window_.end) return;
    if (mark.start < window_.start && mark.end <= window_.start) return;
    Row& row = row_at(mark.row - window_.first_row);
    const int level = window_.level;
    if (mark.count == 1 && (mark.unfinished || mark.longest >> level || mark.end > keep_after_ ||
                            mark.start < window_.start)) {
      return row.marks.push_back(mark);
    }
    if (row.open == kNone || row.marks[row.open].start >> level != mark.start >> level) {
      row.open = row.marks.size();
      return row.marks.push_back(mark);
    }
    Mark& bucket = row.marks[row.open];
    bucket.count += mark.count;
    bucket.covered = wrapping_add(bucket.covered, mark.covered);
    if (mark.longest > bucket.longest) {
      bucket.longest = mark.longest, bucket.id = mark.id, bucket.site = mark.site;
    }
  }

  // A summary too coarse for the window can still say what reaches into it from before.
  void add_from_before(const Mark& mark) {
    if (mark.count == 1) add(mark);
  }
  static bool matters(const Node& node, const Window& window) {
    return node.first < window.end && (node.last >= window.start || node.end > window.start);
  }

  std::vector<Mark> finish();
  static void encode(const std::vector<Mark>& marks, const Node& node, Bytes& out);
  static std::vector<Mark> decode(const Node& node);

 private:
  static constexpr size_t kNone = SIZE_MAX, kDenseRows = 1 << 17;
  struct Row {
    std::vector<Mark> marks;
    size_t open = kNone;  // the bucket being filled
  };

  Row& row_at(size_t index) {
    if (index >= kDenseRows) return deep_rows_[index];
    if (index >= rows_.size()) rows_.resize(index + 1);
    return rows_[index];
  }

  Window window_;
  int64_t keep_after_;
  std::vector<Row> rows_;
  std::map<size_t, Row> deep_rows_;  // a damaged file may name any row
};

}  // namespace traceglass::tiles
