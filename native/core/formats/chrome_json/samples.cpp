#include "formats/chrome_json/samples.hpp"

namespace traceglass::chrome_json {
namespace {

using json::member;
using json::text_of;

constexpr Problem kBadSample{"bad_sample", Severity::warning,
                             "A stack sample has no time or names no known frame and was skipped"};

enum Stream : uint32_t { kProfileChunks, kPlainSamples };

}  // namespace

std::optional<StackId> Samples::FrameTree::stack(Builder& builder, const std::string& id) {
  std::vector<Frame*> unresolved;
  std::optional<StackId> stack;
  for (auto found = frames_.find(id); found != frames_.end() && !stack;
       found = frames_.find(found->second.caller)) {
    stack = found->second.stack;
    if (stack) break;
    found->second.stack = kEmptyStack;  // ends the walk if the frames form a circle
    unresolved.push_back(&found->second);
  }
  for (auto frame = unresolved.rbegin(); frame != unresolved.rend(); ++frame) {
    stack = stack.value_or(kEmptyStack);
    if ((*frame)->site != kNoSite) stack = builder.stack(*stack, (*frame)->site);
    (*frame)->stack = stack;
  }
  return stack;
}

void Samples::add_frames(std::string_view stack_frames) {
  auto add = [&](const std::string& id, std::string_view frame) {
    frames_.add(id, builder_.sites.intern({.name = text_of(member(frame, "name")),
                                           .category = text_of(member(frame, "category"))}));
    frames_.set_caller(id, text_of(member(frame, "parent")));
  };
  json::for_each_member(stack_frames, [&](auto id, auto frame) { add(text_of(id), frame); });
  size_t index = 0;
  json::for_each_element(stack_frames, [&](auto frame) { add(std::to_string(index++), frame); });
}

void Samples::add_sample(const Fields& sample) {
  if (sample.is_empty) return;
  if (!sample.ts) return builder_.diagnostics.report(kBadSample);
  payload_.clear();
  sample.tid.value_or(Identity{0}).append_to(payload_);
  payload_.append(text_of(sample.frame));
  TrackId process = sample.pid ? builder_.tracks.process(*sample.pid) : kNoTrack;
  waiting_.add(kPlainSamples, {.ts = *sample.ts, .value = process, .payload = payload_.view()});
}

void Samples::add_event(const Deferred& event) {
  TrackId thread = Phases::find_track(builder_.tracks, event.thread_key);
  const Track& track = builder_.tracks[thread];
  if (!event.frame.empty()) {
    payload_.clear();
    Identity{track.tid, track.name}.append_to(payload_);
    payload_.append(text_of(event.frame));
    return waiting_.add(kPlainSamples,
                        {.ts = event.ts, .value = track.parent, .payload = payload_.view()});
  }
  auto key = static_cast<int64_t>(hash_bytes(event.id, track.parent));
  auto [entry, is_new] = profiles_.try_emplace(key);
  Profile& profile = entry->second;
  // The chunks come from the sampler's thread; only `Profile` is on the thread that was sampled.
  if (is_new || event.name == "Profile") {
    profile.track = thread;
    profile.ts = parse_microseconds(text_of(member(member(event.args, "data"), "startTime")))
                     .value_or(event.ts);
  }
  if (event.name == "Profile") return;
  std::string_view data = member(event.args, "data");
  if (data.empty()) return builder_.diagnostics.report(kBadSample);
  add_profile_nodes(profile, member(member(data, "cpuProfile"), "nodes"));
  waiting_.add(kProfileChunks, {.ts = event.ts, .value = key, .payload = data});
}

void Samples::add_profile_nodes(Profile& profile, std::string_view nodes) {
  json::for_each_element(nodes, [&](std::string_view node) {
    const std::string id = text_of(member(node, "id"));
    std::string_view frame = member(node, "callFrame");
    const std::string name = text_of(member(frame, "functionName"));
    const std::string file = text_of(member(frame, "url"));
    int64_t line = std::clamp<int64_t>(json::integer_of(member(frame, "lineNumber")).value_or(-1),
                                       -1, INT32_MAX - 1);
    profile.nodes.add(id, builder_.sites.intern({.name = name.empty() ? "(anonymous)" : name,
                                                 .file = file,
                                                 .line = static_cast<int32_t>(line + 1)}));
    if (auto parent = member(node, "parent"); !parent.empty()) {
      profile.nodes.set_caller(id, text_of(parent));
    }
    json::for_each_element(member(node, "children"),
                           [&](auto child) { profile.nodes.set_caller(text_of(child), id); });
  });
}

void Samples::finish() {
  for (TrackId id = 0; id < builder_.tracks.size(); ++id) {
    if (auto tid = builder_.tracks[id].tid) thread_by_tid_.try_emplace(*tid, id);
  }
  waiting_.drain(kProfileChunks, [&](const Event& event) { read_profile_chunk(event); });
  waiting_.drain(kPlainSamples, [&](const Event& event) { read_sample(event); });
  waiting_.clear();
}

void Samples::read_profile_chunk(const Event& event) {
  Profile& profile = profiles_.at(event.value);
  std::vector<std::optional<int64_t>> deltas;
  json::for_each_element(member(event.payload, "timeDeltas"),
                         [&](auto delta) { deltas.push_back(parse_microseconds(delta)); });
  size_t index = 0;
  json::for_each_element(member(member(event.payload, "cpuProfile"), "samples"), [&](auto node) {
    std::optional<int64_t> delta = index < deltas.size() ? deltas[index++] : std::nullopt;
    if (!delta) return builder_.diagnostics.report(kBadSample);
    profile.ts = wrapping_add(profile.ts, *delta);
    emit(profile.track, profile.ts, profile.nodes, text_of(node));
  });
}

void Samples::read_sample(const Event& event) {
  ByteReader in(event.payload);
  Identity tid = Identity::take_from(in);
  auto process = static_cast<TrackId>(event.value);
  if (process == kNoTrack) {
    auto known = tid.number ? thread_by_tid_.find(*tid.number) : thread_by_tid_.end();
    process = known != thread_by_tid_.end() ? builder_.tracks[known->second].parent
                                            : builder_.tracks.process(Identity{0});
  }
  emit(builder_.tracks.thread(process, tid), event.ts, frames_, std::string(in.rest()));
}

void Samples::emit(TrackId track, int64_t ts, FrameTree& frames, const std::string& id) {
  std::optional<StackId> stack = frames.stack(builder_, id);
  if (!stack) return builder_.diagnostics.report(kBadSample);
  builder_.add(track, {.kind = Kind::sample, .ts = ts, .value = *stack});
}

}  // namespace traceglass::chrome_json
