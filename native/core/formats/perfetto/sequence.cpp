#include "formats/perfetto/sequence.hpp"

namespace traceglass::perfetto {
namespace {

constexpr Problem kLostPackets{"lost_packets", Severity::warning,
                               "The tracer dropped packets; a larger buffer prevents that"};
constexpr Problem kMissingState{
    "missing_state", Severity::warning,
    "An event depends on earlier packets that are not in the file and was skipped"};
constexpr Problem kUnknownClock{
    "unknown_clock", Severity::info,
    "No snapshot ties an event's clock to that of the trace; its time is taken as it is"};
constexpr Problem kNoStack{
    "bad_sample", Severity::warning,
    "A sample has no time or no stack, as when the profiler could not keep up, and was skipped"};

enum SequenceFlag : uint64_t { kCleared = 1, kNeedsState = 2 };

}  // namespace

void Sequence::decode_waiting() {
  for (std::string_view packet : waiting) decode(packet);
  waiting.clear();
  events_.report_misses();
}

void Sequence::decode(std::string_view bytes) {
  Field timestamp{}, event{}, sample{}, defaults{}, snapshot{}, thread{};
  uint64_t flags = 0, clock = 0;
  bool follows_loss = false, is_first = !std::exchange(has_packets_, true), has_interned = false;
  for_each_field(bytes, [&](const Field& field) {
    switch (field.number) {
      case packet::kTimestamp:
        return void(timestamp = field);
      case packet::kTrackEvent:
        return void(event = field);
      case packet::kPerfSample:
        return void(sample = field);
      case packet::kSequenceFlags:
        return void(flags |= field.value);
      case packet::kStateCleared:
        return void(flags |= field.value ? kCleared : SequenceFlag{});
      case packet::kClockId:
        return void(clock = field.value);
      case packet::kInternedData:
        return void(has_interned = true);
      case packet::kDefaults:
        return void(defaults = field);
      case packet::kClockSnapshot:
        return void(snapshot = field);
      case packet::kThreadDescriptor:
        return void(thread = field);
      case packet::kPreviousDropped:
        return void(follows_loss = field.value);
      case packet::kFirstOnSequence:
        return void(is_first |= field.value != 0);
    }
  });

  if (follows_loss && !is_first) {
    batch.diagnostics.report(kLostPackets);
    events_.note_loss();
    has_state_ = false;
  }
  if (flags & kCleared) {
    events_.clear_state();
    samples.clear_state();
    default_clock_ = GlobalClocks::kBootTime;
    has_state_ = true;
  }
  if (defaults.number) {
    if (uint64_t id = field_of(defaults.bytes, packet::kClockId).value) default_clock_ = id;
    events_.set_defaults(field_of(defaults.bytes, packet::kTrackEvent).bytes);
  }
  if (snapshot.number) clocks_.add_snapshot(snapshot.bytes);
  if (thread.number) events_.set_thread(thread.bytes);
  if (has_interned) {
    for_each_field(bytes, [&](const Field& field) {
      if (field.number == packet::kInternedData) events_.interned.add(field.bytes);
    });
  }
  const bool has_row = event.number || sample.number;
  if (flags & kNeedsState && !has_state_) {
    return batch.diagnostics.report(kMissingState, {}, has_row);
  }

  // Any packet's timestamp moves an incremental clock on.
  std::optional<int64_t> ts;
  if (timestamp.number) {
    auto [base, ns] = clocks_.advance(clock ? clock : default_clock_, timestamp.integer());
    ts = global_clocks_.convert(base, ns);
    if (!ts) ts = ns, batch.diagnostics.report(kUnknownClock, {}, has_row);
  }
  if (event.number) events_.add(event.bytes, ts);
  if (sample.number && !(ts && samples.add(sample.bytes, *ts, events_.interned))) {
    batch.diagnostics.report(kNoStack);
  }
}

}  // namespace traceglass::perfetto
