#include "formats/chrome_json/phases.hpp"

#include <cctype>
#include <cmath>

#include "formats/decoder.hpp"

namespace traceglass::chrome_json {
namespace {

constexpr Problem kNoPhase{"missing_phase", Severity::warning,
                           "An object among the events has no `ph` and was skipped"};
constexpr Problem kNoTime{
    "missing_time", Severity::warning,
    "An event was skipped: its `ts` is missing, or is no number of microseconds"};
constexpr Problem kBadDuration{"bad_duration", Severity::warning,
                               "A `dur` is negative or unreadable; the span is kept as unfinished"};
constexpr Problem kNotNumeric{"counter_not_numeric", Severity::info,
                              "A counter value is not a number and was left out"};

// Our colours for the names that the format reserves.
uint32_t color_named(std::string_view name) {
  static constexpr std::pair<std::string_view, uint32_t> kColors[] = {
      {"good", 0x2E9E4F},
      {"bad", 0xD08A1E},
      {"terrible", 0xC43A31},
      {"black", 0x101010},
      {"grey", 0xC8C8C8},
      {"white", 0xFFFFFF},
      {"yellow", 0xEBD53A},
      {"olive", 0x7A7F2A},
      {"generic_work", 0x8A8F98},
      {"startup", 0xE0CC48},
      {"background_memory_dump", 0x3AB5B5},
      {"light_memory_dump", 0x4A5FC8},
      {"detailed_memory_dump", 0xA94AB8},
      {"thread_state_running", 0x6FBF87},
      {"thread_state_runnable", 0x7C9ED6},
      {"thread_state_sleeping", 0xE6E6E6},
      {"thread_state_iowait", 0xF0902B},
      {"thread_state_uninterruptible", 0xB5788C},
      {"thread_state_unknown", 0xC49A7E},
      {"rail_response", 0x4A8BF0},
      {"rail_animation", 0xE8574A},
      {"rail_idle", 0xE8962E},
      {"rail_load", 0x2BA568},
      {"cq_build_running", 0xEFE88A},
      {"cq_build_passed", 0x9BE07A},
      {"cq_build_failed", 0xE88E8E},
      {"cq_build_abandoned", 0xB8B8B8},
  };
  if (name.empty()) return 0;
  for (auto [known, rgb] : kColors) {
    if (known == name) return 0xFF000000 | rgb;
  }
  return 0;
}

// On made-up threads, clang gives the sum for each name, and PyTorch the time that it profiled.
bool is_derived(const Fields& f) {
  if (f.category == "Trace" && f.pid && f.pid->label == "Spans") return true;
  return *f.ts == 0 && f.name.starts_with("Total ") && !json::member(f.args, "avg ms").empty();
}

}  // namespace

void Phases::add(const Fields& f, uint64_t offset) {
  if (f.is_empty) return;  // padding
  if (!f.phase) return batch.diagnostics.report_at_byte(kNoPhase, offset);
  if (!f.ts && f.phase != 'M') return batch.diagnostics.report_at_byte(kNoTime, offset);
  switch (f.phase) {
    case 'X': {
      int64_t dur = f.dur.value_or(kUnfinished);
      if (f.has_bad_time || (f.dur && dur < 0)) {
        batch.diagnostics.report_at_byte(kBadDuration, offset);
      }
      if (is_derived(f)) defer(f);
      return batch.add(track(Owner::thread, f), event(Kind::span, f, std::max(dur, kUnfinished)));
    }
    case 'B':
      return batch.add(track(Owner::thread, f), event(Kind::begin, f));
    case 'E':
      return batch.add(track(Owner::thread, f), event(Kind::end, f));
    case 'i':
    case 'I':
    case 'R': {
      Owner owner = f.instant_scope == 'g'   ? Owner::global
                    : f.instant_scope == 'p' ? Owner::process
                                             : Owner::thread;
      return batch.add(track(owner, f), event(Kind::instant, f));
    }
    case 'C':
      return add_counters(f, offset);
    case 'b':
    case 'S':
      return add_async(Kind::async_begin, f);
    case 'e':
    case 'F':
      return add_async(Kind::async_end, f);
    case 'n':
      return add_async(Kind::async_instant, f);
    case 's':
      return add_flow_point(Role::flow_start, f);
    case 't':
      return add_flow_point(Role::flow_step, f);
    case 'f':
      return add_flow_point(Role::flow_end, f);
    case 'M':
    case 'P':
      return defer(f);
    default:
      return skip(f.phase, offset);
  }
}

void Phases::defer(const Fields& f) {
  using std::string;
  // Its track is made now, so that ids do not depend on where the file was cut into pieces.
  if (f.phase != 'M' || f.name.starts_with("thread_")) {
    track(Owner::thread, f);
  } else if (f.name.starts_with("process_")) {
    track(Owner::process, f);
  }
  deferred.push_back({f.phase, f.ts.value_or(0), string(track_key(Owner::thread, f)),
                      string(f.name), string(f.id).append(f.id2), string(f.args), string(f.frame)});
}

void Phases::skip(char phase, uint64_t offset) {
  const std::string shown(1, std::isgraph(static_cast<unsigned char>(phase)) ? phase : '?');
  const std::string code = "skipped_phase_" + shown;
  const std::string message = "An event of phase `" + shown + "` has no place in the tables";
  batch.diagnostics.report_at_byte({code, Severity::info, message}, offset);
}

inline std::string_view Phases::track_key(Owner owner, const Fields& f) {
  key_.clear();
  key_.put(owner);
  if (owner == Owner::global) return key_.view();
  const Identity pid = f.pid.value_or(Identity{0});
  pid.append_to(key_);
  if (owner == Owner::thread) f.tid.value_or(pid).append_to(key_);
  return key_.view();
}

inline TrackId Phases::track(Owner owner, const Fields& f) {
  if (owner != Owner::thread || !f.pid || !f.tid || !f.pid->number || !f.tid->number) {
    return batch.track(track_key(owner, f));
  }
  const int64_t pid = *f.pid->number, tid = *f.tid->number;
  RecentThread& recent = recent_threads_[static_cast<uint8_t>(tid ^ tid >> 12 ^ tid >> 23)];
  if (recent.track == kNoTrack || recent.pid != pid || recent.tid != tid) {
    recent = {pid, tid, batch.track(track_key(owner, f))};
  }
  return recent.track;
}

TrackId Phases::find_track(Tracks& tracks, std::string_view key) {
  ByteReader in(key);
  auto owner = in.get<Owner>();
  if (owner == Owner::global) return tracks.child(kNoTrack, "global", "Global");
  TrackId process = tracks.process(Identity::take_from(in));
  if (owner == Owner::thread) return tracks.thread(process, Identity::take_from(in));
  return owner == Owner::counter ? tracks.child(process, "counter", in.rest()) : process;
}

inline Event Phases::event(Kind kind, const Fields& f, int64_t value) {
  Event event{kind, *f.ts, value, kNoSite, args(f)};
  bool is_end = kind == Kind::end || kind == Kind::async_end;
  if (!is_end || !f.name.empty()) {
    event.site = batch.sites.intern(
        {.name = f.name, .category = f.category, .color = color_named(f.color_name)});
  }
  if ((f.flow_in || f.flow_out) && !f.bind_id.empty()) {
    Role role = !f.flow_in ? Role::flow_start : f.flow_out ? Role::flow_step : Role::flow_receipt;
    link_ = {hash_bytes(f.bind_id, 'b'), role};
    event.links = {&link_, 1};
  }
  return event;
}

inline std::string_view Phases::args(const Fields& f) {
  std::string_view given = f.args == "{}" || f.args == "null" ? std::string_view() : f.args;
  const bool is_object = given.empty() || given[0] == '{';
  const size_t beside_args = f.tts.size() | f.tdur.size() | f.frame.size() | f.stack.size() |
                             f.end_frame.size() | f.end_stack.size();
  if (is_object && beside_args == 0) return given;
  args_.reopen(is_object ? given : "");
  if (!is_object) args_.key("value").raw(given);
  auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) args_.key(key).raw(value);
  };
  add(f.phase == 'E' || f.phase == 'e' || f.phase == 'F' ? "tts_end" : "tts", f.tts);
  if (f.phase == 'X') add("tdur", f.tdur);
  add("sf", f.frame);
  add("stack", f.stack);
  add("esf", f.end_frame);
  add("estack", f.end_stack);
  return args_.close('}').view();
}

