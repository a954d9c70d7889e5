#include "formats/chrome_json/event_parser.hpp"

#include <charconv>

#include "json/compact.hpp"

namespace traceglass::chrome_json {
namespace {

using json::Scanner;

// Reads up to 18 digits, eight at a time where it can. Returns how many there were.
inline int read_digits(const char*& at, uint64_t& value) {
  static constexpr uint64_t kPowers[] = {1,      10,      100,      1000,     10000,
                                         100000, 1000000, 10000000, 100000000};
  int total = 0;
  for (int count = 8; count == 8 && total < 24; total += count, at += count) {
    uint64_t word = load<uint64_t>(at) ^ 0x3030303030303030;
    uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
    count = std::countr_zero(others) / 8;
    if (count == 0) break;
    word <<= 64 - 8 * count;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    value = value * kPowers[count] + ((word * 10000 + (word >> 32)) & 0xFFFFFFFF);
  }
  return total;
}

bool ends_value(const char* at) {
  return *at == ',' ? !Scanner::is_digit(at[1]) : *at == '}' || Scanner::is_space(*at);
}

// Steps over the key if it is this one, written plainly.
template <size_t N>
bool accept_key(Scanner& scanner, const char (&quoted_key)[N]) {
  if (std::memcmp(scanner.at, quoted_key, N - 1) != 0) return false;
  scanner.at += N - 1;
  scanner.skip_space();
  return true;
}

}  // namespace

std::optional<int64_t> parse_microseconds(std::string_view text) {
  bool negative = text.starts_with('-');
  text.remove_prefix(negative || text.starts_with('+'));
  int64_t exponent = 0;
  if (size_t mark = text.find_first_of("eE"); mark != text.npos) {
    std::string_view digits = text.substr(mark + 1);
    auto written = json::integer_of(digits.substr(digits.starts_with('+')));
    if (!written || *written < -1000 || *written > 1000) return std::nullopt;
    exponent = *written;
    text = text.substr(0, mark);
  }
  size_t point = std::min(text.find_first_of(".,"), text.size());
  if (text.size() == (point < text.size())) return std::nullopt;
  int64_t whole_digits = static_cast<int64_t>(point) + exponent + 3;
  __int128 value = 0;
  for (size_t i = 0; i < text.size() || whole_digits > 0; ++i) {
    if (i == point && i < text.size()) continue;
    char digit = i < text.size() ? text[i] : '0';
    if (!Scanner::is_digit(digit)) return std::nullopt;
    if (whole_digits > 0) value = value * 10 + (digit - '0');
    if (whole_digits-- == 0) value += digit >= '5';
    if (value > INT64_MAX) return std::nullopt;
  }
  return static_cast<int64_t>(negative ? -value : value);
}

EventParser::Outcome EventParser::parse(Scanner& scanner) {
  const char* start = scanner.at;
  scanner.repairs = 0;
  if (object(scanner)) [[likely]] {
    return Outcome::parsed;
  }
  if (scanner.ran_out()) return Outcome::cut_short;
  scanner.at = start;
  scanner.repairs = 0;
  scanner.mend_quotes = true;
  bool mended = object(scanner);
  scanner.mend_quotes = false;
  return mended ? Outcome::parsed : scanner.ran_out() ? Outcome::cut_short : Outcome::malformed;
}

bool EventParser::object(Scanner& scanner) {
  fields_ = {};
  ++scanner.at;
  do {
    scanner.skip_space();
    if (*scanner.at != '"') break;
    fields_.is_empty = false;
    if (!member(scanner)) return false;
  } while (scanner.accept(','));
  return scanner.accept('}');
}

inline bool EventParser::member(Scanner& scanner) {
  Fields& f = fields_;
  switch (scanner.at[1]) {
    case 'a':
      if (accept_key(scanner, "\"args\":")) return scanner.value(f.args, storage_.args);
      break;
    case 'c':
      if (accept_key(scanner, "\"cat\":")) return scanner.text(f.category, storage_.category);
      break;
    case 'd':
      if (accept_key(scanner, "\"dur\":")) return time(scanner, f.dur);
      break;
    case 'n':
      if (accept_key(scanner, "\"name\":")) {
        return f.has_name = scanner.text(f.name, storage_.name);
      }
      break;
    case 'p':
      if (accept_key(scanner, "\"pid\":")) return identity(scanner, f.pid, storage_.pid);
      if (accept_key(scanner, "\"ph\":")) {
        std::string_view phase;
        if (!scanner.text(phase, storage_.other)) return false;
        f.phase = phase.size() == 1 ? phase[0] : '?';
        return true;
      }
      break;
    case 't':
      if (accept_key(scanner, "\"ts\":")) return time(scanner, f.ts);
      if (accept_key(scanner, "\"tid\":")) return identity(scanner, f.tid, storage_.tid);
  }
  std::string_view key;
  if (!scanner.text(key, storage_.key) || !scanner.accept(':')) return false;
  scanner.skip_space();
  return other_member(scanner, key);
}

bool EventParser::other_member(Scanner& scanner, std::string_view key) {
  Fields& f = fields_;
  auto& s = storage_;
  if (key == "tts") return scanner.value(f.tts, s.tts, true);
  if (key == "tdur") return scanner.value(f.tdur, s.tdur, true);
  if (key == "id") return scanner.text(f.id, s.id);
  if (key == "id2") return scanner.value(f.id2, s.id2);
  if (key == "name") return f.has_name = scanner.text(f.name, s.name);
  if (key == "cat") return scanner.text(f.category, s.category);
  if (key == "ts") return time(scanner, f.ts);
  if (key == "dur") return time(scanner, f.dur);
  if (key == "pid") return identity(scanner, f.pid, s.pid);
  if (key == "tid") return identity(scanner, f.tid, s.tid);
  if (key == "args") return scanner.value(f.args, s.args);
  if (key == "scope") return scanner.text(f.scope, s.scope);
  if (key == "bind_id") return scanner.text(f.bind_id, s.bind_id);
  if (key == "cname") return scanner.text(f.color_name, s.color_name);
  if (key == "sf") return scanner.value(f.frame, s.frame);
  if (key == "stack") return scanner.value(f.stack, s.stack);
  if (key == "esf") return scanner.value(f.end_frame, s.end_frame);
  if (key == "estack") return scanner.value(f.end_stack, s.end_stack);
  if (key == "traceEvents") return f.is_container = true, false;

  std::string_view word;
  bool is_read = *scanner.at == '"' ? scanner.text(word, s.other)
                                    : scanner.value(word, s.other, /*in_object=*/true);
  if (key == "ph") f.phase = word.size() == 1 ? word[0] : '?';
  if (key == "s" && !word.empty()) f.instant_scope = word[0];
  if (key == "bp") f.binds_enclosing = word == "e";
  if (key == "flow_in") f.flow_in = word == "true" || word == "1";
  if (key == "flow_out") f.flow_out = word == "true" || word == "1";
  return is_read;
}

inline bool EventParser::time(Scanner& scanner, std::optional<int64_t>& nanoseconds) {
  const char* at = scanner.at;
  uint64_t value = 0;
  if (int whole = read_digits(at, value); whole > 0 && whole <= 16) {
    int decimals = 0;
    if (*at == '.') {
      for (++at; decimals < 3 && Scanner::is_digit(*at); ++decimals)
        value = value * 10 + *at++ - '0';
      if (Scanner::is_digit(*at)) value += *at >= '5';
      while (Scanner::is_digit(*at)) ++at;
    }
    for (; decimals < 3; ++decimals) value *= 10;
    if (ends_value(at) && value <= INT64_MAX) [[likely]] {
      nanoseconds = static_cast<int64_t>(value);
      scanner.at = at;
      return true;
    }
  }
  std::string_view written;
  if (!scanner.value(written, storage_.other, /*in_object=*/true)) return false;
  if (written == "null") return true;
  nanoseconds = parse_microseconds(json::text_of(written));
  fields_.has_bad_time |= !nanoseconds;
  return true;
}

inline bool EventParser::identity(Scanner& scanner, std::optional<Identity>& identity,
                                  std::string& storage) {
  const char* at = scanner.at;
  uint64_t value = 0;
  if (int digits = read_digits(at, value); digits > 0 && digits <= 18 && ends_value(at)) {
    identity = Identity{static_cast<int64_t>(value)};
    scanner.at = at;
    return true;
  }
  bool is_null = *scanner.at == 'n';
  std::string_view written;
  if (!scanner.text(written, storage)) return false;
  if (is_null) return true;
  auto number = json::integer_of(written.substr(0, written.size() - 2 * written.ends_with(".0")));
  identity = number ? Identity{number} : Identity{{}, written};
  return true;
}

}  // namespace traceglass::chrome_json
