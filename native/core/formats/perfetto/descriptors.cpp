#include "formats/perfetto/descriptors.hpp"

namespace traceglass::perfetto {
namespace {

enum TrackField : uint64_t {
  kUuid = 1,
  kTrackName = 2,
  kProcess = 3,
  kThread = 4,
  kParent = 5,
  kCounterDescriptor = 8,
  kStaticName = 10,
  kOrderRank = 12,
  kAtraceName = 13,
  kDescription = 14,
};

// Bounds the walk up a damaged chain of parents.
constexpr int kMaxAncestors = 64;

Identity pid_in(std::string_view descriptor) {
  return {static_cast<int32_t>(field_of(descriptor, 1).value)};
}

void rename(Track& track, std::string_view name) {
  if (!name.empty()) track.name = name;
}

std::string unit_of(std::string_view counter) {
  static constexpr std::string_view kUnits[] = {"", "ns", "", "bytes"};
  uint64_t unit = field_of(counter, 3).value;
  return std::string(unit && unit < std::size(kUnits) ? kUnits[unit] : field_of(counter, 6).bytes);
}

}  // namespace

TrackId Descriptors::add_process(std::string_view descriptor) {
  TrackId id = tracks_.process(pid_in(descriptor));
  Track& process = tracks_[id];
  for_each_field(descriptor, [&](const Field& field) {
    if (field.number == 2 && process.name.empty()) {
      process.name = field.bytes.substr(0, field.bytes.find(" -"));  // the command, less its flags
    }
    if (field.number == 6) rename(process, field.bytes);
    if (field.number == 8) process.description = field.bytes;
  });
  return id;
}

TrackId Descriptors::add_thread(std::string_view descriptor) {
  TrackId id =
      tracks_.thread(tracks_.process(pid_in(descriptor)), {field_of(descriptor, 2).integer()});
  rename(tracks_[id], field_of(descriptor, 5).bytes);
  return id;
}

void Descriptors::add_track(std::string_view descriptor) {
  Field uuid{}, parent{}, name{}, process{}, thread{}, counter{}, rank{}, description{};
  for_each_field(descriptor, [&](const Field& field) {
    const uint64_t number = field.number;
    if (number == kUuid) uuid = field;
    if (number == kParent) parent = field;
    if (number == kTrackName || number == kStaticName || number == kAtraceName) name = field;
    if (number == kProcess) process = field;
    if (number == kThread) thread = field;
    if (number == kCounterDescriptor) counter = field;
    if (number == kOrderRank) rank = field;
    if (number == kDescription) description = field;
  });

  if (thread.number || process.number) {
    TrackId id = thread.number ? add_thread(thread.bytes) : add_process(process.bytes);
    if (tracks_[id].name.empty()) rename(tracks_[id], name.bytes);
    auto [entry, is_new] = by_uuid_.try_emplace(uuid.value, id);
    if (TrackId early = std::exchange(entry->second, id); tracks_[early].kind == "async") {
      // It was used before it was described. A thread's events are on that stand-in already.
      thread.number ? void(tracks_.replace(id, entry->second = early)) : adopt(early, id);
    }
    return;
  }

  TrackId id = track_of(uuid.value);
  if (tracks_[id].kind == "thread" || tracks_[id].kind == "process") return;
  if (parent.value) adopt(id, track_of(parent.value));
  Track& track = tracks_[id];
  rename(track, name.bytes);
  if (description.number) track.description = description.bytes;
  track.sort_index = static_cast<int32_t>(rank.value);
  if (!counter.number) return;
  track.kind = "counter";
  track.unit = unit_of(counter.bytes);
  const uint64_t built_in = field_of(counter.bytes, 1).value;
  if (track.name.empty() && built_in) track.name = built_in == 1 ? "thread_time" : "instructions";
  counters_[uuid.value] = {track.name, std::max<int64_t>(field_of(counter.bytes, 4).integer(), 1),
                           field_of(counter.bytes, 5).value != 0, built_in != 0};
}

void Descriptors::adopt(TrackId child, TrackId parent) {
  TrackId ancestor = parent;
  for (int i = 0; i < kMaxAncestors && ancestor != kNoTrack && ancestor != child; ++i) {
    ancestor = tracks_[ancestor].parent;
  }
  if (ancestor != kNoTrack) return;
  tracks_[child].parent = parent;
  tracks_[child].pid = tracks_[parent].pid;
}

TrackId Descriptors::track_of(uint64_t uuid) {
  auto [entry, is_new] = by_uuid_.try_emplace(uuid);
  if (is_new) entry->second = tracks_.child(kNoTrack, "async", "", uuid);
  return entry->second;
}

TrackId Descriptors::find_track(const TrackKey& key) {
  if (key.owner == TrackKey::kGlobal) return tracks_.child(kNoTrack, "global", "Global");
  if (key.owner == TrackKey::kProcess) return tracks_.process({key.pid});
  if (key.owner == TrackKey::kThread) return tracks_.thread(tracks_.process({key.pid}), {key.tid});
  TrackId id = track_of(key.uuid);
  Track& track = tracks_[id];
  if (key.owner == TrackKey::kProcessOfTrack) return track.pid ? tracks_.process({track.pid}) : id;
  if (key.owner == TrackKey::kCounter && track.kind == "async") track.kind = "counter";
  return track.kind == "process" ? tracks_.child(id, "async", "Process events") : id;
}

uint64_t Descriptors::pid_of(const TrackKey& key) const {
  auto found = by_uuid_.find(key.uuid);
  return found == by_uuid_.end() ? key.pid : tracks_[found->second].pid.value_or(key.pid);
}

const Counter& Descriptors::counter(uint64_t uuid) const {
  static const Counter kUndescribed;
  auto found = counters_.find(uuid);
  return found == counters_.end() ? kUndescribed : found->second;
}

}  // namespace traceglass::perfetto
