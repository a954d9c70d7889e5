// Spans on their way from events to rows.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ingest/event.hpp"
#include "ingest/sorter.hpp"
#include "util/scratch_file.hpp"

namespace traceglass {

inline constexpr int64_t kNoId = -1;
inline constexpr int64_t kForever = INT64_MAX;

struct Span {
  int64_t ts = 0;
  int64_t end = kForever;  // for an unfinished span, that of its parent
  uint64_t group = 0;
  uint64_t ordinal = 0;             // its place among the track's spans, in the order they began
  uint64_t closed_at = UINT64_MAX;  // paired spans: the ordinal of the first to begin after its end
  int64_t id = kNoId;
  int64_t parent_id = kNoId;
  int64_t child_dur = 0;
  uint64_t args_at = 0;
  uint32_t args_size = 0;
  SiteId site = kNoSite;
  uint32_t depth = 0;
  uint32_t row = 0;
  bool finished = false;
  bool paired = false;    // it came as a begin and an end
  bool carried = false;   // from the previous segment's tail, with its id and place settled
  bool may_grow = false;  // events yet to come can end it or nest in it
  bool has_links = false;
};

struct SpanLink {
  uint64_t ordinal;
  int64_t ts;
  Link link;
};

// A flow's end that has yet to find its span.
struct FlowPoint {
  int64_t ts;
  int64_t instant_id;  // the fallback
  SiteId site;
  bool takes_next;
  Link link;
};

// Consecutive spans of a track. Those that start at one time are in one chunk.
struct SpanChunk {
  std::vector<Span> spans;
  std::vector<SpanLink> links;
  std::vector<FlowPoint> points;
  std::vector<char> args;

  std::string_view args_of(const Span& span) const {
    return {args.data() + span.args_at, span.args_size};
  }
  void set_args(Span& span, std::string_view text) {
    span.args_at = args.size();
    span.args_size = static_cast<uint32_t>(text.size());
    args.insert(args.end(), text.begin(), text.end());
  }
  void replace_args(Span& span, std::string_view text) {
    if (span.args_at + span.args_size == args.size()) args.resize(span.args_at);
    set_args(span, text);
  }
  void clear() { spans.clear(), links.clear(), points.clear(), args.clear(); }
};

struct SpanRef {
  uint32_t chunk, index;
};

// The spans of one track. They are written in order of start, but the end and the self time of a
// span are known only after all that it contains. So they wait here, on disk if a long span holds
// up many, and the few edits to chunks on disk are made when those are loaded again.
class SpanChunks {
 public:
  explicit SpanChunks(const Resources& resources)
      : budget_(resources.sort_bytes / 2), file_(resources.scratch_directory) {}

  uint32_t size() const { return static_cast<uint32_t>(slots_.size()); }
  SpanChunk& append();
  SpanChunk& load(uint32_t index);
  // End the use of a chunk, for now or for good.
  void park(uint32_t index);
  void discard(uint32_t index);
  void clear();

  // The chunk, if it is in memory.
  SpanChunk* resident(uint32_t index) { return slots_[index].chunk.get(); }
  void edit_on_load(uint32_t index, std::function<void(SpanChunk&)> edit) {
    slots_[index].edits.push_back(std::move(edit));
  }
  template <class Edit>
  void edit(SpanRef ref, Edit edit) {
    if (SpanChunk* chunk = resident(ref.chunk)) return void(edit(chunk->spans[ref.index]));
    edit_on_load(ref.chunk, [=](SpanChunk& chunk) { edit(chunk.spans[ref.index]); });
  }

 private:
  struct Slot {
    std::unique_ptr<SpanChunk> chunk;
    size_t budget_used = 0;  // if it stays in memory
    uint64_t offset = 0, room = 0;
    size_t sizes[4] = {};
    std::vector<std::function<void(SpanChunk&)>> edits;
  };
  // It still has its old content, so that load() need not initialise what it overwrites.
  std::unique_ptr<SpanChunk> spare_chunk();

  std::vector<Slot> slots_;
  std::vector<std::unique_ptr<SpanChunk>> spare_;
  size_t budget_;
  size_t in_memory_ = 0;
  ScratchFile file_;
};

// A span in the tail of a growing trace, which the next segment takes up again.
struct CarriedSpan {
  Span span;
  std::string args;
};

// What the children of a span have covered so far.
struct Coverage {
  int64_t total = 0;
  int64_t until = INT64_MIN;
};

}  // namespace traceglass
