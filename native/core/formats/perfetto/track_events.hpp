#pragma once

#include <array>

#include "formats/perfetto/annotations.hpp"
#include "formats/perfetto/descriptors.hpp"
#include "ingest/event_batch.hpp"

namespace traceglass::perfetto {

// Turns the TrackEvent messages of one sequence into events.
class TrackEvents {
 public:
  TrackEvents(EventBatch& batch, const Descriptors& descriptors)
      : batch_(batch), descriptors_(descriptors) {}

  Interned interned;

  void clear_state();
  void set_defaults(std::string_view track_event_defaults);
  void set_thread(std::string_view thread_descriptor);
  void note_loss() { has_lost_ = true; }
  void add(std::string_view message, std::optional<int64_t> ts);
  void report_misses();

 private:
  // Values of other tracks that ride on an event; index 0 holds integers and 1 doubles.
  using ExtraTracks = std::array<std::vector<uint64_t>, 2>;
  struct Parsed {
    uint64_t type = 0;
    TrackKey track;
    std::optional<int64_t> ts;
    double counter_value = 0;
    std::string_view name, location, legacy;
  };

  void read_field(const Field& field, Parsed& parsed);
  void add_category(std::string_view category);
  void add_location_arg(std::string_view key, uint64_t location_id);
  void add_extra_counters(const Parsed& parsed);
  void add_legacy(const Parsed& parsed);
  double counter_value(uint64_t uuid, double written);
  void emit(Kind kind, const TrackKey& track, const Parsed& parsed, int64_t value = 0);

  EventBatch& batch_;
  const Descriptors& descriptors_;

  TrackKey default_track_;
  ExtraTracks default_extra_tracks_;
  std::unordered_map<uint64_t, double> counter_totals_;
  int64_t reference_us_ = 0;
  bool has_lost_ = false;
  int64_t typed_arguments_ = 0;

  // Of the event being read.
  std::string category_;
  json::Writer args_;
  std::vector<Link> links_;
  ExtraTracks extra_tracks_, extra_values_;
};

}  // namespace traceglass::perfetto
