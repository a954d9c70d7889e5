#pragma once

#include <future>
#include <string>
#include <vector>

#include "ingest/event.hpp"
#include "util/scratch_file.hpp"

namespace traceglass {

struct Resources {
  std::string scratch_directory;
  unsigned threads = 1;
  size_t sort_bytes = size_t{64} << 20;  // what waits in memory before it is spilled
};

// Gives back the events of each of many streams in time order, and those of equal time in the order
// they came. Past its memory budget it spills sorted runs, and merges them when they are read.
// The budget has two halves, so that one is filled while another thread spills the other.
class Sorter {
 public:
  explicit Sorter(const Resources& resources)
      : resources_(resources), file_(resources.scratch_directory) {}

  void add(uint32_t stream, const Event& event) {
    if (arena_.size() >= resources_.sort_bytes / 2) spill();
    if (stream >= streams_.size()) streams_.resize(stream + 1);
    size_t offset = arena_.size();
    Record::append(arena_, event);
    Stream& to = streams_[stream];
    to.waiting.push_back({event.ts, offset});
    to.waiting_bytes += arena_.size() - offset;
  }

  // Calls visit(event) for all of a stream, and empties it. Different streams may be drained at
  // once, by different threads.
  template <class Visit>
  void drain(uint32_t stream, Visit visit) {
    if (stream >= streams_.size()) return;
    if (spilled_.valid()) spilled_.get();
    Merge merge(*this, std::exchange(streams_[stream], {}));
    while (const Record* record = merge.next()) visit(record->event());
  }

  // Frees the memory that only adding needs.
  void end_input();
  void clear();

 private:
  struct Entry {
    int64_t ts;
    size_t offset;
  };
  struct Run {
    uint64_t offset, size;
  };
  struct Stream {
    std::vector<Entry> waiting, spare;
    size_t waiting_bytes = 0;
    std::vector<Run> runs;
  };

  struct Unwritten {
    uint32_t stream;
    std::vector<Entry> entries;
    Run run;
  };

  class Merge {
   public:
    Merge(const Sorter& sorter, Stream stream);
    // The record stays valid until the next call.
    const Record* next();

   private:
    struct Cursor {
      Run unread;
      Bytes buffer;
      size_t at = 0;
    };
    const Record* advance(size_t source);
    const Record* read_run(Cursor& cursor) const;

    const Sorter& sorter_;
    Stream stream_;
    std::vector<Cursor> cursors_;  // the sources: one per run, then what is still in memory
    size_t in_memory_at_ = 0;
    std::vector<const Record*> heads_;
    std::vector<std::pair<int64_t, size_t>> heap_;  // (ts, source) of all but the current source
    size_t current_;
  };

  static void sort(std::vector<Entry>& entries);
  static const Record& record_at(const Bytes& arena, const std::vector<Entry>& entries,
                                 size_t index);
  void spill();
  void write_runs(std::span<Unwritten> neighbours) const;

  Resources resources_;
  Bytes arena_;
  std::vector<Stream> streams_;
  ScratchFile file_;
  Bytes spilling_arena_;
  std::vector<Unwritten> spilling_;
  std::shared_future<void> spilled_;  // the last member, so that it is waited for first
};

}  // namespace traceglass
