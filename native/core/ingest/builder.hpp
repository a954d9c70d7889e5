#pragma once

#include <deque>
#include <map>

#include "ingest/async_operations.hpp"
#include "ingest/diagnostics.hpp"
#include "ingest/links.hpp"
#include "ingest/nesting.hpp"
#include "ingest/pairing.hpp"
#include "ingest/sites.hpp"
#include "ingest/tables.hpp"
#include "ingest/tracks.hpp"

namespace traceglass {

// What the times of a source count. A tick lasts tick_numerator / tick_denominator nanoseconds.
struct Clock {
  std::string domain = "unknown";  // "monotonic", "boottime", "realtime"...
  int64_t tick_numerator = 1;
  int64_t tick_denominator = 1;
  std::optional<int64_t> origin = {};  // the wall-clock time of tick 0, in ns since 1970
};

// Takes the events of one source, in any order, from one thread. Sorting, pairing, nesting and
// flows are solved here for every format; a Segment writes out what has been added so far.
class Builder {
 public:
  explicit Builder(Resources given);

  const Resources resources;
  Tracks tracks;
  Sites sites;
  Diagnostics diagnostics;
  std::map<std::string, std::string> metadata;
  Clock clock;

  void add(TrackId track, const Event& event) {
    if (!is_in_range(event)) [[unlikely]] {
      return report_out_of_range();
    }
    if (event.kind >= Kind::async_begin) return async_.add(track, event);
    if (track >= pending_.size()) pending_.resize(track + 1);
    Pending& pending = pending_[track];
    ++pending.events;
    pending.spans += event.kind <= Kind::begin;
    pending.other_ids += event.kind == Kind::instant || event.kind == Kind::row;
    if (event.kind == Kind::begin || event.kind == Kind::end) {
      pending.has_unsorted_pairs |= event.ts < std::exchange(pending.last_pair_ts, event.ts);
    }
    events_.add(track, event);
  }

  // Since the previous segment.
  bool has_events(TrackId track) const { return track < pending_.size() && pending_[track].events; }

  // The call stack that adds a frame to `callers`.
  StackId stack(StackId callers, SiteId frame);

  // Declares a table of the format's own, or finds the one of that name.
  TableId declare_table(std::string name, const std::vector<Column>& fields,
                        Drawing drawing = Drawing::none);
  // Widens a typed table, before the first segment. Shorter rows get zeros and empty texts.
  void add_column(TableId table, Column field) { tables_.at(table).columns.push_back(field); }
  const std::vector<Table>& tables() const { return tables_; }

 private:
  friend class Segment;
  friend class PartWriter;

  struct Pending {
    int64_t events = 0, spans = 0, other_ids = 0;
    int64_t first_id = 0;
    int64_t last_pair_ts = INT64_MIN;
    bool has_unsorted_pairs = false;
  };
  // What a track keeps from one segment to the next.
  struct Progress {
    OpenSpans open;
    NestingState nesting;
    std::vector<CarriedSpan> carried;
  };
  struct Frame {
    StackId callers;
    SiteId site;
  };

  static bool is_in_range(const Event& event) {
    bool has_duration = event.kind == Kind::span || event.kind == Kind::loss;
    return event.ts > -kTimeLimit && event.ts < kTimeLimit &&
           (!has_duration || event.value < kTimeLimit - std::max<int64_t>(event.ts, 0));
  }
  void report_out_of_range();
  Frame frame(StackId id) const { return load<Frame>(stacks_[id].data()); }

  std::vector<Table> tables_;
  Sorter events_;
  AsyncOperations async_;
  Links links_;
  Interner stacks_;
  std::vector<Pending> pending_;
  std::vector<std::unique_ptr<Progress>> progress_;
  int64_t next_id_ = 0;
  SiteId sites_written_ = 0;
  StackId stacks_written_ = 1;
};

}  // namespace traceglass
