#include "formats/ftrace/text/columns.hpp"

namespace traceglass::ftrace {
namespace {

constexpr int32_t kIrqsOff = 0x01, kLazyResched = 0x02, kNeedResched = 0x04, kHardIrq = 0x08,
                  kSoftIrq = 0x10, kPreemptResched = 0x20, kNmi = 0x40, kBottomHalvesOff = 0x80;
// Tasks have short names, so the columns are never further into a line than this.
constexpr size_t kMaxColumnsBytes = 256;

bool is_flag(char c) { return is_word(c) || c == '.'; }

// "dNh2." Realtime kernels have a further column before the preempt count.
int32_t flags_of(Text text) {
  if (text.size() < 4) return kUnknown;
  auto bit = [&](size_t at, Text letters, int32_t value) {
    return letters.find(text[at]) == kNowhere ? 0 : value;
  };
  auto count = [&](size_t at) { return number_in<int32_t>(text.substr(at, 1), 16).value_or(0); };
  const size_t extra = text.size() > 5;
  return bit(0, "dD", kIrqsOff) | bit(0, "bD", kBottomHalvesOff) | bit(1, "NnBb", kNeedResched) |
         bit(1, "NpBL", kPreemptResched) | bit(1, "BLbl", kLazyResched) |
         bit(2 + extra, "hHZ", kHardIrq) | bit(2 + extra, "sH", kSoftIrq) |
         bit(2 + extra, "zZ", kNmi) | count(3 + extra) << 8 |
         (text.size() > 4 ? count(text.size() - 1) << 12 : 0);
}

bool take_cpu(Text& text, Columns& columns) {
  const auto cpu = take_number<uint32_t>(text);
  if (!cpu || *cpu >= kMaxCpus) return false;
  columns.cpu = static_cast<int32_t>(*cpu);
  return true;
}

// "12.345678:", "12345:" on a clock that counts ticks, or "12345us+:".
bool take_time(Text& text, Columns& columns) {
  Text rest = text, digits = text;
  take_while(digits, is_digit);
  const bool has_fraction = digits.starts_with('.') || digits.starts_with(',');
  columns.is_relative = digits.starts_with("us");
  columns.counts_ticks = !has_fraction && !columns.is_relative;
  columns.ts = take_decimal(rest, has_fraction ? 9 : columns.is_relative ? 3 : 0);
  if (!columns.ts) return false;
  if (take(rest, "us")) take_while(rest, [](char c) { return contains(" +!#*@$", {&c, 1}); });
  if (!take(rest, ":")) return false;
  if (take(rest, " (+")) take_until(rest, ')');  // trace-cmd report --ts-diff
  text = rest;
  return true;
}

// What follows the CPU.
bool take_flags_and_time(Text text, Columns& columns) {
  skip_blanks(text);
  if (!take_time(text, columns)) {
    columns.flags = flags_of(take_while(text, is_flag));
    skip_blanks(text);
    if (columns.flags == kUnknown || !take_time(text, columns)) return false;
  }
  take(text, " ");
  columns.body = text;
  return true;
}

// 0 stands for any digit.
bool starts_like(Text text, Text pattern) {
  return std::ranges::equal(text.substr(0, pattern.size()), pattern, [](char c, char like) {
    return like == '0' ? is_digit(c) : c == like;
  });
}

// "<4>", "kern  :warn  : " from `dmesg -x`, and "4,123,456789,-;" from /dev/kmsg.
void skip_log_level(Text& line) {
  if (starts_like(line, "<0>") && !line.substr(3).starts_with('-')) return line.remove_prefix(3);
  if (line.starts_with("kern  :") && line.find(": ") == 13) return line.remove_prefix(15);
  Text rest = line;
  for (int i = 0; i < 3; ++i) {
    if (take_while(rest, is_digit).empty() || !take(rest, ",")) return;
  }
  if (contains(rest.substr(0, 32), ";")) line = after(rest, ";");
}

// "[  12.345678]", "[Fri Mar  1 10:00:00 2024]", "[<  0.000010>]" and the caller's "[ T123]".
bool take_log_bracket(Text& line) {
  const size_t end = line.starts_with('[') ? line.substr(0, 48).find(']') : kNowhere;
  if (end == kNowhere) return false;
  const bool is_name = end + 1 < line.size() && !contains(" [", line.substr(end + 1, 1));
  if (is_name || !is_digit(line[end - 1 - (line[end - 1] == '>')])) return false;
  return line.remove_prefix(end + 1), true;
}

std::optional<Columns> find_event_columns(Text line, size_t from) {
  // A name may hold anything, so each place where the CPU could stand is tried.
  for (size_t at = from; at < std::min(line.size(), kMaxColumnsBytes); ++at) {
    if (line[at - 1] != ' ' || (line[at] != '[' && !is_digit(line[at]))) continue;
    Columns columns;
    Text rest = line.substr(at);
    const bool is_bracketed = take(rest, "[");
    if (!is_bracketed) columns.comm_width = 8;
    if (take_cpu(rest, columns) && (is_bracketed ? take(rest, "]") : !rest.starts_with(' ')) &&
        take_flags_and_time(rest, columns) && (is_bracketed || columns.flags != kUnknown) &&
        read_task(line.substr(0, at), columns)) {
      return columns;
    }
  }
  return std::nullopt;
}

}  // namespace

bool take_log_prefix(Text& line) {
  const size_t size = line.size();
  const size_t host = line.substr(0, 80).find(" kernel: ");
  if (host != kNowhere && !contains(line.substr(0, host), "] ")) line.remove_prefix(host + 9);
  skip_log_level(line);
  if (starts_like(line, "0000-00-00T00:00:00")) take_until(line, ' ');
  if (!take_log_bracket(line)) return line.size() != size;
  while (take_log_bracket(line)) {
  }
  // The journal may put the time before the host.
  if (Text rest = line;
      take(rest, " ") && !take_until(rest, ' ').empty() && take(rest, "kernel: ")) {
    line = rest;
  }
  return true;
}

bool read_task(Text text, Columns& columns) {
  text = trimmed(text);
  if (take_last(text, ")")) {
    const Text tgid =
        take_last_while(text, [](char c) { return is_digit(c) || c == ' ' || c == '-'; });
    if (!take_last(text, "(")) return false;
    columns.tgid = number_in<int32_t>(trimmed(tgid)).value_or(kUnknown);
    text = trimmed(text);
  }
  const auto pid = number_in<int32_t>(take_last_while(text, is_digit));
  if (!pid || !take_last(text, "-")) return false;
  columns.pid = *pid;
  columns.comm = text;
  return true;
}

std::optional<Columns> read_event_columns(Text line) {
  // The kernel pads a name to its full width. Nothing within that is a column, whatever it looks
  // like.
  const size_t width = Columns().comm_width;
  if (starts_like(line.substr(std::min(width, line.size())), "-0")) {
    if (const auto columns = find_event_columns(line, width)) return columns;
  }
  return find_event_columns(line, 1);
}

std::optional<Columns> read_graph_columns(Text line) {
  Columns columns;
  auto take_cell = [&](auto read) {
    Text rest = line;
    const Text cell = trimmed(take_until(rest, '|'));
    if (contains(line, "|") && read(cell)) line = rest;
  };
  take_cell([&](Text cell) {
    const auto ts = take_decimal(cell, 9);
    return ts && cell.empty() && (columns.ts = ts);
  });
  take_cell([&](Text cell) {
    const auto ts = cell.find_first_of(".,") != kNowhere ? std::nullopt : take_decimal(cell, 3);
    if (!ts || cell != " us") return false;
    if (!columns.ts) columns.ts = ts, columns.is_relative = true;
    return true;
  });
  skip_blanks(line);
  if (!take_cpu(line, columns) || !take(line, ")")) return std::nullopt;
  take_cell([&](Text cell) { return read_task(cell, columns); });
  take_cell([&](Text cell) {
    const bool is_flags = std::ranges::all_of(cell, is_flag) && flags_of(cell) != kUnknown;
    return is_flags && (columns.flags = flags_of(cell), true);
  });
  columns.body = line;
  return columns;
}

}  // namespace traceglass::ftrace
