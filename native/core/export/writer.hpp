// What the writers of all export formats share. Python chooses the rows and names the tracks; a
// writer turns them into bytes, and counts what its format cannot hold.
#pragma once

#include <charconv>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <queue>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/sorter.hpp"

namespace traceglass::exporting {

// These two are in the order of their lists in traceglass/export/batches.py.
enum class TrackKind { thread, async, counter, process, global, other };
enum class RowKind { span, instant, counter, sample, loss, context_switch, record };

struct Track {
  TrackKind kind;
  std::string name;   // within its process; may be empty
  std::string label;  // for a format that has no processes
  std::string process, unit;
  int64_t pid, tid;
};

struct Site {
  std::string name, category, file;
  int32_t line;
  uint32_t color;
};

struct Frame {
  uint32_t caller, site;  // the caller is an earlier frame, or 0 for none
};

struct FlowEnd {
  int64_t row, number, is_arrival, ts, site;
  int64_t origin_ts;  // the start of the row that the flow leaves
};

struct Row {
  RowKind kind;
  uint32_t track, site;
  int64_t id, parent, ts;  // in place of a parent, a loss has its count or -1
  int64_t value;  // a duration or kUnfinished, the bits of a counter's double, or a Frame's index
  std::string_view args, table;
  std::span<const FlowEnd> flows;

  int64_t end() const { return value < 0 ? INT64_MAX : ts + value; }
};

struct OpenSpan {
  int64_t id, ts, end;  // the end of an unfinished span is INT64_MAX
  uint32_t site;
  size_t depth;
  uint64_t note = 0;  // the writer's own

  bool is_finished() const { return end != INT64_MAX; }
};

struct Setup {
  std::function<void(std::string_view)> sink;
  Resources resources;
  int64_t spare_tid;  // no thread has this number or a higher one
};

class Writer {
 public:
  explicit Writer(Setup setup) : sorter_(setup.resources), setup_(std::move(setup)) {}
  virtual ~Writer() = default;

  std::deque<Track> tracks;
  std::vector<Site> sites;
  std::vector<Frame> frames;
  std::map<std::string, int64_t> omissions;  // by the codes of traceglass/export/omissions.py

  // The spans of a track come together, each after those that contain it.
  void add(Row row);
  // Gives the text that the format keeps apart from the rows, if any.
  std::string finish();

 protected:
  // The spans of one `track` nest strictly here: one that would not has been moved to a new track.
  virtual void open(uint32_t track, const Row& row, OpenSpan& span, const OpenSpan* parent) = 0;
  virtual void close(uint32_t track, const OpenSpan& span) = 0;
  virtual void write(const Row& row) = 0;
  virtual std::string end() = 0;
  virtual bool needs_nesting() const { return true; }

  void flush(size_t at_least = 1 << 20);
  // Sets `record_` aside, to be put out later with the others of its stream, in order of time.
  void hold(uint32_t stream, int64_t ts);
  void release(uint32_t stream);
  std::vector<uint32_t> sites_of_stack(int64_t frame) const;  // root first

  Bytes out_, record_;
  Sorter sorter_;

 private:
  struct Lane {
    uint32_t track;
    std::vector<OpenSpan> stack;
  };
  void nest(const Row& row);
  bool fits(size_t lane, const Row& row);
  size_t free_lane(const Row& row);
  void pop(size_t lane);
  void close_all();

  Setup setup_;
  std::vector<Lane> lanes_;                      // of the track in hand; the first is its own
  std::unordered_map<int64_t, size_t> lane_of_;  // of the open spans that are on the others
  using FreeFrom = std::pair<int64_t, size_t>;
  std::priority_queue<FreeFrom, std::vector<FreeFrom>, std::greater<>> free_from_;
};

std::unique_ptr<Writer> make_chrome_writer(Setup setup);
std::unique_ptr<Writer> make_perfetto_writer(Setup setup);
std::unique_ptr<Writer> make_ctf_writer(Setup setup);
std::unique_ptr<Writer> make_easy_profiler_writer(Setup setup);
std::unique_ptr<Writer> make_folded_writer(Setup setup);
std::unique_ptr<Writer> make_speedscope_writer(Setup setup);

void put_integer(Bytes& out, int64_t number);
void put_quoted(Bytes& out, std::string_view text);      // as JSON
void put_terminated(Bytes& out, std::string_view text);  // a NUL within becomes a space

// The element at `index`, which is made if need be.
template <class T>
T& slot(std::vector<T>& values, size_t index) {
  if (index >= values.size()) values.resize(index + 1);
  return values[index];
}

// True if all of the text is one number of this type.
template <class Number>
bool parse(std::string_view text, Number& number) {
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace traceglass::exporting
