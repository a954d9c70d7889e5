// The call tree of stack samples. A sample counts as a call of length 1 at every level.

#include "analysis/call_tree.hpp"

namespace traceglass::analysis {

void CallTree::set_stacks(std::span<const int32_t> parents, std::span<const int32_t> sites) {
  stack_parents_.assign(parents.begin(), parents.end());
  stack_sites_.assign(sites.begin(), sites.end());
  stack_nodes_.assign(parents.size(), kNone);
}

NodeId CallTree::node_of_stack(const Source& source, int32_t stack) {
  // A node from before this thread's root is another thread's.
  auto is_known = [&](NodeId node) { return node != kNone && node > track_root_; };
  std::vector<int32_t> unknown;
  for (; stack != 0 && !is_known(checked(stack_nodes_, stack)); stack = stack_parents_[stack]) {
    if (stack_parents_[stack] >= stack) throw InputError("a stack is its own caller");
    unknown.push_back(stack);
  }
  NodeId node = stack == 0 ? track_root_ : stack_nodes_[stack];
  for (auto each = unknown.rbegin(); each != unknown.rend(); ++each) {
    const int32_t site = stack_sites_[*each];
    node = child_of(node, checked(source.site_names, site), source.id_base + site);
    stack_nodes_[*each] = node;
  }
  return node;
}

void CallTree::feed_samples(const Source& source, std::span<const int32_t> track,
                            std::span<const int64_t> ts, std::span<const int32_t> stack) {
  for (size_t i = 0; i < ts.size(); ++i) {
    const int64_t time = source.time(ts[i]);
    if (checked(source.tracks, track[i]) == TrackUse::skipped || stack[i] == 0) continue;
    if (time < range_.start || time >= range_.end) continue;
    if (std::exchange(sampled_track_, source.track_base + track[i]) !=
        source.track_base + track[i]) {
      if (track_) end_track();
      begin_track(source, track[i]);
    }
    NodeId node = node_of_stack(source, stack[i]);
    ++nodes[node].calls.self, ++track_time_;
    nodes[node].extent.add({time, time});
    for (; node != track_root_ && nodes[node].last_track != track_; node = nodes[node].parent) {
      touch(node);
    }
  }
}

void CallTree::end_samples() {
  if (track_) end_track();
  has_durations = false;
  for (NodeId id = nodes.size() - 1; id > kRoot; --id) {
    Node& node = nodes[id];
    if (node.is_thread) continue;
    node.calls.count = node.calls.sum += node.calls.self;
    Node& parent = nodes[node.parent];
    if (node.parent == kRoot || parent.is_thread) continue;
    parent.calls.sum += node.calls.sum, parent.extent.add(node.extent);
  }
}

}  // namespace traceglass::analysis
