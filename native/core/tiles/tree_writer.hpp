#pragma once

#include <algorithm>

#include "tiles/node.hpp"

namespace traceglass::tiles {

// Builds the trees of one layer while its row groups are written. Summary is Marks or Values.
// Nodes are written children first, and memory holds at most kFanOut of each height.
template <class Summary>
class TreeWriter {
 public:
  void add_row_group(const Rows& rows) {
    for (size_t first = 0, end = 0; first < rows.size; first = end) {
      for (end = first + 1; end < rows.size && rows.track[end] == rows.track[first];) ++end;
      if (roots_.empty() || roots_.back().track != rows.track[first]) {
        close_tree();
        roots_.push_back({.track = rows.track[first], .start = rows.ts[first]});
      }
      push(0, leaf(rows, first, end));
    }
    ++row_group_;
  }

  std::vector<Root> finish() {
    close_tree();
    return std::move(roots_);
  }

  // The bytes that belong at the end of the file now.
  Bytes take_output() {
    taken_ += output_.size();
    return std::exchange(output_, {});
  }

 private:
  using Items = std::vector<typename Summary::Item>;
  struct Written {
    Node node;
    uint64_t offset;
    Items items;
  };

  static Summary summary_for(Node& node) {
    node.choose_level();
    return Summary({INT64_MIN, INT64_MAX, node.level}, node.last);
  }

  Written leaf(const Rows& rows, size_t first, size_t end) {
    Node node;
    auto [earliest, latest] = std::minmax_element(rows.ts + first, rows.ts + end);
    node.first = *earliest;
    node.end = node.last = *latest;
    node.row_count = end - first;
    node.row_group = row_group_;
    node.first_row = first;
    Summary summary = summary_for(node);
    Root& root = roots_.back();
    root.start = std::min(root.start, node.first);
    for (size_t i = first; i < end; ++i) {
      auto item = Summary::from_row(rows, i);
      node.end = std::max(node.end, item.end);
      Summary::describe(item, root);
      summary.add(item);
    }
    return write(std::move(node), summary.finish());
  }

  Written parent(const std::vector<Written>& children) {
    Node node;
    node.first = INT64_MAX;
    node.end = node.last = INT64_MIN;
    for (const Written& child : children) {
      node.first = std::min(node.first, child.node.first);
      node.last = std::max(node.last, child.node.last);
      node.end = std::max(node.end, child.node.end);
      node.row_count += child.node.row_count;
      node.children.push_back(child.offset);
    }
    Summary summary = summary_for(node);
    for (const Written& child : children) {
      for (const auto& item : child.items) summary.add(item);
    }
    return write(std::move(node), summary.finish());
  }

  Written write(Node node, Items items) {
    Bytes encoded;
    Summary::encode(items, node, encoded);
    node.items = encoded.view();
    node.item_count = items.size();
    uint64_t offset = taken_ + output_.size();
    node.write(output_);
    node.items = {};
    return {std::move(node), offset, std::move(items)};
  }

  void push(size_t height, Written written) {
    if (height == waiting_.size()) waiting_.emplace_back();
    waiting_[height].push_back(std::move(written));
    if (waiting_[height].size() == kFanOut) {
      push(height + 1, parent(std::exchange(waiting_[height], {})));
    }
  }

  void close_tree() {
    for (size_t height = 0; height < waiting_.size(); ++height) {
      std::vector<Written> nodes = std::exchange(waiting_[height], {});
      if (nodes.empty()) continue;
      Written top = nodes.size() == 1 ? std::move(nodes[0]) : parent(nodes);
      if (height + 1 < waiting_.size()) {
        push(height + 1, std::move(top));
      } else {
        roots_.back().offset = top.offset;
        roots_.back().row_count = top.node.row_count;
      }
    }
    waiting_.clear();
  }

  std::vector<std::vector<Written>> waiting_;  // by height: the nodes that have no parent yet
  std::vector<Root> roots_;
  Bytes output_;
  uint64_t taken_ = 0;
  uint64_t row_group_ = 0;
};

}  // namespace traceglass::tiles
