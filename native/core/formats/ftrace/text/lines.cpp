#include "formats/ftrace/text/lines.hpp"

#include "formats/decoder.hpp"
#include "json/compact.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Problem kForeignLine{"unreadable_line", Severity::warning,
                               "A line is no event of a kernel trace and was skipped"};
constexpr Problem kLogLine{"other_log_line", Severity::info,
                           "A line of the kernel's log is no event and was skipped"};
constexpr Problem kOverwrittenLines{
    "events_overwritten", Severity::warning,
    "The buffer was too small, so its oldest events were overwritten"};
constexpr Problem kNoTimes{
    "times_assumed", Severity::info,
    "The calls have no times, so they were laid end to end on each CPU; their durations are "
    "exact. The option funcgraph-abstime adds times"};
constexpr Problem kNoTasks{
    "threads_assumed", Severity::info,
    "The calls name no task, so each CPU got a thread. The option funcgraph-proc adds tasks"};
constexpr Problem kRelativeTimes{"relative_times", Severity::info,
                                 "The latency format counts time from the start of the trace"};
constexpr Problem kReworded{
    "states_as_printed", Severity::info,
    "Task states are as trace-cmd printed them, which is wrong for some on recent kernels; the "
    "trace.dat has the right ones"};

constexpr Problem kLastLine{"cut_off", Severity::warning,
                            "The last line has no line feed, so it may be cut short, and was left "
                            "out. If it is whole, add one"};

constexpr size_t kMaxFrames = 1024;

uint64_t ending_of(Text line) {
  return line.size() < 8 ? 0 : load<uint64_t>(line.data() + line.size() - 8);
}

}  // namespace

void Lines::report(const Problem& problem) {
  const bool is_first = !builder_.diagnostics.entries().contains(problem.code);
  builder_.diagnostics.report(problem, is_first ? "at line " + std::to_string(line_number_) : "");
}

void Lines::assume(const Problem& problem) {
  if (!builder_.diagnostics.entries().contains(problem.code)) builder_.diagnostics.report(problem);
}

void Lines::read(Text line, int64_t number) {
  line_number_ = number;
  if (line.size() > kMaxLineBytes) return report(kLongLine);
  take_last_while(line, is_blank);
  is_in_log_ = take_log_prefix(line);
  const Text text = trimmed(line);
  if (text.empty() || (!may_be_cut_ && read_frame(text))) return;
  end_stack();
  text_ = text;
  // A task's name may start with #, but a comment never has a time in the right place.
  if (auto columns = read_event_columns(line)) {
    columns->comm = {line.data(), columns->comm.data() + columns->comm.size()};
    return read_event(*columns);
  }
  if (read_graph(line) || read_loss(text)) return;
  if (text.starts_with('#') || text.starts_with("cpus=")) return read_header(text);
  const bool is_filler = text.find_first_not_of("-") == kNowhere || text == "TRACE:" ||
                         text.starts_with("capturing trace") || text.starts_with("version = ") ||
                         (text.starts_with("CPU ") && text.ends_with(" is empty"));
  if (!is_filler) report(may_be_cut_ ? kCutOff : is_in_log_ ? kLogLine : kForeignLine);
}

void Lines::read_header(Text line) {
  if (take(line, "cpus=")) {
    is_report_ = has_header_ = true;
    builder_.metadata["cpus"] = line;
  } else if (take(line, "# tracer:")) {
    has_header_ = true;
    builder_.metadata["tracer"] = trimmed(line);
  } else if (take(line, "# entries-in-buffer/entries-written: ")) {
    const auto kept = take_number<uint64_t>(line),
               written = take(line, "/") ? take_number<uint64_t>(line) : kept;
    if (kept && written > kept) {
      builder_.diagnostics.report(kOverwrittenLines, {},
                                  static_cast<int64_t>((*written - *kept) & (INT64_MAX >> 8)));
    }
    if (contains(line, "#P:")) builder_.metadata["cpus"] = after(line, "#P:");
  } else if (take(line, "##### CPU ")) {  // "2 buffer started ####": its older events are gone
    const auto cpu = take_number<uint32_t>(line);
    if (cpu && *cpu < kMaxCpus) ordered_.lose(0, static_cast<int32_t>(*cpu), kUnknown);
  }
}

