#pragma once

#include <array>

#include "formats/chrome_json/event_parser.hpp"
#include "ingest/event_batch.hpp"
#include "json/compact.hpp"

namespace traceglass::chrome_json {

// An event that needs more than its own fields: a fact about its track, or a part of a profile.
struct Deferred {
  char phase;
  int64_t ts;
  std::string thread_key, name, id, args, frame;
};

// Gives each phase its meaning, into one thread's batch.
class Phases {
 public:
  EventBatch batch;
  std::vector<Deferred> deferred;

  // `offset` is the event's place in the file.
  void add(const Fields& fields, uint64_t offset);

  void clear() {
    batch.clear();
    deferred.clear();
    recent_threads_.fill({});
  }

  // The Builder's track for a key that add() has made.
  static TrackId find_track(Tracks& tracks, std::string_view key);

 private:
  enum class Owner : char { global, process, thread, counter };

  std::string_view track_key(Owner owner, const Fields& fields);
  TrackId track(Owner owner, const Fields& fields);
  Event event(Kind kind, const Fields& fields, int64_t value = 0);
  std::string_view args(const Fields& fields);
  uint64_t operation_key(const Fields& fields, uint64_t seed);
  void add_async(Kind kind, const Fields& fields);
  void add_flow_point(Role role, const Fields& fields);
  void add_counters(const Fields& fields, uint64_t offset);
  void defer(const Fields& fields);
  void skip(char phase, uint64_t offset);

  struct RecentThread {
    int64_t pid = 0, tid = 0;
    TrackId track = kNoTrack;
  };
  std::array<RecentThread, 256> recent_threads_;  // spares nearly every event a hash of its key
  Bytes key_;
  json::Writer args_;
  Link link_{};
};

}  // namespace traceglass::chrome_json
