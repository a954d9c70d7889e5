// Every view merges the nodes of the call tree into the rows of another tree. Nodes are visited in
// preorder, so a row can tell a node that lies inside one it already has: recursion counts once.

#include "analysis/tree_view.hpp"

#include <queue>

namespace traceglass::analysis {
namespace {

using RowId = uint32_t;

// A bottom-up tree can be far larger than the tree that it turns over.
constexpr size_t kMaxCallerLevels = 256, kMaxCallerRows = 1'000'000;

// The children of every item of a tree whose parents come first.
class Children {
 public:
  template <class Items>
  explicit Children(const Items& items) : starts_(items.size() + 2), all_(items.size()) {
    for (size_t i = 1; i < items.size(); ++i) ++starts_[items[i].parent + 2];
    for (size_t i = 2; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    for (size_t i = 1; i < items.size(); ++i) all_[starts_[items[i].parent + 1]++] = i;
  }
  std::span<uint32_t> of(uint32_t item) {
    return {all_.data() + starts_[item], all_.data() + starts_[item + 1]};
  }

 private:
  std::vector<uint32_t> starts_, all_;
};

struct Row {
  RowId parent;
  NameId name;
  uint32_t depth;  // the root has 0
  int64_t site;
  Figures calls = {};
  Extent extent = {};
  int64_t total = 0, unfinished = 0, thread_time = 0, frame_time = 0;
  uint32_t covered_until = 0;  // in preorder
  NodeId last_frame = kNone;
  uint32_t shown_as = 0;  // counts the shown rows from 1
  bool is_thread = false, is_cut = false;
};

struct NamedTally {
  std::string name;
  const Tally* by_node;
  bool is_inclusive;
  Tally by_row = {};
};

class View {
 public:
  View(const CallTree& tree, const ViewOptions& options);
  Columns columns();

 private:
  void order_nodes();
  RowId row_of(RowId parent, NodeId named_after);
  void merge(RowId row, NodeId node);
  void merge_nodes();
  void add_callers();
  int64_t weight(RowId row) const;
  std::vector<uint8_t> relevance() const;
  void choose_rows(Children& children, const std::vector<uint8_t>& relevance);
  std::vector<Spread> spreads() const;  // by place among the shown rows