uint64_t Phases::operation_key(const Fields& f, uint64_t seed) {
  uint64_t key = hash_bytes(f.category, seed);
  if (f.id2.empty()) return hash_bytes(f.id, key);
  std::string_view local = json::member(f.id2, "local");
  if (local.empty()) return hash_bytes(json::text_of(json::member(f.id2, "global")), key);
  return hash_bytes(json::text_of(local), hash_bytes(track_key(Owner::process, f), key));
}

void Phases::add_async(Kind kind, const Fields& f) {
  uint64_t key = operation_key(f, hash_bytes(f.scope, f.phase == 'S' || f.phase == 'F'));
  batch.add(track(Owner::process, f), event(kind, f, static_cast<int64_t>(key)));
}

void Phases::add_flow_point(Role role, const Fields& f) {
  link_ = {operation_key(f, hash_bytes(f.name)), role};
  bool takes_next = role == Role::flow_end && !f.binds_enclosing;
  batch.add(track(Owner::thread, f),
            {.kind = takes_next ? Kind::flow_in_next : Kind::flow_in_enclosing,
             .ts = *f.ts,
             .site = batch.sites.intern({.name = f.name, .category = f.category}),
             .links = {&link_, 1}});
}

void Phases::add_counters(const Fields& f, uint64_t offset) {
  if (!f.args.starts_with("{\"")) return batch.diagnostics.report_at_byte(kNotNumeric, offset);
  track_key(Owner::counter, f);
  key_.append(f.name);
  if (std::string_view id = f.id.empty() ? f.id2 : f.id; !id.empty()) {
    key_.put('['), key_.append(id), key_.put(']');
  }
  const size_t prefix = key_.size();
  json::for_each_member(f.args, [&](std::string_view key, std::string_view written) {
    std::optional<double> value = json::number_of(written);
    if (!value || !std::isfinite(*value)) {
      return batch.diagnostics.report_at_byte(value ? kCounterNotFinite : kNotNumeric, offset);
    }
    key_.truncate(prefix);
    if (key != "\"value\"") key_.put('.'), key_.append(json::text_of(key));
    batch.add(batch.track(key_.view()), counter_event(*f.ts, *value));
  });
}

}  // namespace traceglass::chrome_json
