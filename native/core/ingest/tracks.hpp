#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "ingest/event.hpp"
#include "util/interner.hpp"

namespace traceglass {

struct Track {
  std::string kind = {};
  std::string name = {};
  TrackId parent = kNoTrack;
  std::optional<int64_t> pid = {}, tid = {}, cpu = {};
  std::string unit = {};
  std::string description = {};  // shown after the name: "GPU 0", a page's title
  int64_t sort_index = 0;        // among its siblings, lower first
  bool is_derived = false;       // its spans sum up others, so totals leave it out
};

// A pid or a tid: a number, or the label that some producers write instead.
struct Identity {
  std::optional<int64_t> number = {};
  std::string_view label = {};

  void append_to(Bytes& key) const {
    key.put(number.has_value());
    key.put(number.value_or(static_cast<int64_t>(label.size())));
    if (!number) key.append(label);
  }
  static Identity take_from(ByteReader& key) {
    bool is_number = key.get<bool>();
    auto value = key.get<int64_t>();
    return is_number ? Identity{value} : Identity{{}, key.take(static_cast<uint64_t>(value))};
  }
};

// Each method finds its track, or makes it on first use.
class Tracks {
 public:
  TrackId process(const Identity& pid) {
    return find_or_add(identity_key('p', kNoTrack, pid),
                       {.kind = "process", .name = std::string(pid.label), .pid = pid.number});
  }
  TrackId thread(TrackId process, const Identity& tid) {
    return find_or_add(identity_key('t', process, tid), {.kind = "thread",
                                                         .name = std::string(tid.label),
                                                         .parent = process,
                                                         .pid = tracks_[process].pid,
                                                         .tid = tid.number});
  }
  // `parent` may be kNoTrack. `instance` tells apart tracks of one parent, kind and name.
  TrackId child(TrackId parent, std::string_view kind, std::string_view name,
                uint64_t instance = 0) {
    return find_or_add(child_key(parent, kind, name, instance),
                       {.kind = std::string(kind),
                        .name = std::string(name),
                        .parent = parent,
                        .pid = parent == kNoTrack ? std::nullopt : tracks_[parent].pid});
  }
  bool has_child(TrackId parent, std::string_view kind, std::string_view name) {
    return keys_.find(child_key(parent, kind, name, 0)).has_value();
  }

  // Lets `stand_in`, which got events before it was known whose they were, become `real`.
  void replace(TrackId real, TrackId stand_in) {
    tracks_[stand_in] = tracks_[real];
    tracks_[real].kind = "async";
    replaced_[real] = stand_in;
  }

  Track& operator[](TrackId id) { return tracks_[id]; }
  const Track& operator[](TrackId id) const { return tracks_[id]; }
  uint32_t size() const { return keys_.size(); }

 private:
  std::string_view identity_key(char type, TrackId parent, const Identity& identity) {
    key_.clear();
    key_.put(type);
    key_.put(parent);
    identity.append_to(key_);
    return key_.view();
  }
  std::string_view child_key(TrackId parent, std::string_view kind, std::string_view name,
                             uint64_t instance) {
    identity_key('c', parent, {{}, kind});
    key_.put(instance);
    key_.append(name);
    return key_.view();
  }
  TrackId find_or_add(std::string_view key, Track&& track) {
    TrackId id = keys_.intern(key);
    if (id == tracks_.size()) tracks_.push_back(std::move(track));
    auto replaced = replaced_.find(id);
    return replaced == replaced_.end() ? id : replaced->second;
  }

  std::deque<Track> tracks_;
  std::map<TrackId, TrackId> replaced_;
  Interner keys_;
  Bytes key_;
};

}  // namespace traceglass
