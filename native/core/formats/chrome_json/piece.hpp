#pragma once

#include "formats/chrome_json/phases.hpp"

namespace traceglass::chrome_json {

// The input that is in memory. Scanner::kPadding zeros follow it.
struct Text {
  const char* start;
  const char* end;
  uint64_t file_offset;
  bool is_last;

  uint64_t offset_of(const char* at) const {
    return file_offset + static_cast<uint64_t>(at - start);
  }
};

void report_repairs(Diagnostics& diagnostics, unsigned repairs, uint64_t offset);

inline constexpr Problem kForeignText{"foreign_text", Severity::warning,
                                      "Text that is not part of the trace was skipped"};

// A stretch of the array of events, which one thread reads.
class Piece {
 public:
  enum class Stop { at_limit, needs_more, array_closed };

  Phases phases;
  const char* first = nullptr;  // where it began to read
  const char* next = nullptr;   // the first byte that it left
  Stop stop = Stop::at_limit;
  bool has_events = false;
  bool is_in_damage = false;  // at `next` it was skipping something that it has reported

  // Reads from `from` until an event starts at or after `limit`.
  void read(const Text& text, const char* from, const char* limit, bool starts_in_damage);

  // The first place in the range that looks like the start of an event, or null. It can be wrong
  // (arguments may hold anything), so the caller checks it against where the piece before ended.
  const char* guess_start(const Text& text, const char* from, const char* limit);

 private:
  bool read_event(const Text& text, json::Scanner& scanner);
  bool skip_damage(const Text& text, json::Scanner& scanner);

  EventParser parser_;
};

}  // namespace traceglass::chrome_json
