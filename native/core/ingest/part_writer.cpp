#include "ingest/part_writer.hpp"

namespace traceglass {
namespace {

constexpr Problem kUnfinishedSpans{"unfinished_spans", Severity::info,
                                   "A span never ended, so it has no duration"};

std::string place_of(const Track& track) {
  std::string place = "on " + track.kind;
  if (track.tid) place.append(" ").append(std::to_string(*track.tid));
  return track.name.empty() ? place : place + " '" + track.name.substr(0, 80) + "'";
}

std::string_view stored_args(std::string_view args) { return args.empty() ? "{}" : args; }

}  // namespace

void write_span(TableWriter& spans, TrackId track, const Span& span, std::string_view args) {
  spans.add(span.id, track, span.ts, span.end == kForever ? kUnfinished : span.end - span.ts,
            !span.finished, span.child_dur,
            span.parent_id == kNoId ? int64_t{0} : span.id - span.parent_id, span.depth,
            span.row - span.depth, span.site, stored_args(args));
}

PartWriter::PartWriter(Builder& builder, bool is_last_segment, const BatchSink& sink,
                       Diagnostics& diagnostics)
    : builder_(builder),
      is_last_segment_(is_last_segment),
      sink_(sink),
      diagnostics_(diagnostics),
      tables_(builder.tables().size()),
      chunks_(builder.resources),
      links_(builder.links_) {}

TableWriter& PartWriter::table(TableId id) {
  auto& writer = tables_.at(id);
  if (!writer) writer = std::make_unique<TableWriter>(id, builder_.tables()[id], sink_);
  return *writer;
}

void PartWriter::write_track(TrackId track) {
  const Builder::Pending& pending = builder_.pending_[track];
  auto& progress = builder_.progress_[track];
  if (!progress) progress = std::make_unique<Builder::Progress>();
  // A large track starts a row group, so that showing it decodes no other track's rows.
  if (pending.spans >= int64_t{TableWriter::kBatchRows} / 2) table(kSpans).flush();

  links_.pid = builder_.tracks[track].pid.value_or(0);
  const std::string place = place_of(builder_.tracks[track]);
  // Each chunk goes through both passes and out as early as it can, while it is still in the cache.
  Nesting nesting(progress->nesting, chunks_, links_, pending.first_id);
  uint32_t nested = 0, written = 0;
  auto write_before = [&](uint32_t end) {
    while (written < end) write_chunk(track, written++, progress->carried);
  };
  auto nest_before = [&](uint32_t end) {
    while (nested < end) {
      nesting.nest_chunk(nested++);
      write_before(std::min(nested, nesting.first_open_chunk()));
      chunks_.park(nested - 1);
    }
  };
  Pairing pairing(builder_.sites, progress->open, std::exchange(progress->carried, {}), chunks_,
                  nest_before);
  int64_t next_id = pending.first_id + pending.spans;
  builder_.events_.drain(track, [&](const Event& event) { route(track, event, pairing, next_id); });
  pairing.finish(pending.has_unsorted_pairs, diagnostics_, place);
  nest_before(chunks_.size());
  nesting.finish(is_last_segment_, diagnostics_, place);
  write_before(chunks_.size());
  chunks_.clear();
  if (is_last_segment_) progress.reset();
}

void PartWriter::route(TrackId track, const Event& event, Pairing& pairing, int64_t& next_id) {
  switch (event.kind) {
    case Kind::span:
    case Kind::begin:
      return pairing.add_span(event);
    case Kind::end:
      return pairing.add_end(event);
    case Kind::amend:
      return pairing.amend(event);
    case Kind::flow_in_enclosing:
    case Kind::flow_in_next:
      return pairing.add_flow_point(event);
    case Kind::instant:
      for (const Link& link : event.links) links_.add(event.ts, link, next_id, kNoSite);
      pairing.note_instant(event.ts, next_id);
      return table(kEvents).add(next_id++, track, event.ts, event.site, stored_args(event.payload));
    case Kind::counter:
      return table(kCounters).add(track, event.ts, event.value);
    case Kind::sample: {
      auto stack = static_cast<StackId>(event.value);
      return table(kSamples).add(track, event.ts, builder_.frame(stack).site, stack);
    }
    case Kind::loss: {
      int64_t count = event.payload.size() == 8 ? load<int64_t>(event.payload.data()) : -1;
      return table(kLosses).add(track, event.ts, std::max<int64_t>(event.value, 0), count);
    }
    case Kind::row:
      return table(static_cast<TableId>(event.value)).add_typed(next_id++, track, event);
    case Kind::async_begin:
    case Kind::async_end:
    case Kind::async_instant:
      return;  // AsyncOperations has turned these into the kinds above
  }
}

void PartWriter::write_chunk(TrackId track, uint32_t index, std::vector<CarriedSpan>& carried) {
  TableWriter& spans = table(kSpans);
  const SpanChunk& chunk = chunks_.load(index);
  int64_t unfinished = 0;
  for (const Span& span : chunk.spans) {
    if (span.may_grow && !is_last_segment_) {
      carried.push_back({span, std::string(chunk.args_of(span))});
    } else {
      write_span(spans, track, span, chunk.args_of(span));
      unfinished += !span.finished;
    }
  }
  chunks_.discard(index);
  diagnostics_.report(kUnfinishedSpans, {}, unfinished);
}

void PartWriter::finish() {
  links_.flush();
  for (auto& writer : tables_) {
    if (writer) writer->flush();
  }
}

}  // namespace traceglass
