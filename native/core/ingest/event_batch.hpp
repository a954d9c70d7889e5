#pragma once

#include "ingest/builder.hpp"

namespace traceglass {

// What one thread decodes while others decode other parts of the input. It numbers tracks and sites
// by itself. Batches are committed in file order, so the result does not depend on timing.
class EventBatch {
 public:
  Sites sites;
  Diagnostics diagnostics;

  // `key` is whatever the decoder needs in order to find the track in commit().
  TrackId track(std::string_view key) { return track_keys_.intern(key); }

  void add(TrackId track, const Event& event) {
    records_.put(track);
    Record::append(records_, event);
  }

  // find_track(key) gives the Builder's track.
  template <class FindTrack>
  void commit(Builder& builder, FindTrack find_track) {
    std::vector<TrackId> tracks(track_keys_.size());
    for (TrackId i = 0; i < tracks.size(); ++i) tracks[i] = find_track(track_keys_[i]);
    const std::vector<SiteId> site_ids = builder.sites.intern_all(sites);
    for (const char *at = records_.data(), *end = at + records_.size(); at < end;) {
      const Record& record = Record::at(at + sizeof(TrackId));
      Event event = record.event();
      event.site = site_ids[event.site];
      builder.add(tracks[load<TrackId>(at)], event);
      at += sizeof(TrackId) + record.size();
    }
    builder.diagnostics.merge(diagnostics);
  }

  void clear() {
    sites.clear();
    diagnostics = {};
    track_keys_.clear();
    records_.clear();
  }

 private:
  Interner track_keys_;
  Bytes records_;
};

}  // namespace traceglass
