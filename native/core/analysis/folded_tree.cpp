#include "analysis/folded_tree.hpp"

#include <utility>

namespace traceglass::analysis {
namespace {

constexpr uint32_t kOverflowPlace = kNone;

}  // namespace

FoldedTree::FoldedTree(Range range, int64_t least_time, size_t max_rows,
                       std::string scratch_directory, unsigned threads)
    : range_(range),
      max_rows_(max_rows),
      finder_(std::in_place, range, least_time),
      durations_(std::move(scratch_directory), threads) {}

void FoldedTree::feed(const Source& source, const SpanRows& rows) {
  finder_ ? finder_->feed(source, rows) : walk_.feed(source, rows, *this);
}

bool FoldedTree::end_pass() {
  if (!finder_) return walk_.close(*this), marks_ = std::vector<Mark>(), false;
  marks_ = finder_->finish();
  finder_.reset();
  return true;
}

void FoldedTree::begin_track(const Source& source, int32_t track) {
  thread_ = {};
  thread_.row = rows_.size();
  rows_.push_back(
      {kNone, Kind::thread, checked(source.track_names, track), source.track_base + track, 0});
}

void FoldedTree::end_track() {
  end_children(thread_);
  rows_[thread_.row].context = thread_.inner;
}

NodeId FoldedTree::row_at(NodeId parent, uint32_t place, Kind kind, const Call& call) {
  if (rows_[parent].kind == Kind::others) return parent;
  auto make = [&] {
    rows_.push_back({parent, kind, call.name, rows_[parent].track, range_.from(call)});
    rows_.back().is_in_loop = rows_[parent].is_in_loop || kind == Kind::group;
    return static_cast<NodeId>(rows_.size() - 1);
  };
  NodeId row =
      index_.find(parent, place, [&] { return rows_.size() < max_rows_ ? make() : kNone; });
  if (row != kNone) return row;
  kind = Kind::others, overflowed_ = true;
  return index_.find(parent, kOverflowPlace, make);
}

void FoldedTree::start_run(State& caller, const Call& call, Mark mark) {
  const bool follows_others = caller.run.row != kNone && rows_[caller.run.row].kind == Kind::others;
  end_loop(caller.run);
  const bool goes_on = mark.in_group && !mark.period;
  // The marks are of the first pass, and only a damaged store gives other calls in the second.
  if (goes_on && caller.group.row == kNone) throw InputError("a span lies outside its parent");
  if (!goes_on || caller.place_in_group == caller.period) end_group_iteration(caller);
  NodeId row = caller.group.row;
  if (!goes_on) {
    end_loop(caller.group);
    Kind kind = mark.period ? Kind::group : Kind::call;
    if (mark.is_short && !rows_[caller.row].is_in_loop) kind = Kind::others;
    caller.place += kind != Kind::others || !follows_others;
    row = row_at(caller.row, caller.place, kind, call);
    caller.period = mark.period;
    if (mark.period) caller.group.row = row;
  }
  if (mark.in_group) {
    if (caller.place_in_group == 0) {
      caller.iteration = {0, call.id, range_.from(call)};
    }
    row = row_at(row, caller.place_in_group++, Kind::call, call);
  }
  caller.run.row = row;
  rows_[row].is_in_loop |= mark.starts_run;
}

void FoldedTree::enter(Open& open, Open* parent, std::string_view) {
  open.part = range_.part_of(open, parent);
  if (open.part == Part::outside) return;
  const Mark mark = checked(marks_, next_mark_++);
  State& caller = caller_of(parent);
  if (caller.row == kNone) return;
  if (!mark.repeats || caller.run.row == kNone) start_run(caller, open.call, mark);
  if (rows_[caller.run.row].kind == Kind::call) open.row = caller.run.row;
}

void FoldedTree::leave(Open& open, Open* parent) {
  if (open.part == Part::outside) return;
  end_children(open);
  const Call& call = open.call;
  const bool is_counted = open.part == Part::counted;
  const int64_t time = is_counted ? range_.to(call) - range_.from(call) : open.inner;
  State& caller = caller_of(parent);
  caller.inner += time;
  if (range_.fit == Fit::clipped) caller.self.note_child(range_, call);
  if (caller.row == kNone) return;

  Row& row = rows_[caller.run.row];
  if (is_counted) {
    // The calls below a row of others have no rows, so their time stays with it.
    const int64_t self = row.kind == Kind::others ? time : open.self.of(range_, call);
    add_iteration(caller.run.row, {time, call.id, range_.from(call)}, self);
    row.end = range_.to(call);
    if (caller.group.row != kNone) rows_[caller.group.row].end = row.end;
    caller.iteration.dur += time;
  } else {
    row.context += time;
    row.unfinished += call.is_unfinished && range_.selects(call);
  }
  ++caller.run.repeats;
}

void FoldedTree::add_iteration(NodeId id, const Iteration& iteration, int64_t self) {
  Row& row = rows_[id];
  row.iterations.add(iteration.id, iteration.dur, self);
  durations_.add(id, iteration.dur);
  auto& slowest = row.slowest;
  if (iteration.dur <= slowest.back().dur) return;
  size_t at = slowest.size() - 1;
  for (; at > 0 && slowest[at - 1].dur < iteration.dur; --at) slowest[at] = slowest[at - 1];
  slowest[at] = iteration;
  slowest[at].number = row.iterations.count - 1;
}

void FoldedTree::end_loop(Loop& loop) {
  const auto [id, repeats] = std::exchange(loop, {});
  if (id == kNone || rows_[id].kind == Kind::others) return;
  rows_[id].min_repeats = std::min(rows_[id].min_repeats, repeats);
  rows_[id].max_repeats = std::max(rows_[id].max_repeats, repeats);
}

void FoldedTree::end_group_iteration(State& caller) {
  if (std::exchange(caller.place_in_group, 0) == 0) return;
  if (rows_[caller.group.row].kind == Kind::group) {
    add_iteration(caller.group.row, caller.iteration, 0);
  }
  ++caller.group.repeats;
}

void FoldedTree::end_children(State& caller) {
  end_loop(caller.run);
  end_group_iteration(caller);
  end_loop(caller.group);
}

std::pair<Columns, Columns> FoldedTree::columns() const {
  std::vector<uint32_t> groups;
  std::vector<int64_t> counts;
  for (const Row& row : rows_)
    groups.push_back(groups.size()), counts.push_back(row.iterations.count);
  const std::vector<Spread> spreads = durations_.spreads(groups, std::move(counts));

  std::vector<int64_t> sizes(rows_.size());  // of each subtree, without rows that hold nothing
  for (NodeId id = rows_.size(); id-- > 0;) {
    const Row& row = rows_[id];
    sizes[id] += sizes[id] || row.iterations.count || row.unfinished || row.context;
    if (row.parent != kNone) sizes[row.parent] += sizes[id];
  }
  std::vector<int64_t> places(rows_.size()), next_child(rows_.size()), depths(rows_.size());
  std::vector<NodeId> preorder;
  for (NodeId id = 0; id < rows_.size(); ++id) {
    const NodeId parent = rows_[id].parent;
    if (!sizes[id]) continue;
    if (parent == kNone) {
      places[id] = preorder.size();
      preorder.resize(preorder.size() + sizes[id]);
    } else {
      places[id] = std::exchange(next_child[parent], next_child[parent] + sizes[id]);
      depths[id] = depths[parent] + 1;
    }
    preorder[places[id]] = id;
    next_child[id] = places[id] + 1;
  }

  Columns out, outliers;
  for (NodeId id : preorder) {
    const Row& row = rows_[id];
    out.next_row();
    out.put("parent", row.parent == kNone ? -1 : places[row.parent]), out.put("depth", depths[id]);
    out.put("kind", static_cast<int>(row.kind)), out.put("name", row.name);
    out.put("track_id", row.track), out.put("ts", row.ts), out.put("end", row.end);
    out.put("min_repeats", row.min_repeats), out.put("max_repeats", row.max_repeats);
    out.put("total", row.iterations.sum + row.context), out.put("unfinished", row.unfinished);
    out.put(row.iterations), spreads[id].put(out);
    for (const Iteration& each : row.slowest) {
      if (row.kind == Kind::others || !spreads[id].is_outlier(each.dur)) break;
      outliers.next_row();
      outliers.put("row", places[id]), outliers.put("iteration", each.number);
      outliers.put("id", each.id), outliers.put("ts", each.ts), outliers.put("dur", each.dur);
    }
  }
  return {std::move(out), std::move(outliers)};
}

}  // namespace traceglass::analysis
