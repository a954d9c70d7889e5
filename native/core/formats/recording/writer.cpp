#include "formats/recording/writer.hpp"

namespace traceglass::recording {
namespace {

constexpr Problem kUndefinedSite{"undefined_site", Severity::warning,
                                 "The name of a call site is missing from the recording"};
constexpr Problem kArgumentsCut{
    "arguments_cut", Severity::warning,
    "The recorder shortened arguments that passed 256 KiB each or 1 MiB together"};

Severity severity_of(std::string_view name) {
  return name == "info" ? Severity::info : name == "error" ? Severity::error : Severity::warning;
}

}  // namespace

Writer::Writer(Builder& builder, uint32_t number, uint32_t pid)
    : builder(builder), number(number), pid_(pid) {}

void Writer::define(const Item& item) {
  switch (item.kind) {
    case TG_RT_PROCESS:
      return define_process(item);
    case TG_RT_SITE:
      return define_site(item);
    case TG_RT_TRACK: {
      Track& named = builder.tracks[track(item.track)];
      named.name = item["name"].text();
      if (auto kind = item["kind"].text(); !kind.empty()) named.kind = kind;
      return;
    }
    case TG_RT_NOTE:
      return builder.diagnostics.report(
          {item["code"].text(), severity_of(item["severity"].text()), item["message"].text()}, {},
          static_cast<uint32_t>(item.value));
    case TG_RT_METADATA:
      builder.metadata[std::string(item["key"].text())] = item["value"].text();
  }
}

void Writer::define_process(const Item& item) {
  builder.tracks[process()].name = item["name"].text();
  builder.metadata.emplace("command", item["command"].text());
  is_described_ = true;
  was_ever_running_ |= item["paused"].bits() == 0;
  level_ = item["level"].bits();
}

void Writer::define_site(const Item& item) {
  CallSite& site = sites_[item.site];
  site = {builder.sites.intern({item["name"].text(), item["category"].text(), item["file"].text(),
                                static_cast<int32_t>(item["line"].bits()),
                                static_cast<uint32_t>(item["color"].bits())})};
  if (auto tag = item["tag"].text(); !tag.empty()) {
    json::Writer args;
    site.args = args.open('{').key("tag").text(tag).close('}').view();
  }
  Field status = item["status"];
  sites_off_ += status.type != TG_RT_TYPE_NULL && !(status.bits() & TG_STATUS_ON);
}

CallSite& Writer::undefined_site(uint32_t id) {
  builder.diagnostics.report(kUndefinedSite);
  return sites_[id] = {builder.sites.intern({"unknown site " + std::to_string(id)})};
}

Description Writer::describe(const Item& item) {
  static const CallSite kNone;
  const CallSite& origin = item.site ? site(item.site) : kNone;
  links_.clear();
  if (item.was_cut) builder.diagnostics.report(kArgumentsCut);
  std::optional<std::string_view> name;
  bool has_args = false;
  item.for_each_field([&](const Field& field) {
    if (field.type == TG_RT_TYPE_PARENT) {
      if (field.bits()) links_.push_back({anchor_key(field.bits()), Role::child_of});
    } else if (field.type == TG_RT_TYPE_NAME && item.site) {
      if (!field.data.empty()) name = field.data;
    } else {
      if (!std::exchange(has_args, true)) args_.reopen(origin.args);
      field.write_value(args_.key(field.type == TG_RT_TYPE_NAME ? "name" : field.key));
    }
  });

  SiteId id = origin.id;
  bool is_frame = item.kind == TG_RT_FRAME;
  bool is_plain_value = item.kind == TG_RT_VALUE && builder.sites[id].category.empty();
  if (name || is_frame || is_plain_value) {
    Site changed = builder.sites[id];
    if (name) changed.name = *name;
    if (is_frame || is_plain_value) changed.category = is_frame ? "frame" : "value";
    id = builder.sites.intern(changed);
  }
  return {id, has_args ? args_.close('}').view() : origin.args, links_};
}

TrackId Writer::track(uint64_t id) {
  auto [found, is_new] = tracks_.try_emplace(id);
  if (is_new) {
    found->second = builder.tracks.child(process(), "async", "track " + std::to_string(id), number);
  }
  return found->second;
}

TrackId Writer::counter(const Item& item) {
  CallSite& origin = site(item.site);
  Field name = item[""];
  if (name.type == TG_RT_TYPE_NAME && !name.data.empty()) {
    return builder.tracks.child(process(), "counter", name.data);
  }
  if (origin.counter == kNoTrack) {
    origin.counter = builder.tracks.child(process(), "counter", builder.sites[origin.id].name);
  }
  return origin.counter;
}

std::string Writer::why_empty() const {
  if (!is_described_) return "the program ended, or the disk filled, as the recording began";
  if (!was_ever_running_) {
    return "recording was paused and never resumed; unset TRACEGLASS_PAUSED, or call "
           "tg_set_enabled(1)";
  }
  if (sites_off_) return "the call sites that ran were switched off; check TRACEGLASS_SITES";
  if (level_ && level_ < TG_DEBUG) {
    return "no call site at level " + std::to_string(level_) +
           " or coarser ran; raise TRACEGLASS_LEVEL";
  }
  return "the program has the recorder, but no span, instant or counter ran while it was on; check "
         "that the marked code is reached and is not compiled out";
}

}  // namespace traceglass::recording
