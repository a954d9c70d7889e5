// What the streams of one writer share: its process, its call sites and its tracks.
#pragma once

#include <unordered_map>
#include <vector>

#include "formats/recording/item.hpp"
#include "ingest/builder.hpp"

namespace traceglass::recording {

struct CallSite {
  SiteId id = kNoSite;
  std::string args = {};  // what every record of the site carries
  TrackId counter = kNoTrack;
};

// What an item's site and fields make of it. The views last until the next Writer::describe.
struct Description {
  SiteId site;
  std::string_view args;
  std::span<const Link> links;
};

class Writer {
 public:
  Writer(Builder& builder, uint32_t number, uint32_t pid);

  Builder& builder;
  const uint32_t number;
  bool has_events = false;

  TrackId process() { return builder.tracks.process({pid_}); }

  // Takes a PROCESS, SITE, TRACK, NOTE or METADATA item.
  void define(const Item& item);
  CallSite& site(uint32_t id) {
    auto found = sites_.find(id);
    return found != sites_.end() ? found->second : undefined_site(id);
  }
  Description describe(const Item& item);
  TrackId track(uint64_t id);
  TrackId counter(const Item& item);
  uint64_t anchor_key(uint64_t token) const { return hash_pair(number, token); }
  std::string why_empty() const;

 private:
  CallSite& undefined_site(uint32_t id);
  void define_process(const Item& item);
  void define_site(const Item& item);

  const uint32_t pid_;
  std::unordered_map<uint32_t, CallSite> sites_;
  std::unordered_map<uint64_t, TrackId> tracks_;
  json::Writer args_;
  std::vector<Link> links_;
  bool was_ever_running_ = false, is_described_ = false;
  uint64_t level_ = 0;
  size_t sites_off_ = 0;
};

}  // namespace traceglass::recording
