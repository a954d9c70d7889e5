#include "analysis/call_tree.hpp"

#include <bit>

namespace traceglass::analysis {
namespace {

// Each pass places one more level of regions within regions. Deeper ones count as outermost.
constexpr int kMaxLocatingPasses = 16;

template <class Visit>
void for_each_bit(uint32_t bits, Visit visit) {
  for (; bits; bits &= bits - 1) visit(std::countr_zero(bits));
}

}  // namespace

CallTree::CallTree(Range range, bool per_thread, std::string scratch_directory, unsigned threads,
                   unsigned shares)
    : durations(std::move(scratch_directory), threads, shares),
      range_(range),
      per_thread_(per_thread),
      max_paths_(kMaxPaths / shares),
      reach_(range.start, range.end) {}

void CallTree::set_far_parents(std::span<const int64_t> children,
                               std::span<const int64_t> parents) {
  regions_ = Regions(children, parents);
  locating_pass_ = !children.empty();
}

void CallTree::add_switches(const Source& source, std::span<const int32_t> track,
                            std::span<const int64_t> ts, std::span<const int64_t> dur) {
  if (!std::ranges::count(sources_with_switches_, source.id_base)) {
    sources_with_switches_.push_back(source.id_base);
  }
  for (size_t i = 0; i < ts.size(); ++i) {
    if (checked(source.tracks, track[i]) == TrackUse::skipped) continue;
    absences_by_track_[source.track_base + track[i]].add(source.time(ts[i]),
                                                         source.time(ts[i] + dur[i]));
  }
}

// The work for each span is inlined here, and what is rare is kept out.
[[gnu::flatten]] void CallTree::feed(const Source& source, const SpanRows& rows) {
  walk_.feed(source, rows, *this);
}

bool CallTree::end_pass() {
  walk_.close(*this);
  if (!locating_pass_) return sum_tags(), false;
  auto is_unplaced = [](const Region& each) {
    return each.part != Part::outside && each.node == kNone;
  };
  if (std::ranges::any_of(regions_.all, is_unplaced) && ++locating_pass_ <= kMaxLocatingPasses) {
    return true;
  }
  locating_pass_ = 0;
  for (Region& region : regions_.all) {
    if (region.node == kNone) region.part = Part::outside;
    if (region.part != Part::counted) continue;
    nodes[region.node].has_regions = true;
    reach_ = {std::min(reach_.first, region.ts), std::max(reach_.second, region.end + 1)};
  }
  return true;
}

bool CallTree::join(CallTree& later) {
  max_paths_ = kMaxPaths;
  std::vector<NodeId> here(later.nodes.size(), kRoot);
  for (NodeId id = 0; id < here.size(); ++id) {
    const Node& theirs = later.nodes[id];
    if (theirs.is_thread) {
      here[id] = nodes.size();
      nodes.push_back(theirs);
      continue;
    }
    if (id != kRoot) here[id] = child_of(here[theirs.parent], theirs.name, theirs.site);
    Node& ours = nodes[here[id]];
    ours.calls.add(theirs.calls), ours.extent.add(theirs.extent);
    ours.context += theirs.context;
    ours.unfinished += theirs.unfinished;
    ours.thread_time += theirs.thread_time;
  }
  const std::vector<int64_t>& times = later.thread_time_by_name;
  thread_time_by_name.resize(std::max(thread_time_by_name.size(), times.size()));
  for (size_t name = 0; name < times.size(); ++name) thread_time_by_name[name] += times[name];

  off_cpu.join(later.off_cpu, here), on_cpu.join(later.on_cpu, here);
  skipped.join(later.skipped, here);
  const std::vector<std::string> names = later.tag_names();
  for (size_t theirs = 0; theirs < names.size(); ++theirs) {
    const uint32_t tag = figure_reader_.tag_of(names[theirs]);
    if (tag == kMaxTags - 1) return false;
    if (theirs >= later.tags.size()) continue;
    if (tag >= tags.size()) tags.resize(tag + 1);
    tags[tag].total.join(later.tags[theirs].total, here);
    tags[tag].self.join(later.tags[theirs].self, here);
  }
  durations.join(std::move(later.durations), std::move(here));
  return true;
}

int64_t CallTree::all_self() const {
  int64_t sum = 0;
  for (const Node& node : nodes) sum += node.calls.self;
  return sum;
}

NodeId CallTree::child_of(NodeId parent, NameId name, int64_t site) {
  return children_.find(parent, name, [&] {
    if (nodes.size() > max_paths_) throw TooManyPaths();
    nodes.push_back({.parent = parent, .name = name, .site = site});
    return static_cast<NodeId>(nodes.size() - 1);
  });
}

[[gnu::noinline]] void CallTree::begin_track(const Source& source, int32_t track) {
  ++track_;
  id_base_ = source.id_base;
  track_time_ = 0;
  if (per_thread_) {
    track_root_ = nodes.size();
    nodes.push_back(
        {.parent = kRoot, .name = checked(source.track_names, track), .is_thread = true});
  }
  const bool is_known = std::ranges::count(sources_with_switches_, source.id_base);
  absences_ = is_known ? &absences_by_track_[source.track_base + track] : nullptr;
}

void CallTree::enter(Open& open, Open* parent, std::string_view args) {
  open.part = range_.part_of(open, parent);
  NodeId caller = track_root_;
  if (parent) caller = parent->node, open.tags = parent->tags;
  if (!regions_.all.empty()) caller = join_regions(open, parent, caller);
  if (open.part == Part::outside) return;
  if (caller != kNone)
    open.node = child_of(caller, open.call.name, id_base_ + open.call.site),
    __builtin_prefetch(&nodes[open.node], 1);
  if (!args.empty() || absences_) add_figures(open, args);
  if (locating_pass_ && open.own_region != kNone) {
    regions_.all[open.own_region] = {.ts = open.call.ts,
                                     .end = open.call.end,
                                     .node = open.node,
                                     .outer = open.region,
                                     .tags = open.tags,
                                     .part = open.part};
  }
}

// Gives the node of the call's true parent.
[[gnu::noinline]] NodeId CallTree::join_regions(Open& open, const Open* parent, NodeId caller) {
  open.own_region = regions_.opened_by(open.call.id);
  RegionId body_of = parent ? parent->own_region : kNone;
  if (parent) open.region = parent->region;
  if (RegionId far = regions_.far_parent_of(open.call.id); far != kNone) {
    const Region& region = regions_.all[far];
    // In the first pass, a parent that has not been seen may be yet to come.
    if (region.part != Part::outside || locating_pass_ == 1) {
      body_of = far, caller = region.node, open.tags = region.tags;
    }
  }
  if (body_of != kNone && regions_.all[body_of].part != Part::outside) {
    open.region = body_of;
    if (!locating_pass_) regions_.all[body_of].add_body(open.call, track_);
  }
  return caller;
}

[[gnu::noinline]] void CallTree::add_figures(Open& open, std::string_view args) {
  const SpanFigures& figures = figure_reader_.read(args);
  const uint32_t outer_tags = open.tags;
  // A tag's time is that of its outermost counted calls.
  if (open.part == Part::counted) open.tags |= figures.tags;
  if (locating_pass_ || !range_.selects(open.call)) return;
  if (figures.skipped) skipped.add(open.node, figures.skipped);
  if (open.part != Part::counted) return;

  const int64_t from = range_.from(open.call), to = range_.to(open.call);
  const bool is_whole = from == open.call.ts && to == open.call.end;
  int64_t off = absences_ ? absences_->between(from, to) : -1;
  if (figures.off_cpu >= 0 && is_whole) off = std::min(figures.off_cpu, to - from);
  if (off >= 0) off_cpu.add(open.node, off), on_cpu.add(open.node, to - from - off);

  for_each_bit(open.tags & ~outer_tags, [&](int tag) { add_tagged(open, tag, to - from); });
  for (auto [tag, time] : figures.tag_ns) {
    if (open.tags >> tag & 1) continue;
    if (!is_whole) time = __int128_t{time} * (to - from) / (open.call.end - open.call.ts);
    add_tagged(open, tag, time);
    tags[tag].self.add(open.node, time);
  }
}

void CallTree::add_tagged(const Open& open, uint32_t tag, int64_t time) {
  if (tag >= tags.size()) tags.resize(tag + 1), tagged_by_region_.resize(tag + 1);
  tags[tag].total.add(open.node, time);
  if (open.region == kNone) return;
  tagged_by_region_[tag].resize(regions_.all.size());
  tagged_by_region_[tag][open.region] += time;
}

[[gnu::noinline]] void CallTree::add_self_to_tags(const Open& open, int64_t self) {
  for_each_bit(open.tags, [&](size_t tag) {
    if (tag >= tags.size()) tags.resize(tag + 1), tagged_by_region_.resize(tag + 1);
    tags[tag].self.add(open.node, self);
  });
}

[[gnu::noinline]] void CallTree::add_serial_call(const Open& open) {
  if (open.own_region == kNone && open.call.child_dur) serial_calls_[open.node].add(open.call);
}

void CallTree::leave(Open& open, Open* parent) {
  if (locating_pass_ || open.part == Part::outside) return;
  Node& node = nodes[open.node];
  const Call& call = open.call;
  int64_t time = open.inner;
  if (open.part == Part::counted) {
    time = range_.to(call) - range_.from(call);
    const int64_t self = open.self.of(range_, call);
    node.calls.add(call.id, time, self);
    node.extent.add({range_.from(call), range_.to(call)});
    durations.add(open.node, time);
    if (!regions_.all.empty() && node.has_regions) add_serial_call(open);
    if (open.tags) add_self_to_tags(open, self);
  } else {
    node.context += time;
    if (call.is_unfinished && range_.selects(call)) {
      ++node.unfinished, node.extent.add({.start = range_.from(call)});
    }
  }
  if (time && node.last_track != track_) touch(open.node);
  if (!parent) return void(track_time_ += time);
  parent->inner += time;
  if (range_.fit == Fit::clipped) parent->self.note_child(range_, call);
}

[[gnu::noinline]] void CallTree::touch(NodeId node) {
  nodes[node].last_track = track_;
  touched_.push_back(node);
}

[[gnu::noinline]] void CallTree::end_track() {
  nodes[kRoot].context += track_time_;
  if (per_thread_) nodes[track_root_].context = nodes[track_root_].thread_time = track_time_;
  for (NodeId id : touched_) {
    Node& node = nodes[id];
    node.thread_time += track_time_;
    if (node.name >= last_track_by_name_.size()) {
      last_track_by_name_.resize(node.name + 1), thread_time_by_name.resize(node.name + 1);
    }
    if (std::exchange(last_track_by_name_[node.name], track_) != track_) {
      thread_time_by_name[node.name] += track_time_;
    }
  }
  touched_.clear();
}

// Makes each node's tagged time inclusive, scaling what ran in parallel back to wall time.
void CallTree::sum_tags() {
  if (tags.empty()) return;
  std::vector<RegionId> inner_first;
  for (RegionId id = 0; id < regions_.all.size(); ++id) {
    if (regions_.all[id].part != Part::outside) inner_first.push_back(id);
  }
  std::ranges::sort(inner_first, std::greater(),
                    [&](RegionId id) { return regions_.all[id].node; });
  for (size_t tag = 0; tag < tags.size(); ++tag) {
    Tally& total = tags[tag].total;
    if (std::vector<int64_t>& tagged = tagged_by_region_[tag]; !tagged.empty()) {
      for (RegionId id : inner_first) {
        const Region& region = regions_.all[id];
        total.add(region.node, region.scaled(tagged[id]) - tagged[id]);
        if (region.outer != kNone) tagged[region.outer] += region.scaled(tagged[id]);
      }
    }
    for (NodeId node = total.values.size(); node-- > 1;) total.add(nodes[node].parent, total[node]);
  }
}

}  // namespace traceglass::analysis
