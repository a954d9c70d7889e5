#pragma once

#include <unordered_map>

#include "ingest/diagnostics.hpp"
#include "ingest/drawing_rows.hpp"
#include "ingest/links.hpp"
#include "ingest/spans.hpp"

namespace traceglass {

// What nesting keeps from one segment to the next.
struct NestingState {
  DrawingRows rows;
  std::unordered_map<int64_t, Coverage> coverage;  // of the carried spans, by id
  std::vector<FlowPoint> waiting_points;           // for the next span to start
};

// Second pass over a track: gives each span its id, parent, depth, drawing row and child time, and
// attaches flow points.
//
// A span's parent is the innermost one that contains it. Spans that merely overlap are not nested.
// Of those that start together the longer comes first, but begin/end pairs keep their order.
// An unfinished span is a child of whatever was open when it began, and reaches to that one's end.
class Nesting {
 public:
  Nesting(NestingState& state, SpanChunks& chunks, LinkCollector& links, int64_t first_id)
      : state_(state), chunks_(chunks), links_(links), next_id_(first_id) {}

  void nest_chunk(uint32_t index);  // each in turn
  // The first chunk with a span that may yet gain children, or UINT32_MAX.
  uint32_t first_open_chunk() const;
  void finish(bool is_last_segment, Diagnostics& diagnostics, std::string_view place);

 private:
  struct Frame {
    int64_t ts, end, id;
    uint64_t closed_at;
    Coverage coverage;
    SpanRef ref;
    uint32_t depth, row;
  };
  using Stack = std::vector<Frame>;

  void nest(Span& span, SpanRef ref);
  Stack& stack_of(const Span& span);
  void pop(Stack& stack);
  void bind(const FlowPoint& point);
  void unwind(Stack& stack);

  NestingState& state_;
  SpanChunks& chunks_;
  LinkCollector& links_;
  int64_t next_id_;
  Stack stack_;
  std::unordered_map<uint64_t, Stack> groups_;
  size_t sweep_groups_at_ = 1024;
  int64_t newest_ts_ = INT64_MIN, outermost_newest_id_ = kNoId;
  int64_t overlapping_ = 0, late_ = 0;
};

}  // namespace traceglass
