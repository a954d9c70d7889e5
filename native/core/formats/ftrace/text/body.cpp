#include "formats/ftrace/text/body.hpp"

#include "formats/ftrace/kernel_trace.hpp"

namespace traceglass::ftrace {
namespace {

constexpr size_t kMaxEventName = 128;
constexpr size_t kMaxCommBytes = 64;

bool is_name(char c) { return is_word(c) || c == '.'; }

// Where the next "key=" starts, at `from` or later.
size_t find_key(Text text, size_t from) {
  for (size_t at = from; (at = text.find('=', at)) != kNowhere; ++at) {
    size_t start = at;
    while (start > from && is_word(text[start - 1])) --start;
    const bool is_apart = start == 0 || contains(" ,[(", text.substr(start - 1, 1));
    if (start < at && is_apart && !is_digit(text[start])) return start;
  }
  return kNowhere;
}

// A task's name may itself look like "a=b". It ends at the key that the kernel prints after it.
size_t find_key_after_comm(Text text, Text name) {
  const size_t first = find_key(text, 0);
  const Text role = name.substr(0, name.rfind('_') + 1);  // prev_comm is followed by prev_pid
  for (size_t at = first; at < kMaxCommBytes; at = find_key(text, text.find('=', at) + 1)) {
    const Text key = text.substr(at, text.find('=', at) + 1 - at);
    const bool may_follow = key.ends_with("pid=") || key.ends_with("comm=") ||
                            key == "clone_flags=" || key == "oom_score_adj=";
    if (at == 0 || !may_follow || !key.starts_with(role)) continue;
    const size_t again = text.find(key, at + 1);
    if (again > 16 || text[again - 1] != ' ') return at;
  }
  return first;
}

// Probes print their strings in quotes, with nothing escaped.
std::optional<Text> take_quoted(Text& text) {
  if (!text.starts_with('"')) return std::nullopt;
  const size_t end =
      std::min(text.find("\" ", 1), text.ends_with('"') ? text.size() - 1 : kNowhere);
  if (end == 0 || end == kNowhere) return std::nullopt;
  const Text rest = trimmed(text.substr(end + 1));
  if (!rest.empty() && find_key(rest, 0) != 0) return std::nullopt;
  return std::exchange(text, rest).substr(1, end - 1);
}

// A mark is printed under the function that wrote it: perhaps with a compiler's suffix, with the
// offset and address that the options sym-offset and sym-addr add, or as a bare address.
bool take_mark_writer(Text& text) {
  Text rest = text;
  const bool is_named = take(rest, "tracing_mark_write") && rest.find_first_of(":.+ ") == 0;
  if (!is_named && !take(rest, "0x") && !rest.starts_with("0:")) return false;
  if (!contains(rest, ":")) return false;
  const bool is_null = take_until(rest, ':') == "0";
  skip_blanks(rest);
  if (!is_named && !is_null && rest != "E" && rest.find('|') != 1) return false;
  return text = rest, true;
}

Text without_separators(Text value) {
  value = trimmed(value);
  // As in "S ==> next_comm", "1 [action=TIMER]" and "120 [ns]".
  for (Text ending : {"==>", ",", " [", " (", "[ns]"}) {
    if (take_last(value, ending)) value = trimmed(value);
  }
  if (!contains(value, "[")) take_last(value, "]");
  return value;
}

// "name:pid [prio]"
bool take_last_task(Text& text, int64_t& pid, int64_t& priority) {
  if (!take_last(text, "]")) return false;
  const auto level =
      number_in(take_last_while(text, [](char c) { return is_digit(c) || c == '-'; }));
  if (!level || !take_last(text, " [")) return false;
  const auto id = number_in(take_last_while(text, is_digit));
  return id && take_last(text, ":") && (pid = *id, priority = *level, true);
}

}  // namespace

void Body::start(Text name) {
  event = name;
  fields.clear();
  values.clear();
  kept_.clear();
  was_reworded = false;
}

void Body::add_number(Text name, int64_t value, FieldType type) {
  fields.push_back({name, type});
  values.push_back({value});
}

void Body::add_text(Text name, Text text, FieldType type) {
  fields.push_back({name, type});
  values.push_back({0, text});
}

void Body::add_value(Text name, Text text) {
  if (name.ends_with("comm") || name.ends_with("name")) return add_text(name, text);
  Text digits = text == "(nil)" ? "0x0" : text;
  // The option `fields` prints "0xffffffff (-1)". Past 32 bits, some kernels cut the decimal short.
  if (Text rest = text; take(rest, "0x") && take_last(rest, ")")) {
    const Text hex = take_until(rest, ' ');
    if (take(rest, "(") && number_in(rest)) {
      digits = hex.size() > 8 ? text.substr(0, hex.size() + 2) : rest;
    }
  }
  // Pointers and a few fields are hexadecimal without saying so.
  const bool is_bare_hex = name == "clone_flags" || name == "calltime" || name == "rettime" ||
                           (text.size() == 16 && (text[0] == '0' || !number_in(text)));
  const bool is_hex = take(digits, "0x") || (is_bare_hex && digits == text);
  if (const auto value = is_hex ? std::nullopt : number_in(digits)) return add_number(name, *value);
  const auto bits = number_in<uint64_t>(digits, is_hex ? 16 : 10);
  bits ? add_number(name, static_cast<int64_t>(*bits), FieldType::unsigned64)
       : add_text(name, text);
}

void Body::read(Text text) {
  skip_blanks(text);
  Text rest = text;
  const Text name = take_while(rest, is_name);
  if (take_mark_writer(text)) {
    start("tracing_mark_write");
    add_text("buf", text);
  } else if (!name.empty() && name.size() <= kMaxEventName && take(rest, ":")) {
    start(name);
    skip_blanks(rest);
    if (!read_own_form(rest)) read_assignments(rest);
  } else if (contains(text, " <-")) {
    start("function");
    read_call(text.substr(0, text.find(" <-")), after(text, " <-"));
  } else if (name.size() > kMaxEventName || !read_system_call(text)) {
    start("text");
    add_text("text", text);
  }
}

// "f(a=0x1) <-g (repeats: 3, last_ts: 1.5)", with the options func-args and func-no-repeats.
void Body::read_call(Text callee, Text caller) {
  const size_t arguments = callee.find('('), repeats = caller.find(" (repeats: ");
  if (repeats != kNowhere) event = "func_repeats";
  add_text("ip", callee.substr(0, arguments));
  add_text("parent_ip", caller.substr(0, repeats));
  if (arguments != kNowhere) add_text("arguments", callee.substr(arguments));
  if (const auto count = number_after(caller, " (repeats: ")) add_number("count", *count);
}

// The events that are not printed as key=value.
bool Body::read_own_form(Text text) {
  if (event == "sched_switch") return read_switch(text);
  if (event.starts_with("sched_wak")) return read_wakeup(text);
  if (event == "sys_enter" || event == "sys_exit") return read_raw_system_call(text);
  if (event == "print" || event == "bprint" || event == "bputs") {
    read_message(text);
  } else if (event.starts_with("sys_enter_") && !contains(text, "=")) {
    read_arguments(text);
  } else if (event.starts_with("sys_exit_") && text.starts_with("0x")) {
    add_number("ret", take_literal(text).value_or(0));
  } else if (event == "function" && !contains(text, "=")) {
    add_text("ip", trimmed(text.substr(0, text.find("<--"))));
    if (contains(text, "<--")) add_text("parent_ip", trimmed(after(text, "<--")));
  } else if (event.starts_with("ipi_e") && take(text, "(") && take_last(text, ")")) {
    add_text("reason", text);
  } else if (event == "clk_set_rate" && !contains(text, "=")) {
    add_text("name", take_until(text, ' '));
    add_value("rate", text);
  } else {
    return false;
  }
  return true;
}

// "sys_close(fd: 3)" and "sys_close -> 0x0"
bool Body::read_system_call(Text text) {
  if (!take(text, "sys_")) return false;
  const std::string name(take_while(text, is_word));
  const bool is_exit = take(text, " -> ");
  if (!is_exit && !(take(text, "(") && take_last(text, ")"))) return false;
  start({});
  event = keep((is_exit ? "sys_exit_" : "sys_enter_") + name);
  is_exit ? add_number("ret", take_literal(text).value_or(0)) : read_arguments(text);
  return true;
}

// "fd: 3, buf: 7ffd0e5e0690"
void Body::read_arguments(Text text) {
  while (!text.empty() && fields.size() < kMaxFields) {
    Text value = take_until(text, ',');
    Text declaration = trimmed(take_until(value, ':'));  // the option `verbose` adds the type
    const Text name = take_last_while(declaration, is_word);
    skip_blanks(value);
    take(value, "0x");
    const auto bits = number_in<uint64_t>(value, 16);
    bits ? add_number(name, static_cast<int64_t>(*bits), FieldType::unsigned64)
         : add_text(name, value);
  }
}

// "NR 231 (0, e7, 3c)" and "NR 1 = 1"
bool Body::read_raw_system_call(Text text) {
  const auto id = take(text, "NR ") ? take_number(text) : std::nullopt;
  if (!id) return false;
  add_number("id", *id);
  if (take(text, " = ")) return add_value("ret", text), true;
  std::string list;
  for (take(text, " ("); const auto bits = take_number<uint64_t>(text, 16); take(text, ", ")) {
    list.append(list.empty() ? "" : ",").append(std::to_string(*bits));
  }
  add_text("args", keep(list.insert(0, 1, '[') + ']'), FieldType::unsigneds);
  return true;
}

// "tracing_mark_write: B|7|draw", or from `trace-cmd report -R` "ip=tracing_mark_write buf=..."
void Body::read_message(Text text) {
  const bool is_raw = take(text, "ip=");
  add_text("ip", take_until(text, is_raw ? ' ' : ':'));
  if (is_raw && take(text, "fmt=")) add_text("fmt", take_until(text, ' '));
  if (is_raw) take_until(text, '=');
  take(text, " ");
  add_text(event == "bputs" ? "str" : "buf", text);
}

// "sh:7 [120] S ==> swapper/0:0 [120]"
bool Body::read_switch(Text text) {
  const size_t arrow = text.find(" ==> ");
  if (arrow == kNowhere) return false;
  Text from = text.substr(0, arrow), to = text.substr(arrow + 5);
  const Text state = take_last_while(from, [](char c) { return c != ' '; });
  int64_t from_pid, from_priority, to_pid, to_priority;
  if (!take_last_task(to, to_pid, to_priority) || !take_last(from, " ") ||
      !take_last_task(from, from_pid, from_priority)) {
    return false;
  }
  add_text("prev_comm", from);
  add_number("prev_pid", from_pid);
  add_number("prev_prio", from_priority);
  add_text("prev_state", state);
  add_text("next_comm", to);
  add_number("next_pid", to_pid);
  add_number("next_prio", to_priority);
  return was_reworded = true;
}

// "sh:7 [120] CPU:001", with "success=1" before the CPU from old kernels
bool Body::read_wakeup(Text text) {
  const auto cpu = number_in(take_last_while(text, is_digit));
  int64_t pid, priority;
  if (!cpu || !take_last(text, " CPU:")) return false;
  text = text.substr(0, text.rfind(']') + 1);
  if (!take_last_task(text, pid, priority)) return false;
  add_text("comm", text);
  add_number("pid", pid);
  add_number("prio", priority);
  add_number("target_cpu", *cpu);
  return true;
}

void Body::read_assignments(Text text) {
  size_t key = find_key(text, 0);
  const Text lead = trimmed(text.substr(0, key));
  if (!lead.empty())
    add_text(event.starts_with("clock_") && key != kNowhere ? "name" : "text", lead);
  while (key != kNowhere) {
    text.remove_prefix(key);
    const Text name = take_until(text, '=');
    if (const auto quoted = fields.size() + 1 < kMaxFields ? take_quoted(text) : std::nullopt) {
      add_text(name, *quoted);
      key = text.empty() ? kNowhere : 0;
      continue;
    }
    const bool is_comm = name.ends_with("comm");
    key = fields.size() + 1 == kMaxFields ? kNowhere
          : is_comm                       ? find_key_after_comm(text, name)
                                          : find_key(text, 0);
    Text value = text.substr(0, key);
    is_comm ? void(take_last(value, ", ") || take_last(value, " "))
            : void(value = without_separators(value));
    add_value(name, value);
  }
}

}  // namespace traceglass::ftrace
