#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "formats/riscv/log/line_parser.hpp"
#include "ingest/diagnostics.hpp"

namespace traceglass::riscv {

// Consecutive lines of a log.
struct Piece {
  std::vector<Line> lines;
  std::vector<ExtraEffect> extras;
  int64_t first_number = 1;

  std::span<const ExtraEffect> extras_of(const Line& line) const {
    return std::span(extras).subspan(line.first_extra, line.extra_count);
  }
  std::string place_of(const Line& line) const {
    return "at line " + std::to_string(first_number + line.number);
  }
};

// Parses a log on several threads, and hands it on in order, a piece at a time.
class LogReader {
 public:
  using Consume = std::function<void(const Piece&)>;

  LogReader(TimeScale scale, unsigned threads, Diagnostics& diagnostics, Consume consume)
      : scale_(scale), threads_(threads), diagnostics_(diagnostics), consume_(std::move(consume)) {}

  void feed(std::string_view bytes);
  // Throws InputError if this was no instruction log.
  void finish();

 private:
  struct Tally {
    int64_t count = 0;
    uint32_t first = 0;

    void add(uint32_t number) { first = count++ ? first : number; }
  };
  struct Work {
    std::string_view text;
    Piece piece;
    uint32_t line_count = 0;
    Tally foreign, malformed, too_long;
    bool has_header = false;
  };

  void read(std::string_view first_line, std::string_view lines);
  void parse(Work& work);
  void hand_on(Work& work);
  void report(const Problem& problem, const Tally& tally);

  TimeScale scale_;
  unsigned threads_;
  Diagnostics& diagnostics_;
  Consume consume_;
  std::atomic<uint32_t> form_count_ = 0;
  std::mutex idle_mutex_;
  std::vector<std::unique_ptr<LineParser>> idle_parsers_;
  std::deque<Work> work_;
  std::string unfinished_, latest_lines_;
  int64_t next_number_ = 1;
  bool is_log_ = false, is_at_last_line_ = false;
};

// Whether a text, such as the start of a file, has an instruction or the header of a log.
bool looks_like_log(std::string_view text);

}  // namespace traceglass::riscv
