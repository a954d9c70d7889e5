#pragma once

#include <unordered_map>

#include "formats/perfetto/wire.hpp"
#include "ingest/tracks.hpp"

namespace traceglass::perfetto {

// How an event names its track, before the track need exist.
struct TrackKey {
  enum Owner : int64_t { kTrack, kCounter, kProcessOfTrack, kThread, kProcess, kGlobal };
  Owner owner = kTrack;
  uint64_t uuid = 0;
  int64_t pid = 0, tid = 0;

  TrackKey process() const {
    return owner == kThread ? TrackKey{kProcess, 0, pid} : TrackKey{kProcessOfTrack, uuid};
  }
};

struct Counter {
  std::string name = "counter";
  int64_t multiplier = 1;
  bool is_incremental = false;
  bool measures_thread = false;  // thread time or instructions
};

// The tracks of a trace by their uuid. Descriptors repeat, and may come after their first use.
class Descriptors {
 public:
  explicit Descriptors(Tracks& tracks) : tracks_(tracks) {}

  void add_track(std::string_view descriptor);
  TrackId add_process(std::string_view descriptor);
  TrackId add_thread(std::string_view descriptor);

  TrackId find_track(const TrackKey& key);
  uint64_t pid_of(const TrackKey& key) const;
  const Counter& counter(uint64_t uuid) const;

 private:
  TrackId track_of(uint64_t uuid);
  void adopt(TrackId child, TrackId parent);

  Tracks& tracks_;
  std::unordered_map<uint64_t, TrackId> by_uuid_;
  std::unordered_map<uint64_t, Counter> counters_;
};

}  // namespace traceglass::perfetto
