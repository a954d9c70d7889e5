#include "formats/gstreamer/records.hpp"

namespace traceglass::gstreamer {
namespace {

constexpr int64_t kNoIndex = UINT32_MAX;

constexpr Problem kUnnamed{
    "unnamed_object", Severity::warning,
    "The log lacks the line that names an element or a pad, so it goes by its number"};

constexpr Problem kEqualNames{
    "equal_names", Severity::warning,
    "Elements in different bins have the same name, so their figures are mixed"};

struct PlainRecord {
  std::string_view name, subject, value;
  Metric metric;
};
constexpr PlainRecord kPlainRecords[] = {
    {"proctime", "element", "time", Metric::proctime},
    {"proc_time", "element", "time", Metric::proctime},
    {"scheduletime", "pad", "time", Metric::scheduletime},
    {"framerate", "pad", "fps", Metric::framerate},
    {"bitrate", "pad", "bitrate", Metric::bitrate},
};

}  // namespace

void Records::add(Moment at, Structure& record) {
  // GStreamer's own tracers give the time of the hook, which is earlier than that of the line.
  at.ts = record.integer_or("ts", at.ts);
  for (const PlainRecord& plain : kPlainRecords) {
    if (record.name() != plain.name) continue;
    std::string_view subject = record.text(plain.subject);
    int64_t value = record.integer(plain.value);
    if (record.ok()) pipeline_.add_value(plain.metric, at, subject, value);
    return;
  }
  bool is_known = add_stats(at, record) || add_shark(at, record) || add_latency(at, record) ||
                  add_rusage(at, record);
  if (!is_known) add_instant(at, record);
}

bool Records::add_shark(Moment at, Structure& record) {
  if (record.name() == "buffer") {
    std::string_view pad = record.text("pad");
    Buffer buffer{record.integer("pts"),        record.integer("dts"),
                  record.integer("duration"),   record.integer("size"),
                  record.buffer_flags("flags"), record.integer("offset"),
                  record.integer("offset_end"), record.integer("refcount")};
    if (record.ok()) pipeline_.add_buffer(at, pad, buffer);
  } else if (record.name() == "queuelevel") {
    std::string_view queue = record.text("queue");
    QueueLevel level{record.integer("size_buffers"), record.integer_or("max_size_buffers", kUnset),
                     record.integer("size_bytes"),   record.integer_or("max_size_bytes", kUnset),
                     record.integer("size_time"),    record.integer_or("max_size_time", kUnset)};
    if (record.ok()) pipeline_.add_level(at, queue, level);
  } else if (record.name() == "interlatency") {
    std::string_view from = record.text("from_pad"), to = record.text("to_pad");
    int64_t time = record.integer("time");
    if (record.ok()) pipeline_.add_latency(Metric::interlatency, at, from, to, time);
  } else if (record.name() == "cpuusage") {
    auto cpu = static_cast<int32_t>(record.integer("number"));
    double load = record.real("load");
    if (record.ok()) pipeline_.add_cpu_load(at, cpu, load);
  } else {
    return false;
  }
  return true;
}

bool Records::add_latency(Moment at, Structure& record) {
  if (record.name() == "element-latency") {
    std::string_view element = record.text("element"), pad = record.text("src");
    int64_t time = record.integer("time"), address = record.integer_or("element-id", 0);
    if (!record.ok()) return true;
    check_unique(element, address);
    return pipeline_.add_element_latency(at, element, pad, time), true;
  }
  if (record.name() != "latency") return false;
  // Before GStreamer 1.16 there is no field for the element; the pad reads `element_pad`.
  auto pad_name = [&](std::string_view element, std::string_view pad) {
    std::string name = record.has(element) ? std::string(record.text(element)) + ':' : "";
    return name.append(record.text(pad));
  };
  std::string from = pad_name("src-element", "src"), to = pad_name("sink-element", "sink");
  int64_t time = record.integer("time");
  if (record.ok()) pipeline_.add_latency(Metric::latency, at, from, to, time);
  return true;
}

bool Records::add_rusage(Moment at, Structure& record) {
  bool is_thread = record.name() == "thread-rusage";
  if (!is_thread && record.name() != "proc-rusage") return false;
  at.thread = is_thread ? record.integer("thread-id") : kUnset;
  double load = record.real("current-cpuload"), average = record.real("average-cpuload");
  int64_t time = record.integer("time");
  if (record.ok()) pipeline_.add_rusage(at, load / 10, average / 10, time);  // from per mille
  return true;
}

bool Records::add_stats(Moment at, Structure& record) {
  if (record.name() == "buffer" && record.has("pad-ix")) {
    add_stats_buffer(at, record);
  } else if (record.name() == "new-element") {
    int64_t index = record.integer("ix");
    std::string_view name = record.text("name"), type = record.text("type");
    std::string_view is_bin = record.text("is-bin");
    if (!record.ok()) return true;
    elements_[index] = {std::string(name), is_bin == "1" || is_bin == "true"};
    pipeline_.describe_element(name, type, elements_[index].is_bin);
  } else if (record.name() == "new-pad") {
    int64_t index = record.integer("ix");
    std::string_view name = record.text("name");
    std::string_view direction = record.text("pad-direction");
    bool is_sink = direction == "2" || direction == "sink" || direction == "GST_PAD_SINK";
    if (record.ok()) pads_[index] = {std::string(name), is_sink};
  } else {
    return false;
  }
  return true;
}

void Records::add_stats_buffer(Moment at, Structure& record) {
  int64_t own = record.integer("pad-ix"), owner = record.integer("element-ix");
  int64_t peer = record.integer("peer-pad-ix"), peer_owner = record.integer("peer-element-ix");
  Buffer buffer{record.integer_or("buffer-pts", kUnset), record.integer_or("buffer-dts", kUnset),
                record.integer_or("buffer-duration", kUnset), record.integer("buffer-size"),
                record.buffer_flags("buffer-flags")};
  if (!record.ok()) return;
  Pad from{element(owner).name, pad(own).name};
  std::string pad_name = from.full_name();
  pipeline_.add_buffer(at, pad_name, buffer);
  if (!element(owner).is_bin) check_unique(pad_name, owner);
  if (peer == kNoIndex || pad(own).is_sink) return;  // a sink pad pulled it

  // A push through ghost pads is several pushes of one thread. The link joins its two real ends.
  if (element(owner).is_bin) {
    auto origin = entering_bin_.find(at.thread);
    if (origin == entering_bin_.end()) return;
    std::tie(own, from) = origin->second;
  }
  if (element(peer_owner).is_bin) {
    entering_bin_[at.thread] = {own, from};
  } else if (std::exchange(pad(own).peer, peer) != peer) {
    pipeline_.describe_link(from, {element(peer_owner).name, pad(peer).name});
  }
}

void Records::add_instant(Moment at, Structure& record) {
  int64_t index = record.integer_or("element-ix", kNoIndex);
  std::string_view owner = index != kNoIndex       ? element(index).name
                           : record.has("element") ? record.text("element")
                                                   : std::string_view();
  Site site{.name = record.has("name") ? record.text("name") : record.name(),
            .category = record.name()};
  if (record.ok()) pipeline_.add_instant(at.ts, owner, site, record.to_json());
}

void Records::check_unique(std::string_view name, int64_t identity) {
  uint32_t id = names_.intern(name);
  if (id == identities_.size()) identities_.push_back(identity);
  if (identities_[id] != identity && identities_[id] != kUnset) {
    diagnostics_.report(kEqualNames, "for " + std::string(name));
    identities_[id] = kUnset;
  }
}

const Records::NumberedElement& Records::element(int64_t index) {
  auto [found, is_new] = elements_.try_emplace(index);
  if (is_new && index == kNoIndex) {
    found->second = {"(no element)", true};
  } else if (is_new) {
    found->second.name = "element" + std::to_string(index);
    diagnostics_.report(kUnnamed);
  }
  return found->second;
}

Records::NumberedPad& Records::pad(int64_t index) {
  auto [found, is_new] = pads_.try_emplace(index);
  if (is_new) {
    found->second.name = "pad" + std::to_string(index);
    diagnostics_.report(kUnnamed);
  }
  return found->second;
}

}  // namespace traceglass::gstreamer
