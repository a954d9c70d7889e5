#pragma once

#include <vector>

#include "formats/easy_profiler/layout.hpp"
#include "formats/easy_profiler/values.hpp"

namespace traceglass::easy_profiler {

// Ticks to nanoseconds, rounded down, with a multiplication in place of a division.
class Timebase {
 public:
  explicit Timebase(int64_t ticks_per_second);

  int64_t nanoseconds(uint64_t ticks) const {
    Wide scaled = Wide{ticks} * whole_ + (Wide{ticks} * fraction_ >> 64);
    return scaled < Wide{kTimeLimit} ? static_cast<int64_t>(scaled) : kTimeLimit;
  }

 private:
  using Wide = unsigned __int128;
  uint64_t whole_ = 1, fraction_ = 0;
};

// Turns the items of a file into the Builder's events.
class Events {
 public:
  Events(Builder& builder, const Header& header, const CodePage& code_page);

  void define(uint32_t index, const Descriptor& descriptor);
  // What is added next belongs to this thread, or to one whose head was lost.
  void begin_thread(const std::optional<ThreadHead>& head);
  void add(const ContextSwitch& context_switch);
  void add(const Item& item);
  void add(const Bookmark& bookmark);
  // Marks a stretch of damage that ends at `next`, which may belong to another thread.
  void resume_at(const Item& next, bool has_gap);
  void finish() { release_blocks(); }

 private:
  struct CallSite {
    SiteId id = kNoSite;
    bool is_block = false;
  };
  struct Block {
    int64_t ts;
    SiteId site;
  };
  struct Interval {
    int64_t ts, end;
  };

  Interval interval_of(uint64_t begin, uint64_t end);
  std::string_view utf8(std::string_view text) { return code_page_.utf8(text, text_); }
  CallSite site_of(const Item& item);
  void release_blocks();

  Builder& builder_;
  const CodePage& code_page_;
  const Timebase timebase_;
  const int64_t capture_start_;
  const TrackId process_;
  const TableId switches_;
  Values values_;
  std::vector<CallSite> sites_;
  RowPayload row_;
  std::string file_, text_;

  TrackId thread_ = kNoTrack;
  uint64_t unknown_threads_ = 0;
  bool has_earlier_capture_ = false;
  int64_t last_end_ = 0;
  std::vector<Block> held_;  // the latest blocks, which all end at held_end_
  int64_t held_end_ = 0;
};

}  // namespace traceglass::easy_profiler
