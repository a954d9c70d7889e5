#include "formats/ftrace/text/graph.hpp"

#include "formats/ftrace/kernel_trace.hpp"

namespace traceglass::ftrace {
namespace {

bool is_symbol(char c) { return is_word(c) || c == '.' || c == '$'; }

}  // namespace

std::optional<GraphLine> GraphLine::read(Text text) {
  GraphLine line;
  if (const size_t bar = text.find('|'); bar != kNowhere && bar < text.find("/*")) {
    Text cell = trimmed(take_until(text, '|'));
    if (contains(cell, "=====")) return line;  // an arrow into or out of an interrupt
    take_while(cell, [](char c) { return contains(" +!#*@$", {&c, 1}); });
    line.duration = take_decimal(cell, 3);
    if (line.duration ? trimmed(cell) != "us" : !cell.empty()) return std::nullopt;
  }
  const auto indent = static_cast<int64_t>(take_while(text, is_blank).size());
  line.depth = std::max<int64_t>(indent / 2 - 1, 0);
  if (take(text, "/*")) {
    take_last(text, "*/");
    line.kind = Kind::comment;
    line.text = trimmed(text);
  } else if (take(text, "}")) {
    line.kind = Kind::exit;
    text = after(text, "/* ");
    const Text name = take_while(text, is_symbol);
    if (!text.starts_with('=')) line.text = name;  // "ret=0x0" names no function
  } else {
    line.text = take_while(text, is_symbol);
    text = trimmed(text.substr(0, text.find("/*")));
    if (line.text.empty() || !contains(text, "(")) return std::nullopt;
    if (!text.ends_with('{') && !text.ends_with(';')) return std::nullopt;
    line.kind = text.ends_with('{') ? Kind::entry : Kind::leaf;
  }
  return line;
}

bool GraphColumns::read_switch(int32_t number, Text text) {
  const size_t arrow = text.find("=>");
  Columns from, to;
  if (arrow == kNowhere || !read_task(text.substr(0, arrow), from) ||
      !read_task(text.substr(arrow + 2), to)) {
    return false;
  }
  Cpu& cpu = cpus_[number];
  if (cpu.first_pid == kUnknown) cpu.first_pid = from.pid;
  cpu.pid = to.pid == cpu.first_pid ? kUnknown : to.pid;
  cpu.comm = to.comm;
  return true;
}

void GraphColumns::assume_task(Columns& columns) {
  const Cpu& cpu = cpus_[columns.cpu];
  columns.pid = cpu.pid;
  columns.comm = cpu.comm;
}

void GraphColumns::assume_time(Columns& columns, const GraphLine& line) {
  using enum GraphLine::Kind;
  int64_t& now = cpus_[columns.cpu].now;
  auto& entries = entries_[{columns.cpu, columns.pid}];
  auto end_of = [&](int64_t start) {
    return std::min(start + line.duration.value_or(1), kTimeLimit);
  };
  std::optional<int64_t> start;
  for (; line.kind != comment && !entries.empty() && entries.back().depth >= line.depth;
       entries.pop_back()) {
    if (entries.back().depth == line.depth) start = entries.back().ts;
  }
  if (line.kind == exit) now = std::max(now, end_of(start.value_or(0)));
  if (line.kind == entry) entries.push_back({line.depth, now});
  columns.ts = now;
  if (line.kind == leaf) now = end_of(now);
}

}  // namespace traceglass::ftrace
