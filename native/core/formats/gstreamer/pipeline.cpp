#include "formats/gstreamer/pipeline.hpp"

#include <cmath>
#include <cstdio>

#include "formats/decoder.hpp"
#include "formats/gstreamer/definitions.hpp"
#include "formats/gstreamer/pad_names.hpp"
#include "json/compact.hpp"

namespace traceglass::gstreamer {
namespace {

constexpr std::string_view kElementKey = "gst.element.", kLinkKey = "gst.link.";

enum class Owner { element, pad, machine };

struct Shape {
  std::string table, label, unit;
  Owner owner;
  std::vector<Column> fields;  // the first is plotted, and `thread` follows the last
};

std::vector<Column> integers(std::initializer_list<const char*> names) {
  std::vector<Column> columns;
  for (const char* name : names) columns.push_back({name, Type::int64});
  return columns;
}

const Shape& shape_of(Metric metric) {
  using enum Owner;
  static const std::vector<Column> time = integers({"time_ns"});
  static const std::vector<Column> path = {{"time_ns", Type::int64}, {"from_pad", Type::text}};
  static const std::array<Shape, kMetricCount> shapes{{
      {"proctime", "processing time", "ns", element, time},
      {"element_latency",
       "latency to ",
       "ns",
       element,
       {{"time_ns", Type::int64}, {"pad_name", Type::text}}},
      {"queuelevel", "queue level", "buffers", element,
       integers({"buffers", "max_buffers", "bytes", "max_bytes", "time_ns", "max_time_ns"})},
      {"buffer", "buffer size", "bytes", pad,
       integers(
           {"size", "pts", "dts", "duration", "flags", "offset_start", "offset_end", "refcount"})},
      {"scheduletime", "time between buffers", "ns", pad, time},
      {"framerate", "frame rate", "fps", pad, integers({"fps"})},
      {"bitrate", "bit rate", "bit/s", pad, integers({"bps"})},
      {"interlatency", "time since ", "ns", pad, path},
      {"latency", "latency from ", "ns", pad, path},
      {"cpuusage", "CPU ", "%", machine, {{"load", Type::float64}, {"cpu", Type::int32}}},
      {"rusage",
       "",
       "%",
       machine,
       {{"load", Type::float64}, {"average_load", Type::float64}, {"cpu_time_ns", Type::int64}}},
      {"blocked",
       "blocked: ",
       "ns",
       element,
       {{"time_ns", Type::int64}, {"reason", Type::text}, {"from_pad", Type::text}}},
      {"callback", "", "ns", element, {{"time_ns", Type::int64}, {"callback", Type::text}}},
      {"dropped",
       "dropped: ",
       "buffers",
       element,
       {{"count", Type::int64}, {"reason", Type::text}}},
  }};
  return shapes[static_cast<size_t>(metric)];
}

std::string text_member(std::string_view object, std::string_view name) {
  return json::text_of(json::member(object, name));
}

}  // namespace

Pipeline::Pipeline(Builder& builder, Producer producer) : builder_(builder), producer_(producer) {
  // All are declared, so that the views work whichever tracers were on.
  const size_t count =
      producer == Producer::ours ? kMetricCount : static_cast<size_t>(Metric::blocked);
  for (size_t i = 0; i < count; ++i) {
    const Shape& shape = shape_of(static_cast<Metric>(i));
    std::vector<Column> fields = shape.fields;
    fields.front().plotted = true;
    fields.push_back({"thread", Type::int64});
    tables_[i] = builder.declare_table("gst_raw_" + shape.table, fields);
  }
}

const Pipeline::Series& Pipeline::series(Metric metric, std::string_view subject,
                                         std::string_view origin) {
  // Each buffer makes the same records in much the same order, which spares most look-ups.
  if (!series_.empty()) {
    uint32_t id = series_[latest_].next;
    const Series& guess = series_[id];
    if (guess.metric == metric && guess.subject == subject && guess.origin == origin) {
      return series_[latest_ = id];
    }
  }
  key_.clear();
  key_.put(metric);
  key_.put_varint(subject.size());
  key_.append(subject);
  key_.append(origin);
  uint32_t id = series_keys_.intern(key_.view());
  if (id == series_.size()) {
    const Shape& shape = shape_of(metric);
    TrackId track =
        builder_.tracks.child(kNoTrack, "counter", shape.label + std::string(origin), id);
    builder_.tracks[track].unit = shape.unit;
    builder_.tracks[track].description = definition_of(metric, producer_, !subject.empty());
    is_arranged_ = false;
    builder_.tracks[track].sort_index = static_cast<int64_t>(metric);
    series_.push_back({metric, std::string(subject), std::string(origin), track,
                       builder_.sites.intern({.name = subject})});
  }
  series_[latest_].next = id;
  return series_[latest_ = id];
}

void Pipeline::add_row(const Series& series, Moment at) {
  TableId table = tables_[static_cast<size_t>(series.metric)];
  builder_.add(series.track, row_.int64(at.thread).event(table, at.ts, series.site));
  row_.clear();
}

void Pipeline::add_value(Metric metric, Moment at, std::string_view subject, int64_t value) {
  row_.int64(value);
  add_row(series(metric, subject), at);
}

void Pipeline::add_latency(Metric metric, Moment at, std::string_view from_pad,
                           std::string_view to_pad, int64_t time) {
  row_.int64(time).text(from_pad);
  add_row(series(metric, to_pad, from_pad), at);
}

void Pipeline::add_element_latency(Moment at, std::string_view element, std::string_view pad,
                                   int64_t time) {
  row_.int64(time).text(pad);
  add_row(series(Metric::element_latency, element, pad), at);
}

void Pipeline::add_level(Moment at, std::string_view queue, const QueueLevel& level,
                         std::string_view stream) {
  row_.int64(level.buffers).int64(level.max_buffers).int64(level.bytes).int64(level.max_bytes);
  row_.int64(level.time).int64(level.max_time);
  add_row(series(Metric::queuelevel, queue, stream), at);
}

void Pipeline::add_buffer(Moment at, std::string_view pad, const Buffer& buffer) {
  row_.int64(buffer.size).int64(buffer.pts).int64(buffer.dts).int64(buffer.duration);
  row_.int64(buffer.flags).int64(buffer.offset).int64(buffer.offset_end).int64(buffer.refcount);
  add_row(series(Metric::buffer, pad), at);
}

void Pipeline::add_cpu_load(Moment at, int32_t cpu, double load) {
  if (!std::isfinite(load)) return builder_.diagnostics.report(kCounterNotFinite);
  row_.float64(load).int32(cpu);
  add_row(series(Metric::cpuusage, {}, std::to_string(cpu)), at);
}

void Pipeline::add_element_load(Moment at, std::string_view element, double load) {
  row_.float64(load).int32(kUnset);
  add_row(series(Metric::cpuusage, element, "load"), at);
}

void Pipeline::add_kind(Metric metric, Moment at, std::string_view element, std::string_view kind,
                        int64_t value) {
  row_.int64(value).text(kind);
  add_row(series(metric, element, kind), at);
}

void Pipeline::add_blocked(Moment at, std::string_view element, std::string_view reason,
                           std::string_view from_pad, int64_t time) {
  row_.int64(time).text(reason).text(from_pad);
  add_row(series(Metric::blocked, element, reason), at);
}

void Pipeline::add_rusage(Moment at, double load, double average_load, int64_t cpu_time) {
  char label[32] = "process";
  if (at.thread != kUnset) {
    std::snprintf(label, sizeof label, "thread 0x%llx", static_cast<unsigned long long>(at.thread));
  }
  row_.float64(load).float64(average_load).int64(cpu_time);
  add_row(series(Metric::rusage, {}, label), at);
}

void Pipeline::add_instant(int64_t ts, std::string_view element, const Site& site,
                           std::string_view args) {
  TrackId track = element.empty() ? builder_.tracks.child(kNoTrack, "group", "Other records")
                                  : element_track(element);
  builder_.add(track, {.ts = ts, .site = builder_.sites.intern(site), .payload = args});
}

void Pipeline::describe_element(std::string_view name, std::string_view type, bool is_bin,
                                std::string_view more) {
  is_arranged_ = false;
  json::Writer out;
  out.reopen(more);
  out.key("element").text(name).key("type").text(type).key("is_bin").boolean(is_bin);
  builder_.metadata[std::string(kElementKey).append(name)] = out.close('}').view();
}

void Pipeline::describe_link(const Pad& from, const Pad& to, std::string_view caps) {
  is_arranged_ = false;
  json::Writer out;
  out.open('{').key("from_element").text(from.element).key("from_pad").text(from.name);
  out.key("to_element").text(to.element).key("to_pad").text(to.name);
  if (!caps.empty()) out.key("caps").text(caps);
  builder_.metadata[std::string(kLinkKey) + from.full_name()] = out.close('}').view();
}

TrackId Pipeline::element_track(std::string_view name) {
  uint32_t known = builder_.tracks.size();
  TrackId track = builder_.tracks.child(kNoTrack, "element", name);
  if (track >= known) builder_.tracks[track].sort_index = INT32_MAX;
  return track;
}

void Pipeline::arrange_tracks() {
  if (std::exchange(is_arranged_, true)) return;
  Tracks& tracks = builder_.tracks;
  PadNames names;
  for (const auto& [key, value] : builder_.metadata) {
    if (key.starts_with(kElementKey)) {
      std::string element = text_member(value, "element");
      tracks[element_track(element)].description = text_member(value, "type");
      names.add_element(element);
    } else if (key.starts_with(kLinkKey)) {
      names.add_pad({text_member(value, "from_element"), text_member(value, "from_pad")});
      names.add_pad({text_member(value, "to_element"), text_member(value, "to_pad")});
    }
  }
  for (const Series& each : series_) {
    if (shape_of(each.metric).owner == Owner::element) names.add_element(each.subject);
    if (each.metric == Metric::buffer) names.add_pad(names.resolve(each.subject));
  }
  // Series begin as the first buffer passes, so their order is that of the flow.
  int64_t order = 0;
  auto place = [&](std::string_view element) {
    TrackId track = element_track(element);
    tracks[track].sort_index = std::min(tracks[track].sort_index, ++order);
    return track;
  };
  for (const Series& each : series_) {
    Owner owner = shape_of(each.metric).owner;
    TrackId parent;
    if (owner == Owner::element || (owner == Owner::machine && !each.subject.empty())) {
      parent = place(each.subject);
    } else if (owner == Owner::pad) {
      Pad pad = names.resolve(each.subject);
      parent = tracks.child(place(pad.element), "pad", pad.name);
    } else {
      parent = tracks.child(kNoTrack, "group", "CPU load");
      tracks[parent].sort_index = INT64_MAX;
    }
    tracks[each.track].parent = parent;
  }
}

}  // namespace traceglass::gstreamer
