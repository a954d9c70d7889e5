// The gst_raw_* tables and their tracks. Every reader of GStreamer's measurements fills them here.
#pragma once

#include <array>
#include <string>

#include "ingest/builder.hpp"

namespace traceglass::gstreamer {

// GStreamer's "none" is all ones. The views turn it into NULL.
inline constexpr int64_t kUnset = -1;

enum class Metric : uint8_t {
  proctime,
  element_latency,
  queuelevel,
  buffer,
  scheduletime,
  framerate,
  bitrate,
  interlatency,
  latency,
  cpuusage,
  rusage,
  // Only our own tracer has these.
  blocked,
  callback,
  dropped,
};
inline constexpr size_t kMetricCount = static_cast<size_t>(Metric::dropped) + 1;

// Whose definitions of the metrics hold.
enum class Producer { others, ours };

struct Moment {
  int64_t ts;
  int64_t thread = kUnset;
};

struct QueueLevel {
  int64_t buffers, max_buffers, bytes, max_bytes, time, max_time;
};

struct Buffer {
  int64_t pts, dts, duration, size, flags;
  int64_t offset = kUnset, offset_end = kUnset, refcount = kUnset;
};

struct Pad {
  std::string element, name;
  std::string full_name() const { return element + ':' + name; }
};

// Pads are named as the tracer wrote them. Whose they are is settled by arrange_tracks().
class Pipeline {
 public:
  explicit Pipeline(Builder& builder, Producer producer = Producer::others);

  // proctime of an element; scheduletime, framerate and bitrate of a pad.
  void add_value(Metric metric, Moment at, std::string_view subject, int64_t value);
  // interlatency and latency.
  void add_latency(Metric metric, Moment at, std::string_view from_pad, std::string_view to_pad,
                   int64_t time);
  void add_element_latency(Moment at, std::string_view element, std::string_view pad, int64_t time);
  void add_level(Moment at, std::string_view queue, const QueueLevel& level,
                 std::string_view stream = {});
  void add_buffer(Moment at, std::string_view pad, const Buffer& buffer);
  void add_cpu_load(Moment at, int32_t cpu, double load);
  void add_element_load(Moment at, std::string_view element, double load);
  // callback and dropped.
  void add_kind(Metric metric, Moment at, std::string_view element, std::string_view kind,
                int64_t value);
  void add_blocked(Moment at, std::string_view element, std::string_view reason,
                   std::string_view from_pad, int64_t time);
  // Of the moment's thread, or of the process if it has none.
  void add_rusage(Moment at, double load, double average_load, int64_t cpu_time);
  // `element` may be empty.
  void add_instant(int64_t ts, std::string_view element, const Site& site, std::string_view args);

  // The graph is kept as metadata, which no selection of a time range cuts away.
  void describe_element(std::string_view name, std::string_view type, bool is_bin,
                        std::string_view more = {});
  void describe_link(const Pad& from, const Pad& to, std::string_view caps = {});

  // Puts the series under their elements and pads. Call it again when more has been added.
  void arrange_tracks();

 private:
  struct Series {
    Metric metric;
    std::string subject, origin;
    TrackId track;
    SiteId site;
    uint32_t next = 0;  // the series that followed it last time
  };

  const Series& series(Metric metric, std::string_view subject, std::string_view origin = {});
  void add_row(const Series& series, Moment at);
  TrackId element_track(std::string_view name);

  Builder& builder_;
  const Producer producer_;
  bool is_arranged_ = false;
  std::array<TableId, kMetricCount> tables_;
  std::vector<Series> series_;
  uint32_t latest_ = 0;
  Interner series_keys_;
  Bytes key_;
  RowPayload row_;
};

}  // namespace traceglass::gstreamer
