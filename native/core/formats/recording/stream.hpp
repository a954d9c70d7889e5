// The records of one thread.
#pragma once

#include "formats/recording/tracer.hpp"
#include "formats/recording/writer.hpp"

namespace traceglass::recording {

inline constexpr Problem kRecordsDropped{
    "records_dropped", Severity::warning,
    "The recording could not grow, so records were dropped; free some disk space, or set "
    "TRACEGLASS_RING. A program also drops them when it has no memory left, or has closed the file "
    "and cannot open it again"};

TableId declare_context_switches(Builder& builder);

// The content of a block.
struct Piece {
  uint64_t offset;  // in the stream, in words
  std::string_view records, provisional;
  uint64_t position;  // in the file, for diagnostics
};

class Stream {
 public:
  Stream(Writer& writer, Tracers& tracers, const tg_rt_file_header& file, uint32_t number,
         uint32_t tid);

  // Pieces come in the order of their offsets, and may overlap.
  void read(const Piece& piece);
  void finish();

  // For tracers too.
  Writer& writer() { return writer_; }
  uint32_t tid() const { return tid_; }
  // Equal times are moved a nanosecond apart, so that a coarse clock cannot blur the nesting.
  int64_t stamp(int64_t time) { return last_stamp_ = std::max(time, wrapping_add(last_stamp_, 1)); }
  void add(TrackId track, const Event& event) {
    writer_.has_events = true;
    builder_.add(track, event);
  }
  TrackId thread() { return thread_ != kNoTrack ? thread_ : make_thread(); }

 private:
  struct OpenSpan {
    uint32_t site;
    int64_t start;
    uint64_t skipped = 0;  // at least; its end has the exact count
  };

  void read_records(std::string_view records, uint64_t position);
  void read_word(uint64_t word);
  void read_item(const Item& item);
  void read_flow(const Item& item, int64_t ts);
  void add_counter(const Item& item, int64_t ts, double value);
  void begin(OpenSpan span, const Description& description);
  void end(std::string_view args = {});
  // Makes the stack agree with the writer's, of which `listed` is the outer part.
  void resume(const Item& item, const std::vector<OpenSpan>& listed);
  static std::vector<OpenSpan> take_still_open(std::string_view& records);

  void advance(uint64_t delta) { clock_ = wrapping_add(clock_, static_cast<int64_t>(delta)); }
  TrackId make_thread();

  Writer& writer_;
  Tracers& tracers_;
  Builder& builder_;
  const tg_rt_file_header& file_;
  const uint32_t number_, tid_;
  TrackId thread_ = kNoTrack;
  std::string name_;

  uint64_t words_read_ = 0, lost_ = 0;
  int64_t clock_ = 0, last_stamp_ = 0;
  bool ends_in_begin_ = false, follows_gap_ = false;
  std::vector<OpenSpan> stack_, provisional_;
  // Spans that were open after a gap but not listed. They lie on top of stack_[unlisted_at_ - 1].
  uint64_t unlisted_ = 0, unlisted_at_ = 0;
};

}  // namespace traceglass::recording
