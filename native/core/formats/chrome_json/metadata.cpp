#include "formats/chrome_json/metadata.hpp"

#include "formats/decoder.hpp"
#include "util/errors.hpp"

namespace traceglass::chrome_json {
namespace {

constexpr Problem kSystemTraceSkipped{"system_trace_skipped", Severity::warning,
                                      "The kernel trace in `systemTraceEvents` was not read"};

}  // namespace

using json::member;
using json::text_of;

void Metadata::add_event(const Deferred& event) {
  if (event.phase == 'X') {
    builder_.tracks[Phases::find_track(builder_.tracks, event.thread_key)].is_derived = true;
    return;
  }
  const std::string& name = event.name;
  ByteReader key(std::string_view(event.thread_key).substr(1));
  const bool is_thread = name == "thread_name" || name == "thread_sort_index";
  if (!is_thread && name != "process_name" && name != "process_sort_index" &&
      name != "process_labels") {
    // Each process may have its own; the first needs no number.
    const int64_t pid = Identity::take_from(key).number.value_or(0);
    const bool is_first = first_pid_.try_emplace(name, pid).first->second == pid;
    return keep(is_first ? name : name + "[" + std::to_string(pid) + "]", event.args, 1);
  }
  TrackId id = builder_.tracks.process(Identity::take_from(key));
  if (is_thread) id = builder_.tracks.thread(id, Identity::take_from(key));
  Track& track = builder_.tracks[id];
  if (name.ends_with("_name")) {
    std::string given = text_of(member(event.args, "name"));
    if (!given.empty()) track.name = std::move(given);
  } else if (name.ends_with("_labels")) {
    track.description = text_of(member(event.args, "labels"));
  } else {
    track.sort_index = json::integer_of(member(event.args, "sort_index")).value_or(0);
  }
}

void Metadata::add_key(const std::string& key, std::string_view value) {
  if (key == "systemTraceEvents") {
    if (value.size() <= 2) return;
    if (value.starts_with('"')) return void(system_trace_.append(text_of(value)) += '\n');
    return builder_.diagnostics.report(kSystemTraceSkipped, "it is not ftrace's text");
  }
  if (key == "beginningOfTime") builder_.clock.origin = parse_microseconds(text_of(value));
  std::string_view base =
      key == "baseTimeNanoseconds" ? value : member(value, "baseTimeNanoseconds");
  if (!base.empty()) builder_.clock.origin = json::integer_of(base);
  keep(key, value, 1);
}

void Metadata::keep(const std::string& key, std::string_view value, int levels) {
  if (levels == 0 || !value.starts_with('{')) return void(builder_.metadata[key] = text_of(value));
  json::for_each_member(
      value, [&](auto name, auto inner) { keep(key + "." + text_of(name), inner, levels - 1); });
}

// It comes last, so that the names of threads and processes are known by then.
void Metadata::read_system_trace() {
  std::string cause = "no reader";
  if (const auto make = decoders().find("ftrace-text"); make != decoders().end()) {
    try {
      const auto decoder = make->second({builder_, {{"embedded", ""}}});
      decoder->feed(system_trace_);
      return decoder->finish();
    } catch (const InputError& error) {
      cause = error.what();
    }
  }
  builder_.diagnostics.report(kSystemTraceSkipped, cause);
}

void Metadata::finish() {
  if (!system_trace_.empty()) read_system_trace();
  Tracks& tracks = builder_.tracks;
  // uftrace names a thread in an event that has no tid, with the thread's id as its pid.
  std::map<int64_t, TrackId> named_as_main;
  for (TrackId id = 0; id < tracks.size(); ++id) {
    const Track& track = tracks[id];
    if (track.tid && track.tid == track.pid && !track.name.empty() && !builder_.has_events(id)) {
      named_as_main[*track.tid] = id;
    }
  }
  for (TrackId id = 0; id < tracks.size(); ++id) {
    Track& track = tracks[id];
    auto named = track.tid ? named_as_main.find(*track.tid) : named_as_main.end();
    if (track.name.empty() && named != named_as_main.end()) track.name = tracks[named->second].name;
  }
}

}  // namespace traceglass::chrome_json