  const CallTree& tree_;
  const std::vector<Node>& nodes_;
  const ViewOptions& options_;
  std::vector<NodeId> preorder_, frame_of_;
  std::vector<uint32_t> position_, subtree_size_;
  std::vector<Row> rows_{{kNone, kNone, 0, -1}};
  std::vector<RowId> row_of_node_;  // the deepest that has it
  uint32_t shown_ = 0;
  ChildIndex index_;
  std::vector<NamedTally> tallies_;
};

View::View(const CallTree& tree, const ViewOptions& options)
    : tree_(tree), nodes_(tree.nodes), options_(options), row_of_node_(nodes_.size(), kNone) {
  if (!tree.off_cpu.values.empty()) {
    tallies_ = {{"on_cpu", &tree.on_cpu, true}, {"off_cpu", &tree.off_cpu, true}};
  }
  if (!tree.skipped.values.empty()) tallies_.push_back({"skipped", &tree.skipped, false});
  const std::vector<std::string> names = tree.tag_names();
  for (size_t tag = 0; tag < tree.tags.size(); ++tag) {
    if (tree.tags[tag].total.values.empty()) continue;
    tallies_.push_back({"tag:" + names[tag], &tree.tags[tag].total, true});
    tallies_.push_back({"tag_self:" + names[tag], &tree.tags[tag].self, false});
  }
  order_nodes();
  // Growing would briefly hold the rows twice; what stays unused is never touched.
  rows_.reserve(preorder_.size() + 1);
  merge_nodes();
  if (options.direction == Direction::bottom_up) add_callers();
}

// Leaves out the nodes that hold nothing of the selection.
void View::order_nodes() {
  subtree_size_.assign(nodes_.size(), 0);
  for (NodeId id = nodes_.size() - 1; id > kRoot; --id) {
    const Node& node = nodes_[id];
    subtree_size_[id] += subtree_size_[id] || node.calls.count || node.unfinished;
    subtree_size_[node.parent] += subtree_size_[id];
  }
  preorder_.resize(subtree_size_[kRoot]);
  position_.resize(nodes_.size());
  frame_of_.assign(nodes_.size(), kNone);
  std::vector<uint32_t> next_child(nodes_.size());
  for (NodeId id = 1; id < nodes_.size(); ++id) {
    const Node& node = nodes_[id];
    if (!subtree_size_[id]) continue;
    preorder_[position_[id] = next_child[node.parent]] = id;
    next_child[node.parent] += subtree_size_[id];
    next_child[id] = position_[id] + 1;
    if (node.is_thread) continue;
    const NodeId outer = frame_of_[node.parent];
    const bool is_frame =
        outer == kNone || (node.name == options_.frame && nodes_[outer].name != node.name);
    frame_of_[id] = is_frame ? id : outer;
  }
}

RowId View::row_of(RowId parent, NodeId named_after) {
  const Node& node = nodes_[named_after];
  auto make = [&] {
    rows_.push_back({parent, node.name, rows_[parent].depth + 1, node.site});
    rows_.back().is_thread = node.is_thread;
    return static_cast<RowId>(rows_.size() - 1);
  };
  const bool is_own_row = options_.direction == Direction::top_down && options_.focus == kNone;
  return node.is_thread || is_own_row ? make() : index_.find(parent, node.name, make);
}

void View::merge(RowId id, NodeId node_id) {
  Row& row = rows_[id];
  const Node& node = nodes_[node_id];
  row_of_node_[node_id] = id;
  row.calls.add(node.calls), row.extent.add(node.extent);
  row.unfinished += node.unfinished;
  const bool is_outermost = position_[node_id] >= row.covered_until;
  for (NamedTally& tally : tallies_) {
    if (is_outermost || !tally.is_inclusive) tally.by_row.add(id, (*tally.by_node)[node_id]);
  }
  if (!is_outermost) return;
  // Several paths may have run on several threads, which only their name has kept count of.
  const bool is_first = row.covered_until == 0;
  const auto& by_name = tree_.thread_time_by_name;
  if (is_first || nodes_[preorder_[0]].is_thread) {
    row.thread_time = std::max(row.thread_time, node.thread_time);
  } else if (node.name < by_name.size()) {
    row.thread_time = by_name[node.name];
  }
  row.covered_until = position_[node_id] + subtree_size_[node_id];
  row.total += node.total();
  const NodeId frame = frame_of_[node_id];
  if (frame != kNone && std::exchange(row.last_frame, frame) != frame) {
    row.frame_time += nodes_[frame].total();
  }
}

void View::merge_nodes() {
  RowId top = 0;  // the root, or the current thread
  for (NodeId id : preorder_) {
    const Node& node = nodes_[id];
    const RowId caller = row_of_node_[node.parent];
    const bool is_wanted = options_.focus == kNone || node.name == options_.focus;
    if (node.is_thread) {
      merge(top = row_of(0, id), id);
    } else if (options_.direction != Direction::top_down) {
      if (is_wanted) merge(row_of(top, id), id);
    } else if (caller != kNone && caller != top) {
      merge(row_of(caller, id), id);
    } else if (is_wanted) {
      merge(row_of(top, id), id);
    }
  }
}

// Level by level, each node goes into the row that names one more of its callers.
void View::add_callers() {
  std::vector<std::pair<NodeId, NodeId>> climbing;  // a node, and the caller that it has reached
  for (NodeId id : preorder_) {
    if (row_of_node_[id] != kNone && !nodes_[id].is_thread) climbing.emplace_back(id, id);
  }
  size_t level_start = 1;
  for (size_t level = 1; !climbing.empty(); ++level) {
    // Below a row that is too light to be shown, none will be.
    int64_t lightest = 0;
    if (options_.matches.empty() && rows_.size() - level_start > options_.max_rows) {
      std::vector<int64_t> weights;
      for (RowId row = level_start; row < rows_.size(); ++row) weights.push_back(weight(row));
      std::ranges::nth_element(weights, weights.begin() + options_.max_rows, std::greater());
      lightest = weights[options_.max_rows];
    }
    level_start = rows_.size();
    const bool is_last =
        level > std::min(options_.max_depth, kMaxCallerLevels - 1) || rows_.size() > kMaxCallerRows;
    size_t kept = 0;
    for (auto [node, reached] : climbing) {
      const NodeId caller = nodes_[reached].parent;
      const RowId row = row_of_node_[node];
      if (caller == kRoot || nodes_[caller].is_thread || weight(row) < lightest) continue;
      rows_[row].is_cut = is_last;
      if (is_last) continue;
      merge(row_of(row, caller), node);
      climbing[kept++] = {node, caller};
    }
    climbing.resize(kept);
  }
}

int64_t View::weight(RowId id) const {
  const Row& row = rows_[id];
  const bool is_by_total = options_.direction == Direction::top_down || options_.focus != kNone;
  return is_by_total || row.is_thread ? row.total : row.calls.self;
}

// 2 on the way to a match, 1 below one, otherwise 0.
std::vector<uint8_t> View::relevance() const {
  std::vector<uint8_t> relevance(rows_.size(), options_.matches.empty());
  auto matches = [&](RowId id) {
    return rows_[id].name < options_.matches.size() && options_.matches[rows_[id].name];
  };
  for (RowId id = 1; id < rows_.size(); ++id)
    relevance[id] = matches(id) || relevance[rows_[id].parent];
  for (RowId id = rows_.size() - 1; id > 0; --id) {
    if (matches(id) || relevance[id] == 2) relevance[id] = relevance[rows_[id].parent] = 2;
  }
  return relevance;
}

void View::choose_rows(Children& children, const std::vector<uint8_t>& relevance) {
  std::priority_queue<std::tuple<uint8_t, int64_t, int64_t>> waiting;
  RowId id = 0;
  while (shown_ < options_.max_rows) {
    for (RowId child : children.of(id)) {
      const Row& row = rows_[child];
      const bool is_empty = row.is_thread && children.of(child).empty();
      if (relevance[child] && row.depth <= options_.max_depth && !is_empty) {
        waiting.emplace(relevance[child], weight(child), -int64_t{child});
      }
    }
    if (waiting.empty()) return;
    id = -std::get<2>(waiting.top());
    waiting.pop();
    rows_[id].shown_as = ++shown_;
  }
}

std::vector<Spread> View::spreads() const {
  std::vector<Spread> spreads(shown_ + 1);
  if (!tree_.has_durations) return spreads;
  // The rows of one bottom-up level share no node, and neither do any of the other views.
  const bool is_by_level = options_.direction == Direction::bottom_up;
  auto is_as_parent = [&](const Row& row) {
    return is_by_level && row.calls.count == rows_[row.parent].calls.count;
  };
  uint32_t deepest = 1;
  for (const Row& row : rows_) deepest = std::max(deepest, is_by_level ? row.depth : 1);
  std::vector<RowId> row_of_node = row_of_node_;
  std::vector<uint32_t> group_of_row(rows_.size(), kNone);
  for (uint32_t level = deepest; level > 0; --level) {
    std::vector<RowId> groups;
    std::vector<int64_t> counts;
    std::vector<uint32_t> group_of_node(nodes_.size(), kNone);
    for (NodeId node : preorder_) {
      const RowId id = row_of_node[node];
      if (id == kNone || (is_by_level && rows_[id].depth != level)) continue;
      const Row& row = rows_[id];
      row_of_node[node] = row.parent;
      if (!row.shown_as || is_as_parent(row)) continue;
      if (group_of_row[id] == kNone) {
        group_of_row[id] = groups.size();
        groups.push_back(id), counts.push_back(row.calls.count);
      }
      group_of_node[node] = group_of_row[id];
    }
    const std::vector<Spread> found = tree_.durations.spreads(group_of_node, std::move(counts));
    for (size_t group = 0; group < groups.size(); ++group) {
      spreads[rows_[groups[group]].shown_as] = found[group];
    }
  }
  for (const Row& row : rows_) {
    if (row.shown_as && is_as_parent(row))
      spreads[row.shown_as] = spreads[rows_[row.parent].shown_as];
  }
  return spreads;
}

Columns View::columns() {
  Children children(rows_);
  const std::vector<uint8_t> relevant = relevance();
  choose_rows(children, relevant);
  const std::vector<Spread> spread = spreads();

  Columns out;
  std::vector<std::pair<RowId, int64_t>> waiting{{0, -1}};  // with its parent's place in the output
  for (int64_t place = -1; !waiting.empty(); ++place) {
    const auto [id, parent_place] = waiting.back();
    waiting.pop_back();
    const Row& row = rows_[id];
    const size_t before = waiting.size();
    int64_t hidden = row.is_cut;
    for (RowId child : children.of(id)) {
      if (rows_[child].shown_as) waiting.emplace_back(child, place);
      hidden += !rows_[child].shown_as && relevant[child];
    }
    std::ranges::sort(std::span(waiting).subspan(before), {}, [&](const auto& child) {
      return std::pair(weight(child.first), ~child.first);
    });
    // The first row is the root. It says how many of the outermost rows are hidden.
    out.next_row();
    out.put("parent", parent_place), out.put("depth", int64_t{row.depth} - 1);
    out.put("name", id ? int64_t{row.name} : -1), out.put("site", row.site);
    out.put("is_thread", row.is_thread), out.put("hidden", hidden);
    out.put(row.calls), spread[row.shown_as].put(out);
    out.put("total", id ? row.total : nodes_[kRoot].total()), out.put("weight", weight(id));
    out.put("unfinished", row.unfinished);
    out.put("start", row.extent.start), out.put("end", row.extent.end);
    out.put("thread_time", row.thread_time), out.put("frame_time", row.frame_time);
    for (const NamedTally& tally : tallies_) out.put(tally.name, tally.by_row[id]);
  }
  return out;
}

}  // namespace

Columns view_of(const CallTree& tree, const ViewOptions& options) {
  return View(tree, options).columns();
}

}  // namespace traceglass::analysis
