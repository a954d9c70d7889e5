#pragma once

#include <optional>
#include <unordered_map>

#include "ingest/diagnostics.hpp"
#include "ingest/sites.hpp"
#include "ingest/spans.hpp"

namespace traceglass {

// The begins of a track that no end has closed yet.
struct OpenSpans {
  struct Entry {
    SpanRef ref;
    uint64_t ordinal;
    SiteId site;
  };
  std::vector<Entry> stack;
  std::unordered_map<int64_t, Entry> by_key;
  uint64_t next_ordinal = 0;
};

// First pass over a track: turns its time-ordered events into spans, by pairing ends with begins.
// Whenever a chunk is full, on_settled gets the number of leading chunks that will not change
// again.
class Pairing {
 public:
  Pairing(const Sites& sites, OpenSpans& open, const std::vector<CarriedSpan>& carried,
          SpanChunks& chunks, std::function<void(uint32_t)> on_settled);

  void add_span(const Event& event);  // a whole span or a begin
  void add_end(const Event& event);
  void amend(const Event& event);
  void add_flow_point(const Event& event);
  void note_instant(int64_t ts, int64_t id);
  void finish(bool was_unsorted, Diagnostics& diagnostics, std::string_view place);

 private:
  void make_room(int64_t ts);
  void edit(SpanRef ref, const Event& event);
  bool take_begin(const Event& end, OpenSpans::Entry& begin);

  const Sites& sites_;
  OpenSpans& open_;
  SpanChunks& chunks_;
  std::function<void(uint32_t)> on_settled_;
  SpanChunk* chunk_;
  std::vector<uint32_t> open_in_chunk_ = {0};
  uint32_t settled_ = 0;
  int64_t last_ts_ = 0;
  int64_t instant_ts_ = 0, instant_id_ = kNoId;
  int64_t unmatched_ = 0, misnamed_ = 0, tied_ = 0;
  std::optional<int64_t> just_begun_at_;
};

}  // namespace traceglass
