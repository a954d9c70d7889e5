#include "ingest/segment.hpp"

#include "ingest/part_writer.hpp"
#include "util/utf8.hpp"

namespace traceglass {
namespace {

// Enough parts to keep the cores busy, each large enough to be worth its files.
constexpr int64_t kTargetParts = 32;
constexpr int64_t kMinPartEvents = 100'000;

}  // namespace

Segment::Segment(Builder& builder, bool is_last) : builder_(builder), is_last_(is_last) {
  builder.async_.move_to_tracks(builder);
  builder.events_.end_input();
  builder.progress_.resize(builder.pending_.size());
  for (auto& pending : builder.pending_) {
    pending.first_id = builder.next_id_;
    builder.next_id_ += pending.spans + pending.other_ids;
    event_count_ += pending.events;
  }
  const int64_t part_events = std::max(kMinPartEvents, event_count_ / kTargetParts);
  int64_t in_part = part_events;
  for (TrackId track = 0; track < builder.pending_.size(); ++track) {
    int64_t events = builder.pending_[track].events;
    if (events == 0 && !(is_last && builder.progress_[track])) continue;
    if (in_part >= part_events) parts_.emplace_back(), in_part = 0;
    parts_.back().tracks.push_back(track);
    in_part += events;
  }
}

void Segment::write_part(size_t index, const BatchSink& sink) {
  Part& part = parts_.at(index);
  PartWriter writer(builder_, is_last_, sink, part.diagnostics);
  for (TrackId track : part.tracks) writer.write_track(track);
  writer.finish();
}

void Segment::finish(const BatchSink& sink) {
  Builder& builder = builder_;
  builder.events_.clear();
  builder.pending_.assign(builder.pending_.size(), {});
  for (const Part& part : parts_) builder.diagnostics.merge(part.diagnostics);

  auto writer_of = [&](TableId id) { return TableWriter(id, builder.tables()[id], sink); };
  TableWriter flows = writer_of(kFlows), parents = writer_of(kParents);
  builder.links_.resolve(flows, parents, builder.diagnostics);
  if (is_last_) builder.links_.report_unfinished(builder.diagnostics);

  TableWriter sites = writer_of(kSites), stacks = writer_of(kStacks);
  for (SiteId& id = builder.sites_written_; id < builder.sites.size(); ++id) {
    Site site = builder.sites[id];
    using Text = std::string_view;
    sites.add(id, site.line, int64_t{site.color}, Text(valid_utf8(site.file)),
              Text(valid_utf8(site.category)), Text(valid_utf8(site.name)));
  }
  for (StackId& id = builder.stacks_written_; id < builder.stacks_.size(); ++id) {
    stacks.add(id, builder.frame(id).callers, builder.frame(id).site);
  }
  for (TableWriter* writer : {&flows, &parents, &sites, &stacks}) writer->flush();
}

void Segment::write_tail(const BatchSink& sink) const {
  TableWriter spans(kSpans, builder_.tables()[kSpans], sink);
  for (TrackId track = 0; track < builder_.progress_.size(); ++track) {
    if (!builder_.progress_[track]) continue;
    for (const auto& [span, args] : builder_.progress_[track]->carried) {
      write_span(spans, track, span, args);
    }
  }
  spans.flush();
}

}  // namespace traceglass
