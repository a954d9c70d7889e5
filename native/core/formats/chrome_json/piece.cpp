#include "formats/chrome_json/piece.hpp"

#include <algorithm>

#include "formats/decoder.hpp"

namespace traceglass::chrome_json {
namespace {

using json::Scanner;
using Outcome = EventParser::Outcome;

constexpr Problem kMalformed{"malformed_event", Severity::warning,
                             "An event is not valid JSON, or nests over 256 deep, and was skipped"};

// How far a guess at a piece's start is pursued.
constexpr int kMaxGuesses = 4096;

const char* after_space(const char* at) {
  while (Scanner::is_space(*at)) ++at;
  return at;
}

// Whether what follows this `]` can follow the array of events. Log lines have brackets too.
bool can_close_array(const Text& text, const char* bracket) {
  const char* next = after_space(bracket + 1);
  if (*next == ',') return *(next = after_space(next + 1)) == '"' || next >= text.end;
  return *next == '}' || next >= text.end;
}

}  // namespace

void report_repairs(Diagnostics& diagnostics, unsigned repairs, uint64_t offset) {
  static constexpr std::pair<json::Repair, Problem> kProblems[] = {
      {json::kBadEscape,
       {"unescaped_backslash", Severity::warning,
        "A backslash starts no valid escape and was kept as a character"}},
      {json::kControlCharacter,
       {"control_character", Severity::warning, "A string holds a raw control character"}},
      {json::kInvalidUtf8,
       {"invalid_utf8", Severity::warning, "Bytes that are not UTF-8 were replaced by U+FFFD"}},
      {json::kBareWord,
       {"bare_word", Severity::warning,
        "A value such as NaN or Infinity is not valid JSON and was kept as a string"}},
      {json::kUnescapedQuote,
       {"unescaped_quote", Severity::warning,
        "A string holds an unescaped quote, which was kept as a character"}},
  };
  for (const auto& [repair, problem] : kProblems) {
    if (repairs & repair) diagnostics.report_at_byte(problem, offset);
  }
}

void Piece::read(const Text& text, const char* from, const char* limit, bool starts_in_damage) {
  Scanner scanner(first = from, text.end);
  is_in_damage = starts_in_damage;
  has_events = false;
  while (true) {
    while (*scanner.at == ',' || Scanner::is_space(*scanner.at)) ++scanner.at;
    next = scanner.at;
    stop = Stop::needs_more;
    if (scanner.ran_out()) return;
    if (*next == '{') [[likely]] {
      if (next >= limit) return void(stop = Stop::at_limit);
      if (!read_event(text, scanner)) return;
    } else if (!skip_damage(text, scanner)) {
      return;
    }
  }
}

bool Piece::read_event(const Text& text, Scanner& scanner) {
  Diagnostics& diagnostics = phases.batch.diagnostics;
  const uint64_t offset = text.offset_of(next);
  Outcome outcome = parser_.parse(scanner);
  const Fields& fields = parser_.fields();
  if (fields.is_container) return stop = Stop::array_closed, false;  // a second trace follows
  if (outcome == Outcome::parsed) [[likely]] {
    // Within damage, an object without a phase is the arguments of the broken event.
    if (is_in_damage && !fields.phase) return true;
    is_in_damage = false;
    has_events = true;
    if (scanner.repairs) report_repairs(diagnostics, scanner.repairs, offset);
    phases.add(fields, offset);
    return true;
  }
  if (outcome == Outcome::cut_short && !text.is_last) return false;
  if (!is_in_damage) {
    diagnostics.report_at_byte(outcome == Outcome::cut_short ? kCutOff : kMalformed, offset);
  }
  is_in_damage = true;
  scanner.at = next + 1;
  return true;
}

bool Piece::skip_damage(const Text& text, Scanner& scanner) {
  if (*next == ']') {
    if (!text.is_last && text.end - after_space(next + 1) < 64) return false;
    const char* before = next;
    while (before > text.start && Scanner::is_space(before[-1])) --before;
    bool follows_object = before == text.start || before[-1] == '}' || before[-1] == ',';
    if (!is_in_damage || (follows_object && can_close_array(text, next))) {
      ++next;
      return stop = Stop::array_closed, false;
    }
  }
  if (!std::exchange(is_in_damage, true)) {
    phases.batch.diagnostics.report_at_byte(kForeignText, text.offset_of(next));
  }
  scanner.at = std::find_if(next + 1, text.end, [](char c) { return c == '{' || c == ']'; });
  return true;
}

const char* Piece::guess_start(const Text& text, const char* from, const char* limit) {
  for (int guesses = 0; guesses < kMaxGuesses; ++guesses, ++from) {
    from = std::find(from, limit, '{');
    if (from == limit) break;
    Scanner scanner(from, text.end);
    Outcome outcome = parser_.parse(scanner);
    if (outcome == Outcome::cut_short) break;
    if (outcome == Outcome::parsed && parser_.fields().phase) return from;
  }
  return nullptr;
}

}  // namespace traceglass::chrome_json