// "USER PID PPID VSZ RSS WCHAN PC S NAME COMM", and in a second list "USER PID TID CMD".
void Lines::read_process(Text line) {
  auto take_word = [&] {
    return skip_blanks(line), take_while(line, [](char c) { return !is_blank(c); });
  };
  if (take_word() == "USER") return void(lists_threads_ = contains(line, " TID "));
  const auto pid = number_in<int32_t>(take_word()), second = number_in<int32_t>(take_word());
  if (!pid || !second) return;
  if (lists_threads_) return trace_.machine().save_name(*second, trimmed(line), *pid);
  for (int skipped = 0; skipped < 5; ++skipped) take_word();
  builder_.tracks[builder_.tracks.process({*pid})].name = take_word();
}

// "CPU:1 [LOST 20 EVENTS]", "CPU:1 [20 EVENTS DROPPED]"; the number may be missing.
bool Lines::read_loss(Text line) {
  const size_t at = line.find("CPU:");
  if (at == kNowhere || !(line.ends_with("EVENTS]") || line.ends_with("EVENTS DROPPED]")))
    return false;
  Text instance = trimmed(line.substr(0, at));
  line.remove_prefix(at + 4);
  const auto cpu = take_number<uint32_t>(line);
  if (!cpu || *cpu >= kMaxCpus || !take(line, " [")) return false;
  take(line, "LOST ");
  const BufferId buffer = take_last(instance, ":") ? trace_.buffer(instance) : 0;
  ordered_.lose(buffer, static_cast<int32_t>(*cpu), take_number(line).value_or(kUnknown));
  return true;
}

// "=> schedule", "=> schedule (ffffffff81a00000)"
bool Lines::read_frame(Text line) {
  if (!stack_ || stack_->frames.size() == kMaxFrames || !take(line, "=> ")) return false;
  stack_->frames.emplace_back(trimmed(line.substr(0, line.find(" ("))));
  return true;
}

void Lines::end_stack() {
  if (!stack_) return;
  Stack stack = *std::exchange(stack_, std::nullopt);
  const bool may_be_cut = std::exchange(may_be_cut_, false);
  text_ = {};
  json::Writer frames;
  frames.open('[');
  for (const std::string& frame : stack.frames) frames.text(frame);
  body_.start(stack.event);
  body_.add_number("size", static_cast<int64_t>(stack.frames.size()));
  body_.add_text("caller", frames.close(']').view(), FieldType::texts);
  stack.columns.comm = stack.comm;
  add(stack.columns, stack.buffer);
  may_be_cut_ = may_be_cut;
}

bool Lines::read_graph(Text text) {
  auto columns = read_graph_columns(text);
  if (!columns) return false;
  const auto line = GraphLine::read(columns->body);
  if (!line) return graph_.read_switch(columns->cpu, columns->body);
  if (line->kind == GraphLine::Kind::decoration) return true;
  if (columns->pid == kUnknown) graph_.assume_task(*columns);
  if (columns->pid == kUnknown) assume(kNoTasks);
  if (!columns->ts) assume(kNoTimes), graph_.assume_time(*columns, *line);
  add_graph_line(*columns, 0, *line);
  return true;
}

void Lines::add_graph_line(const Columns& columns, BufferId buffer, const GraphLine& line) {
  using enum GraphLine::Kind;
  if (line.kind == comment) {  // another event, or a mark
    body_.read(line.text);
    if (body_.event == "text") body_.start("tracing_mark_write"), body_.add_text("buf", line.text);
    return add(columns, buffer);
  }
  // A call without children takes one line but stands for two records.
  for (const auto kind : {entry, exit}) {
    if (line.kind != kind && line.kind != leaf) continue;
    may_be_cut_ = false;  // it has its brace or its semicolon
    body_.start(kind == entry ? "funcgraph_entry" : "funcgraph_exit");
    if (!line.text.empty()) body_.add_text("func", line.text);
    body_.add_number("depth", line.depth);
    if (kind == exit && line.duration) body_.add_number("duration", *line.duration);
    add(columns, buffer);
  }
}

