#pragma once

#include <unordered_map>

#include "ingest/sorter.hpp"

namespace traceglass {

class Builder;

// Pairs async events, which may begin and end on different threads and even processes, and moves
// them to async tracks: one per process and name of outermost operation.
class AsyncOperations {
 public:
  explicit AsyncOperations(const Resources& resources) : events_(resources) {}

  void add(TrackId process, Event event);
  void move_to_tracks(Builder& builder);

 private:
  struct Operation {
    TrackId process, track;
    SiteId site;
    uint64_t serial;
    uint64_t group;  // the serial of the outermost one, so that unrelated ones never nest
  };
  using Open = std::vector<Operation>;

  TrackId track_for(Builder& builder, TrackId process, SiteId site);
  void start(Builder& builder, TrackId process, Event event);
  void end(Builder& builder, TrackId process, Event event);

  Sorter events_;
  std::unordered_map<int64_t, Open> open_;
  std::vector<Link> links_;
  uint64_t next_serial_ = 1;
  size_t named_tracks_ = 0;
};

}  // namespace traceglass
