#pragma once

#include "ingest/builder.hpp"

namespace traceglass {

void write_span(TableWriter& spans, TrackId track, const Span& span, std::string_view args);

// Turns the events of some tracks into rows, one track after another.
class PartWriter {
 public:
  PartWriter(Builder& builder, bool is_last_segment, const BatchSink& sink,
             Diagnostics& diagnostics);

  void write_track(TrackId track);
  void finish();

 private:
  TableWriter& table(TableId id);
  void route(TrackId track, const Event& event, Pairing& pairing, int64_t& next_id);
  void write_chunk(TrackId track, uint32_t index, std::vector<CarriedSpan>& carried);

  Builder& builder_;
  bool is_last_segment_;
  const BatchSink& sink_;
  Diagnostics& diagnostics_;
  std::vector<std::unique_ptr<TableWriter>> tables_;
  SpanChunks chunks_;
  LinkCollector links_;
};

}  // namespace traceglass