void Lines::read_event(Columns columns) {
  // trace-cmd puts "instance:" before the name, which it pads to its full width.
  BufferId buffer = 0;
  if (const size_t colon = columns.comm.find(": ");
      is_report_ && colon != kNowhere && columns.comm.size() - colon > columns.comm_width) {
    buffer = trace_.buffer(trimmed(columns.comm.substr(0, colon)));
    columns.comm.remove_prefix(colon + 1);
  }
  columns.comm = trimmed(columns.comm);
  if (columns.counts_ticks) assume(kTicks);
  if (columns.is_relative) assume(kRelativeTimes);

  Text rest = trimmed(columns.body);
  const bool may_be_stack =
      rest.starts_with('<') || rest.starts_with("kernel_stack:") || rest.starts_with("user_stack:");
  if (may_be_stack && (rest.ends_with("stack trace>") || rest.ends_with("stack trace >"))) {
    const Text event = contains(rest, "user") ? "user_stack" : "kernel_stack";
    return void(stack_ = Stack{columns, std::string(columns.comm), buffer, event});
  }
  if ((take(rest, "funcgraph_entry:") || take(rest, "funcgraph_exit:")) && contains(rest, "|")) {
    if (const auto line = GraphLine::read(rest)) return add_graph_line(columns, buffer, *line);
  }
  body_.read(columns.body);
  if (body_.was_reworded) assume(kReworded);
  if (!parent_offset_ && contains(columns.body, "trace_event_clock_sync: parent_ts=")) {
    Text seconds = after(columns.body, "parent_ts=");
    if (const auto parent = take_decimal(seconds, 9)) parent_offset_ = *parent - *columns.ts;
  }
  add(columns, buffer);
}

// A value that was cut short still reads as one. So a last line without a line feed is believed
// only if it ends in a field of fixed width, or as the one before it with the same fields did.
bool Lines::looks_whole(uint32_t layout) const {
  Text rest = text_;
  const bool has_three_digits = take_last_while(rest, is_digit).size() == 3;
  return (has_three_digits && (rest.ends_with(" next_prio=") || rest.ends_with(" target_cpu="))) ||
         (layout < endings_.size() && endings_[layout] == ending_of(text_));
}

const Layout* Lines::find_layout(BufferId buffer) {
  key_.clear();
  key_.put(buffer);
  key_.append(body_.event);
  for (const auto& [name, type] : body_.fields) key_.put('\n'), key_.put(type), key_.append(name);
  const uint32_t index = layout_keys_.intern(key_.view());
  if (may_be_cut_ && !looks_whole(index)) return nullptr;
  if (index >= endings_.size()) endings_.resize(index + 1);
  endings_[index] = ending_of(text_);
  if (index < trace_.layout_count()) return &trace_.layout(index);
  Layout layout{.name = std::string(body_.event), .buffer = buffer};
  for (const auto& [name, type] : body_.fields) layout.fields.push_back({std::string(name), type});
  return &trace_.declare(std::move(layout));
}

void Lines::add(const Columns& columns, BufferId buffer) {
  const Layout* layout = find_layout(buffer);
  if (!layout) return report(kLastLine);
  ordered_.add({layout, *columns.ts, columns.cpu, columns.pid, columns.tgid, columns.flags,
                columns.comm, body_.values.data()});
}

bool Lines::finish(bool follows_parent) {
  end_stack();
  ordered_.finish(follows_parent ? parent_offset_.value_or(0) : 0);
  return has_header_ || ordered_.has_records();
}

}  // namespace traceglass::ftrace
