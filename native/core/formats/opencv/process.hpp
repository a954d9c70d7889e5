// The trace of one process: a main file that lists locations, and a file of regions for each
// thread.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "formats/opencv/line_decoder.hpp"
#include "formats/opencv/lines.hpp"
#include "json/compact.hpp"

namespace traceglass::opencv {

// Every file is gone through twice: survey() finds the locations and the regions that are parents
// on another thread, and read() makes the spans. Any line may stand in any file.
class Process {
 public:
  // Takes the spans, begins and ends of each track in the order in which they happened.
  using Sink = std::function<void(TrackId, const Event&)>;

  Process(Builder& builder, std::string_view name);

  // Events go there, not to the builder, which still holds their tracks and sites.
  void divert(Sink sink) { sink_ = std::move(sink); }
  // For a forked child, whose files repeat what its parent had not yet written.
  void ignore_before(int64_t ts) { first_ts_ = ts; }

  std::unique_ptr<Decoder> survey(std::string file_name);
  std::unique_ptr<Decoder> read(std::string file_name);
  void finish();

  Builder& builder() { return builder_; }

 private:
  class Survey;
  class Reading;

  struct Location {
    SiteId site = kNoSite;
    int implementation = -1;
    std::string args = {};
    std::string signature = {};
    uint32_t flags = 0;
    bool is_used = false;
  };
  struct OpenRegion {
    RegionId id;
    int64_t ts;
    const Location* location;
    std::optional<RegionId> parent;
  };
  // The regions of one thread. Processes that wrote to the same file each get their own.
  struct Lane {
    TrackId track;
    int64_t last_ts = -1, last_region = 0;
    std::vector<OpenRegion> stack = {};
    bool holds_begin = false;  // the top's, in case its end comes next and they make one event

    bool expects(const RegionLine& line) const;
    bool admits(const RegionLine& line) const;
  };

  void note_far_parents(std::string_view lines);
  void survey_line(std::string_view text);
  void read_line(std::string_view text, const Place& place);
  void read_region(const RegionLine& line, const Place& place);
  void define(const LocationLine& line);
  const Location& location(int64_t id, int64_t ts, const Place& place) {
    const bool is_at_hand = static_cast<size_t>(id) < used_locations_.size() && used_locations_[id];
    return is_at_hand ? *used_locations_[id] : find_location(id, ts, place);
  }
  const Location& find_location(int64_t id, int64_t ts, const Place& place);
  Lane* lane_for(const RegionLine& line, const Place& place);
  void begin(Lane& lane, const RegionLine& line, const Place& place);
  void end(Lane& lane, const RegionLine& line, const Place& place);
  void release_begin(Lane& lane);
  void add_region(TrackId track, Kind kind, const OpenRegion& region, int64_t value,
                  std::string_view args);
  std::string_view end_args(const RegionLine& line, const Location& location);
  void add(TrackId track, const Event& event) {
    sink_ ? sink_(track, event) : builder_.add(track, event);
  }
  void report(const Problem& problem, const Place& place, int64_t count = 1);

  Builder& builder_;
  const TrackId track_;
  const TableId locations_table_;
  Sink sink_;
  int64_t first_ts_ = 0;

  std::unordered_map<int64_t, Location> locations_;
  std::array<const Location*, 1024> used_locations_ = {};  // by id, which counts from 1
  std::unordered_set<uint64_t> far_parents_;
  std::map<int64_t, std::vector<Lane>> threads_;
  Lane* last_lane_ = nullptr;
  int64_t last_thread_ = -1;
  json::Writer args_;
};

}  // namespace traceglass::opencv
