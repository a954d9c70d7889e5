#pragma once

#include "ingest/builder.hpp"

namespace traceglass {

// Writes what a Builder was given since the previous segment: each part, on any thread, and then
// finish(). The Builder takes no events meanwhile.
//
// Unless this is the last segment, spans that later events can still change go to the tail
// instead, and the next segment takes them up again under the same ids.
class Segment {
 public:
  Segment(Builder& builder, bool is_last);

  size_t part_count() const { return parts_.size(); }
  int64_t event_count() const { return event_count_; }

  void write_part(size_t index, const BatchSink& sink);
  // Writes the tables that belong to no track.
  void finish(const BatchSink& sink);
  void write_tail(const BatchSink& sink) const;

 private:
  struct Part {
    std::vector<TrackId> tracks;
    Diagnostics diagnostics;
  };

  Builder& builder_;
  bool is_last_;
  std::vector<Part> parts_;
  int64_t event_count_ = 0;
};

}  // namespace traceglass
