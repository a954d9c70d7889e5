// Links join spans of different tracks: flows, and parents on another thread.
#pragma once

#include <mutex>
#include <unordered_map>

#include "ingest/diagnostics.hpp"
#include "ingest/sorter.hpp"
#include "ingest/tables.hpp"

namespace traceglass {

struct LinkEnd {
  int64_t ts;
  int64_t id;  // negative if it lies in no span
  SiteId site;
  Link link;
  int64_t pid;
};

// Matches the ends that all tracks have found, in time order.
class Links {
 public:
  explicit Links(const Resources& resources) : ends_(resources) {}

  void add(std::span<const LinkEnd> ends);  // thread-safe
  void resolve(TableWriter& flows, TableWriter& parents, Diagnostics& diagnostics);
  void report_unfinished(Diagnostics& diagnostics) const;

 private:
  struct Origin {
    int64_t ts, id, pid;
    SiteId site;
    bool was_start;
  };
  void resolve_one(const LinkEnd& end, TableWriter& flows, TableWriter& parents,
                   Diagnostics& diagnostics);

  std::mutex mutex_;
  Sorter ends_;
  std::unordered_multimap<uint64_t, Origin> open_flows_;  // at most one for each process
  std::unordered_map<uint64_t, int64_t> identities_;
};

// One thread's way to Links, which takes the lock seldom.
class LinkCollector {
 public:
  explicit LinkCollector(Links& links) : links_(links) {}

  int64_t pid = 0;  // of the track whose ends are being added

  void add(int64_t ts, Link link, int64_t id, SiteId site) {
    ends_.push_back({ts, id, site, link, pid});
    if (ends_.size() == 4096) flush();
  }
  void flush() {
    links_.add(ends_);
    ends_.clear();
  }

 private:
  Links& links_;
  std::vector<LinkEnd> ends_;
};

}  // namespace traceglass
