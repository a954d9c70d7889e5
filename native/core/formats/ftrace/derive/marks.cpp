#include "formats/ftrace/derive/marks.hpp"

#include <cmath>

#include "formats/ftrace/scanning.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Text kEndLost = R"({"end_lost":true})";

// "name|last" without its last part, which it gives.
Text take_last_part(Text& text) {
  const Text last = take_last_while(text, [](char c) { return c != '|'; });
  take_last(text, "|");
  return last;
}

std::optional<double> real_in(Text text) {
  std::string pointed;
  if (const size_t comma = text.find(','); comma != kNowhere) {  // the program's locale
    pointed = text;
    pointed[comma] = '.';
    text = pointed;
  }
  double value;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_real = error == std::errc() && end == text.data() + text.size();
  return is_real && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

void Marks::add(const KernelRecord& record, Task& writer, Text text) {
  if (add_structured(record, writer, text)) return;
  if (text.starts_with("trace_event_clock_sync:")) {
    const auto milliseconds = number_after(text, "realtime_ts=");
    if (milliseconds && !builder_.clock.origin) {
      builder_.clock.origin = wrapping_sub(wrapping_mul(*milliseconds, 1'000'000), record.ts);
    }
    return;
  }
  builder_.add(machine_.thread_track(writer), {Kind::instant, record.ts, 0, site(text)});
}

bool Marks::add_structured(const KernelRecord& record, Task& writer, Text text) {
  if (text == "E" || text.starts_with("E|")) return end(record, writer), true;
  if (text.size() < 2 || text[1] != '|') return false;
  const char kind = text[0];
  text.remove_prefix(2);
  const auto pid = number_in<int32_t>(trimmed(take_until(text, '|')));
  if (!pid) return false;
  auto process = [&] { return builder_.tracks.process({*pid}); };
  auto key_of = [&](Text name, Text cookie) { return hash_bytes(name, hash_bytes(cookie, *pid)); };
  if (kind == 'B' || kind == 'I' || kind == 'N') {
    if (writer.tgid <= 0) writer.tgid = *pid;
    const TrackId thread = machine_.thread_track(writer);
    if (kind == 'B') {
      open_[writer].push_back({site(text), Moment::of(record), record.cpu, writer.switches});
    } else {
      if (kind == 'N' && contains(text, "|")) take_until(text, '|');  // track|name
      builder_.add(thread, {Kind::instant, record.ts, 0, site(text)});
    }
  } else if (kind == 'C') {
    // Chrome appends a category.
    auto value = real_in(trimmed(take_last_part(text)));
    if (!value) value = real_in(take_last_part(text));
    if (!value) return false;
    builder_.add(builder_.tracks.child(process(), "counter", text),
                 counter_event(record.ts, *value));
  } else if (kind == 'S' || kind == 'G') {  // name|cookie, and track|name|cookie
    const Text cookie = take_last_part(text), identity = kind == 'G' ? take_until(text, '|') : text;
    begin_async(key_of(identity, cookie), {site(text), Moment::of(record), process()});
  } else if (kind == 'F' || kind == 'H') {
    const Text cookie = take_last_part(text);
    end_async(record, key_of(kind == 'H' ? take_until(text, '|') : text, cookie));
  } else {
    return false;
  }
  return true;
}

void Marks::end(const KernelRecord& record, Task& writer) {
  auto& stack = open_[writer];
  if (stack.empty()) return builder_.diagnostics.report(kUnpaired);
  const Open& open = stack.back();
  // A loss elsewhere does no harm to a task that is known not to have left its CPU.
  const bool has_stayed = open.cpu == record.cpu && open.switches == writer.switches;
  if (gaps_.none_between(open.start, record) ||
      (has_stayed && writer.switches > 0 && gaps_.none_on_cpu_between(open.start, record))) {
    builder_.add(writer.thread, {Kind::span, open.start.ts, record.ts - open.start.ts, open.site});
    return stack.pop_back();
  }
  for (const Open& each : std::exchange(stack, {})) add_cut(writer, each);
}

// An unfinished span would reach across the loss and hold all that follows.
void Marks::add_cut(Task& writer, const Open& open) {
  builder_.diagnostics.report(kCutByLoss);
  builder_.add(writer.thread, {Kind::instant, open.start.ts, 0, open.site, kEndLost});
}

void Marks::begin_async(uint64_t key, const OpenAsync& operation) {
  const auto [found, is_new] = open_async_.try_emplace(key, operation);
  if (is_new) return;
  const OpenAsync old = std::exchange(found->second, operation);
  builder_.diagnostics.report(kUnpaired);
  builder_.add(old.process, {Kind::async_instant, old.start.ts, 0, old.site, kEndLost});
}

void Marks::end_async(const KernelRecord& record, uint64_t key) {
  const auto node = open_async_.extract(key);
  node ? add_async(key, node.mapped(), &record) : builder_.diagnostics.report(kUnpaired);
}

void Marks::add_async(uint64_t key, const OpenAsync& operation, const KernelRecord* end) {
  const auto& [name, start, process] = operation;
  if (!(end ? gaps_.none_between(start, *end) : gaps_.none_since(start))) {
    builder_.diagnostics.report(kCutByLoss);
    return builder_.add(process, {Kind::async_instant, start.ts, 0, name, kEndLost});
  }
  const auto identity = static_cast<int64_t>(key);
  builder_.add(process, {Kind::async_begin, start.ts, identity, name});
  if (end) builder_.add(process, {Kind::async_end, end->ts, identity, name});
}

void Marks::finish() {
  for (Task& task : machine_.tasks()) {
    for (const Open& open : open_[task]) {
      gaps_.none_since(open.start)
          ? builder_.add(task.thread, {Kind::span, open.start.ts, kUnfinished, open.site})
          : add_cut(task, open);
    }
  }
  for (const auto& [key, operation] : open_async_) add_async(key, operation, nullptr);
}

}  // namespace traceglass::ftrace
