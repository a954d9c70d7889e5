#include "ingest/nesting.hpp"

#include <algorithm>

namespace traceglass {
namespace {

constexpr Problem kOverlap{
    "overlapping_spans", Severity::warning,
    "A span overlaps another without nesting in it; both are kept, on separate rows"};
constexpr Problem kLate{
    "late_spans", Severity::info,
    "A span arrived after later ones were already shown, so it is not nested with them; open the "
    "finished trace again to nest it"};

// Looking through more for each chunk would take quadratic time, so the chunks wait instead.
constexpr size_t kMaxSearchedGroups = 4096;

void order_equal_starts(std::span<Span> spans) {
  // A pair counts as long as the longest pair after it, so pairs never change places.
  int64_t longest_pair = INT64_MIN;
  bool is_ordered = true;
  int64_t next_reach = INT64_MIN;
  for (auto span = spans.rbegin(); span != spans.rend(); ++span) {
    int64_t reach = span->paired ? longest_pair = std::max(longest_pair, span->end) : span->end;
    is_ordered &= reach >= std::exchange(next_reach, reach);
    span->child_dur = reach;  // borrowed as the sort key
  }
  if (!is_ordered) std::ranges::stable_sort(spans, std::greater(), &Span::child_dur);
  for (Span& span : spans) span.child_dur = 0;
}

}  // namespace

uint32_t Nesting::first_open_chunk() const {
  if (groups_.size() > kMaxSearchedGroups) return 0;
  auto first_of = [](const Stack& stack) {
    return stack.empty() ? UINT32_MAX : stack[0].ref.chunk;
  };
  uint32_t first = first_of(stack_);
  for (const auto& [group, stack] : groups_) first = std::min(first, first_of(stack));
  return first;
}

void Nesting::finish(bool is_last_segment, Diagnostics& diagnostics, std::string_view place) {
  state_.coverage.clear();
  unwind(stack_);
  for (auto& [group, stack] : groups_) unwind(stack);
  if (is_last_segment) {
    for (const FlowPoint& point : std::exchange(state_.waiting_points, {})) {
      links_.add(point.ts, point.link, point.instant_id, point.site);
    }
  }
  diagnostics.report(kOverlap, place, overlapping_);
  diagnostics.report(kLate, place, late_);
}

void Nesting::nest_chunk(uint32_t index) {
  SpanChunk& chunk = chunks_.load(index);
  std::ranges::stable_sort(chunk.links, {}, &SpanLink::ordinal);
  std::span<Span> spans = chunk.spans;
  auto point = chunk.points.begin();
  for (uint32_t at = 0, ordered = 0; at < spans.size(); ++at) {
    if (at >= ordered && !spans[at].carried) {
      for (ordered = at + 1; ordered < spans.size() && spans[ordered].ts == spans[at].ts;)
        ++ordered;
      if (ordered - at > 1) order_equal_starts(spans.subspan(at, ordered - at));
    }
    Span& span = spans[at];
    for (; !span.carried && point != chunk.points.end() && point->ts < span.ts; ++point) {
      bind(*point);
    }
    nest(span, {index, at});
    if (!span.has_links) continue;
    for (const SpanLink& link :
         std::span(std::ranges::lower_bound(chunk.links, span.ordinal, {}, &SpanLink::ordinal),
                   std::ranges::upper_bound(chunk.links, span.ordinal, {}, &SpanLink::ordinal))) {
      links_.add(link.ts, link.link, span.id, kNoSite);
    }
  }
  for (; point != chunk.points.end(); ++point) bind(*point);
}

Nesting::Stack& Nesting::stack_of(const Span& span) {
  if (span.group == 0) return stack_;
  if (groups_.size() >= sweep_groups_at_) {
    for (auto group = groups_.begin(); group != groups_.end();) {
      Stack& stack = group->second;
      while (!stack.empty() && stack.back().end < span.ts) pop(stack);
      group = stack.empty() ? groups_.erase(group) : std::next(group);
    }
    sweep_groups_at_ = 1024 + 2 * groups_.size();
  }
  return groups_[span.group];
}

void Nesting::nest(Span& span, SpanRef ref) {
  if (!span.carried) span.id = next_id_++;
  Stack& stack = stack_of(span);
  if (!stack.empty() && span.ts < stack.back().ts) [[unlikely]] {
    ++late_;
    if (!span.carried) span.row = state_.rows.place(0, span.ts, span.end);
    return;
  }
  bool overlaps = false;
  for (; !stack.empty(); pop(stack)) {
    const Frame& top = stack.back();
    // Two pairs know their order even when their times are equal.
    bool both_paired = span.paired && top.closed_at != UINT64_MAX;
    bool starts_inside =
        both_paired ? span.ordinal < top.closed_at : span.ts < top.end || top.ts == span.end;
    if (starts_inside && (span.end <= top.end || (!span.finished && span.ts < top.end))) break;
    overlaps |= span.ts < top.end;
  }
  overlapping_ += overlaps && span.group == 0 && !span.carried;

  const Frame* parent = stack.empty() ? nullptr : &stack.back();
  if (parent && !span.finished) span.end = parent->end;
  Coverage coverage;
  if (span.carried) {
    state_.rows.occupy(span.row, span.end);
    auto known = state_.coverage.find(span.id);
    coverage = known != state_.coverage.end() ? known->second : Coverage{span.child_dur};
  } else {
    span.parent_id = parent ? parent->id : kNoId;
    span.depth = parent ? parent->depth + 1 : 0;
    span.row = state_.rows.place(parent ? parent->row + 1 : 0, span.ts, span.end);
    if (std::exchange(newest_ts_, span.ts) != span.ts) outermost_newest_id_ = span.id;
    for (const FlowPoint& point : state_.waiting_points) {
      links_.add(point.ts, point.link, span.id, point.site);
    }
    state_.waiting_points.clear();
  }
  stack.push_back(
      {span.ts, span.end, span.id, span.closed_at, coverage, ref, span.depth, span.row});
}

void Nesting::pop(Stack& stack) {
  const Frame& child = stack.back();
  if (int64_t total = child.coverage.total) {
    chunks_.edit(child.ref, [total](Span& span) { span.child_dur = total; });
  }
  if (stack.size() > 1 && child.end != kForever) {
    // Children may overlap each other; what they cover counts once.
    Coverage& coverage = stack[stack.size() - 2].coverage;
    if (child.end > coverage.until) {
      coverage.total += child.end - std::max(child.ts, coverage.until);
      coverage.until = child.end;
    }
  }
  stack.pop_back();
}

void Nesting::bind(const FlowPoint& point) {
  int64_t id = point.instant_id;
  if (point.takes_next) {
    if (newest_ts_ != point.ts) return state_.waiting_points.push_back(point);
    id = outermost_newest_id_;
  } else {
    while (!stack_.empty() && stack_.back().end < point.ts) pop(stack_);
    if (!stack_.empty()) id = stack_.back().id;
  }
  links_.add(point.ts, point.link, id, point.site);
}

void Nesting::unwind(Stack& stack) {
  for (const Frame& frame : stack) {
    state_.coverage[frame.id] = frame.coverage;
    chunks_.edit(frame.ref, [](Span& span) { span.may_grow = true; });
  }
  while (!stack.empty()) pop(stack);
}

}  // namespace traceglass
