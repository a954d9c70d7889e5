#include "formats/riscv/log/head.hpp"

#include "formats/riscv/log/cursor.hpp"
#include "ingest/event.hpp"

namespace traceglass::riscv {
namespace {

constexpr int64_t kPicosecond = 1000;

struct Time {
  int64_t whole, fraction = 0;
  int fraction_digits = 0;
  int64_t unit_fs = 0;  // 0 if it has none
};

int64_t take_unit(Cursor& in) {
  if (!is_letter(in.peek())) return 0;
  int64_t femtoseconds = 1;
  for (std::string_view unit : {"fs", "ps", "ns", "us", "ms", "s"}) {
    if (in.take(unit)) return femtoseconds;
    femtoseconds *= 1000;
  }
  return 0;
}

bool set_time(Line& line, const Time& time, const TimeScale& scale) {
  line.has_bare_time = !time.unit_fs;
  const int64_t unit = time.unit_fs ? time.unit_fs : scale.bare_unit_fs;
  if (unit == scale.tick_fs && !time.fraction) return line.time = time.whole, true;
  __int128 part = __int128{time.fraction} * unit;
  for (int i = 0; part && i < time.fraction_digits; ++i) part /= 10;
  const __int128 ticks = (__int128{time.whole} * unit + part) / scale.tick_fs;
  line.time = static_cast<int64_t>(ticks);
  return ticks < kTimeLimit;
}

bool take_mode(Cursor& in) {
  return in.peek() >= 'A' && in.peek() <= 'Z' && is_blank(in.peek(1)) && (in.word(), true);
}

// "[/chip/pe0/insn   ] main:12   M 1c008080 ..."
Verdict read_gvsoc_long(Cursor in, Line& line, std::string_view& source) {
  const auto cycle = in.decimal();
  if (!cycle || !in.take(":") || !in.take("[")) return Verdict::foreign;
  const std::string_view rest = in.rest();
  const size_t path_end = rest.find("/insn"), close = rest.find(']', path_end);
  if (close == rest.npos || rest.find(']') != close) return Verdict::foreign;
  if (const char after = rest[path_end + 5]; !is_blank(after) && after != ']') {
    return Verdict::foreign;
  }
  const size_t path_start = rest.find('/');
  line.cycle = *cycle;
  line.core = rest.substr(path_start, path_end - path_start);
  // A C++ name has blanks, so the mode is known by the PC that follows it.
  Cursor words(rest.substr(close + 1));
  for (const char* start = words.rest().data(); !words.done(); words.word()) {
    Cursor after = words;
    if (!take_mode(after) || after.rest().size() < 8 || !hex8(after.rest().data())) continue;
    source = {start, words.rest().data()};
    line.text = after.rest();
    return Verdict::line;
  }
  return Verdict::malformed;
}

// After "core". The layout is spike, or commit if a privilege level comes first.
Verdict read_spike(Cursor in, Line& line, Layout& layout) {
  in.take("INTERRUPT");  // CVA6, at the first instruction of a handler
  const char* number = in.rest().data();
  int digits = 0;
  if (!in.decimal(&digits) || !in.take(":")) return Verdict::foreign;
  line.core = {number, static_cast<size_t>(digits)};
  layout = is_digit(in.peek()) && is_blank(in.peek(1)) ? Layout::commit : Layout::spike;
  if (layout == Layout::commit) in.word();
  if (in.take("exception")) {
    line.kind = Line::trap;
    line.text = in.rest().substr(0, in.rest().find(','));
  } else if (in.take(">>>>")) {
    line.kind = Line::symbol;
    line.text = in.word();
    if (line.text.starts_with('$')) return Verdict::expected;  // "$x" only marks where code starts
  } else if (in.rest().starts_with("0x")) {
    line.text = in.rest();
  } else {
    return in.take("tval") || in.take("badaddr") ? Verdict::expected : Verdict::foreign;
  }
  return Verdict::line;
}

// Each of CVA6's three logs words a trap in its own way.
Verdict read_note(Cursor in, Line& line) {
  if (Cursor rest = in; !rest.word().empty() && rest.take("exception @ 0x")) {
    line.kind = Line::trap;
    line.text = in.word();
    return Verdict::line;
  }
  if (in.rest().starts_with("Exception @") || in.rest().starts_with("Exception Cause: ")) {
    const size_t cause = in.rest().find("Cause: ");
    line.kind = Line::trap;
    line.text = cause == std::string_view::npos ? "exception" : in.rest().substr(cause + 7);
    line.text = trimmed(line.text.substr(0, line.text.find(',')));
    return Verdict::line;
  }
  return in.done() || in.take("tval:") || is_header(in.rest()) ? Verdict::expected
                                                               : Verdict::foreign;
}

// After the time and the cycle.
Layout timed_layout(Cursor& in) {
  if (is_digit(in.peek()) && is_blank(in.peek(1))) return in.word(), Layout::snitch;
  if (!take_mode(in)) return Layout::rtl;
  Cursor ahead = in;
  ahead.word();
  return ahead.word().size() == 1 ? Layout::cva6_log : Layout::gvsoc_short;
}

}  // namespace

bool is_header(std::string_view text) {
  Cursor in(text);
  return in.word() == "Time" && in.word().starts_with("Cycle") && in.word() == "PC";
}

Verdict read_head(std::string_view text, const TimeScale& scale, Line& line, Layout& layout,
                  std::string_view& source) {
  Cursor in(text);
  if (!is_digit(in.peek())) {
    while (in.take("(spike)") || in.take(": ") || in.take("# ")) continue;  // prompts
    if (in.take("core")) return read_spike(in, line, layout);
    if (!is_digit(in.peek())) return read_note(in, line);
  }
  const auto first = in.decimal();
  if (!first) return Verdict::foreign;
  Time time{*first};
  if (in.take(":")) {
    layout = Layout::gvsoc_long;
    time.unit_fs = kPicosecond;
    return set_time(line, time, scale) ? read_gvsoc_long(in, line, source) : Verdict::malformed;
  }
  if (in.rest().starts_with("0x")) {
    line.text = in.rest();
    line.cycle = *first;
    in.word();
    layout = in.peek() == '(' ? Layout::commit : Layout::cva6_dasm;
    return Verdict::line;
  }
  if (in.take(".") || in.take(",")) time.fraction = in.decimal(&time.fraction_digits).value_or(0);
  time.unit_fs = take_unit(in);
  const auto cycle = in.decimal();
  if (!cycle) return Verdict::foreign;
  line.cycle = *cycle;
  layout = timed_layout(in);
  line.text = in.rest();
  return set_time(line, time, scale) ? Verdict::line : Verdict::malformed;
}

}  // namespace traceglass::riscv
