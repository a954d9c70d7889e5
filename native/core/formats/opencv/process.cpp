#include "formats/opencv/process.hpp"

#include <algorithm>

#include "formats/opencv/signature.hpp"

namespace traceglass::opencv {
namespace {

constexpr size_t kMaxLanes = 64;

constexpr Problem kBadLine{"bad_line", Severity::warning,
                           "A line is damaged, or is not one of OpenCV's, and was skipped"};
constexpr Problem kUnknownLocation{
    "unknown_location", Severity::warning,
    "The main file does not list a region's location, so the region is named by its number"};
constexpr Problem kMissingRegions{"missing_regions", Severity::warning,
                                  "A thread's region numbers have a gap, so lines are missing"};
constexpr Problem kEndLost{"end_lost", Severity::warning,
                           "The end of a region is missing, so it is shown ending with the last "
                           "line inside its parent"};
constexpr Problem kBeginLost{"begin_lost", Severity::info,
                             "The begin of a region is missing, and was worked out from its end"};
constexpr Problem kAborted{
    "aborted_run", Severity::warning,
    "Regions never end, so the program is still running or did not exit cleanly. Each thread's "
    "last few kilobytes were not written: the open regions are where its file ends, which may be "
    "before where it stopped"};
constexpr Problem kMixed{
    "mixed_processes", Severity::warning,
    "Several processes wrote to one file, so regions may be missing, repeated or misnamed. "
    "`traceglass record --opencv` keeps processes apart"};

}  // namespace

class Process::Survey : public LineDecoder {
 public:
  Survey(Process& process, std::string file) : LineDecoder(std::move(file)), process_(process) {}

  // No line of a region has an l, so a piece without one need not be cut into lines.
  void feed(std::string_view bytes) override {
    const size_t first = bytes.find('\n'), last = bytes.rfind('\n');
    if (first != last && bytes.find('l') == bytes.npos) {
      LineDecoder::feed(bytes.substr(0, first));
      process_.note_far_parents(bytes.substr(first, last - first));
      bytes.remove_prefix(last);
    }
    LineDecoder::feed(bytes);
  }

 private:
  void take_line(std::string_view text) override { process_.survey_line(text); }

  Process& process_;
};

class Process::Reading : public LineDecoder {
 public:
  Reading(Process& process, std::string file) : LineDecoder(std::move(file)), process_(process) {}

 private:
  void take_line(std::string_view text) override { process_.read_line(text, place_); }

  // Parsing finds the end of an undamaged line, so nothing else need look for it.
  void take_usual_lines(std::string_view& bytes) override {
    while (true) {
      RegionLine line;
      size_t size = line.parse_start(bytes);
      if (!size) return;
      size += size < bytes.size() && bytes[size] == '\r';
      if (size == bytes.size() || bytes[size] != '\n') return;
      bytes.remove_prefix(size + 1);
      ++place_.line;
      process_.read_region(line, place_);
    }
  }

  Process& process_;
};

Process::Process(Builder& builder, std::string_view name)
    : builder_(builder),
      track_(builder.tracks.process({{}, name})),
      locations_table_(builder.declare_table("opencv_locations", {{"line", Type::int32},
                                                                  {"flags", Type::int64},
                                                                  {"file", Type::text},
                                                                  {"signature", Type::text}})) {}

std::unique_ptr<Decoder> Process::survey(std::string file_name) {
  return std::make_unique<Survey>(*this, std::move(file_name));
}

std::unique_ptr<Decoder> Process::read(std::string file_name) {
  return std::make_unique<Reading>(*this, std::move(file_name));
}

void Process::report(const Problem& problem, const Place& place, int64_t count) {
  const bool is_first = !builder_.diagnostics.entries().contains(problem.code);
  builder_.diagnostics.report(
      problem, is_first ? "at line " + std::to_string(place.line) + " of " + place.file : "",
      count);
}

void Process::note_far_parents(std::string_view lines) {
  for (size_t at = 0; (at = lines.find('T', at)) != lines.npos; ++at) {
    if (auto parent = parent_at(lines.substr(at))) far_parents_.insert(parent->key());
  }
}

void Process::survey_line(std::string_view text) {
  if (text.front() == 'b') {
    note_far_parents(text);
  } else if (text.front() == 'l') {
    if (auto line = LocationLine::parse(text)) define(*line);
  } else if (text.front() == '\0') {
    text.remove_prefix(text.rfind('\0') + 1);
    if (!text.empty()) survey_line(text);
  }
}

void Process::define(const LocationLine& line) {
  const std::string name = line.is_function() ? function_name(line.name) : std::string(line.name);
  const int implementation = line.implementation();
  // A named region does not say whose code it is in.
  const std::string_view category = line.is_application()                       ? "application"
                                    : line.is_function() || implementation >= 0 ? "opencv"
                                                                                : "region";
  Location location{builder_.sites.intern({name, category, line.file, line.line}), implementation};
  location.signature = line.name;
  location.flags = line.flags;
  if (implementation >= 0) {
    args_.clear();
    location.args =
        args_.open('{').key("tag").text(kImplementations[implementation]).close('}').view();
  }
  auto [known, is_new] = locations_.try_emplace(line.id, location);
  if (!is_new && known->second.site != location.site) builder_.diagnostics.report(kMixed);
}

const Process::Location& Process::find_location(int64_t id, int64_t ts, const Place& place) {
  Location& found = locations_[id];
  if (static_cast<size_t>(id) < used_locations_.size()) used_locations_[id] = &found;
  if (std::exchange(found.is_used, true)) return found;
  if (found.site == kNoSite) {
    report(kUnknownLocation, place);
    found.site = builder_.sites.intern({"location " + std::to_string(id)});
  } else if (!sink_) {
    const Site site = builder_.sites[found.site];
    RowPayload row;
    row.int32(site.line).int64(found.flags).text(site.file).text(found.signature);
    builder_.add(track_, row.event(locations_table_, ts, found.site));
  }
  return found;
}

void Process::read_line(std::string_view text, const Place& place) {
  // Nothing shows whether the number of a last optional field is whole, or a location's flags.
  if (place.lacks_newline &&
      (text.front() == 'l' || (text.front() != '#' && text.find('=') != text.npos))) {
    report(kCutOff, place);
    if (text.front() == 'l') return;
    text = text.substr(0, text.rfind(','));
    if (text.empty()) return;
  }
  RegionLine line;
  if (!line.parse(text)) [[unlikely]] {
    if (size_t last_nul = text.rfind('\0'); last_nul != text.npos) {
      report(kMixed, place);
      if (last_nul + 1 < text.size()) read_line(text.substr(last_nul + 1), place);
    } else if (text.size() >= kMaxLineBytes) {
      report(kLongLine, place);
    } else if (text.front() != '#' && !LocationLine::parse(text)) {
      report(place.lacks_newline ? kCutOff : kBadLine, place);
    }
    return;
  }
  read_region(line, place);
}

void Process::read_region(const RegionLine& line, const Place& place) {
  if (first_ts_ && line.ts - line.duration < first_ts_) return;
  const bool is_expected = line.region.thread == last_thread_ && last_lane_->expects(line);
  if (Lane* lane = is_expected ? last_lane_ : lane_for(line, place)) {
    line.is_begin ? begin(*lane, line, place) : end(*lane, line, place);
  }
}

bool Process::Lane::expects(const RegionLine& line) const {
  if (line.ts < last_ts) return false;
  if (line.is_begin) return line.region.number == last_region + 1;
  return !stack.empty() && stack.back().id.number == line.region.number &&
         stack.back().ts == line.ts - line.duration;
}

bool Process::Lane::admits(const RegionLine& line) const {
  return line.ts >= last_ts && (!line.is_begin || line.region.number > last_region);
}

Process::Lane* Process::lane_for(const RegionLine& line, const Place& place) {
  std::vector<Lane>& lanes = threads_[line.region.thread];
  auto lane = std::ranges::find_if(lanes, [&](const Lane& each) { return each.expects(line); });
  if (lane == lanes.end()) {
    // A number that was cut short still parses, but no longer fits.
    if (place.lacks_newline && !lanes.empty()) return report(kCutOff, place), nullptr;
    lane = std::ranges::find_if(lanes, [&](const Lane& each) { return each.admits(line); });
  }
  if (lane == lanes.end()) {
    if (!lanes.empty()) report(kMixed, place);
    if (lanes.size() == kMaxLanes) return report(kBadLine, place), nullptr;
    const std::string name =
        lanes.empty() ? "" : "process " + std::to_string(lanes.size() + 1) + ", thread";
    const TrackId track = builder_.tracks.child(track_, "thread", name, line.region.thread);
    builder_.tracks[track].tid = builder_.tracks[track].sort_index = line.region.thread;
    lane = lanes.insert(lane, {track});
    if (first_ts_ || lanes.size() > 1) lane->last_region = line.region.number - 1;
  }
  last_thread_ = line.region.thread;
  return last_lane_ = &*lane;
}

void Process::begin(Lane& lane, const RegionLine& line, const Place& place) {
  release_begin(lane);
  if (int64_t missing = line.region.number - lane.last_region - 1) {
    report(kMissingRegions, place, std::min<int64_t>(missing, INT32_MAX));
  }
  lane.stack.push_back(
      {line.region, line.ts, &location(line.location, line.ts, place), line.parent});
  lane.holds_begin = true;
  // With equal times, only a begin and an end of their own keep the nesting.
  if (line.ts == lane.last_ts) release_begin(lane);
  lane.last_ts = line.ts;
  lane.last_region = line.region.number;
}

void Process::end(Lane& lane, const RegionLine& line, const Place& place) {
  auto& stack = lane.stack;
  if (stack.empty() || stack.back().id.number != line.region.number) [[unlikely]] {
    release_begin(lane);
    auto open = std::ranges::lower_bound(stack, line.region.number, {},
                                         [](const OpenRegion& each) { return each.id.number; });
    const bool has_begin = open != stack.end() && open->id.number == line.region.number;
    for (; !stack.empty() && stack.back().id.number > line.region.number; stack.pop_back()) {
      report(kEndLost, place);
      add(lane.track, {.kind = Kind::end, .ts = lane.last_ts, .payload = R"({"end_lost":true})"});
    }
    if (!has_begin) {
      report(kBeginLost, place);
      const int64_t ts = line.ts - line.duration;
      const OpenRegion region{line.region, ts, &location(line.location, ts, place), {}};
      add_region(lane.track, Kind::span, region, line.duration, end_args(line, *region.location));
      lane.last_ts = line.ts;
      lane.last_region = std::max(lane.last_region, line.region.number);
      return;
    }
  }
  const OpenRegion& region = stack.back();
  if (lane.holds_begin && line.ts > region.ts) {
    lane.holds_begin = false;
    add_region(lane.track, Kind::span, region, line.ts - region.ts,
               end_args(line, *region.location));
  } else {
    release_begin(lane);
    const std::string_view args = end_args(line, *region.location);
    add(lane.track, {.kind = Kind::end, .ts = line.ts, .payload = args});
  }
  stack.pop_back();
  lane.last_ts = line.ts;
}

void Process::release_begin(Lane& lane) {
  if (!std::exchange(lane.holds_begin, false)) return;
  add_region(lane.track, Kind::begin, lane.stack.back(), 0, lane.stack.back().location->args);
}

void Process::add_region(TrackId track, Kind kind, const OpenRegion& region, int64_t value,
                         std::string_view args) {
  Link links[2];
  size_t count = 0;
  if (far_parents_.contains(region.id.key())) links[count++] = {region.id.key(), Role::identity};
  if (region.parent) links[count++] = {region.parent->key(), Role::child_of};
  add(track, {kind, region.ts, value, region.location->site, args, {links, count}});
}

// A region with a tag reports its own duration too. Only what is beyond that is news: the time of
// regions that the limits dropped.
std::string_view Process::end_args(const RegionLine& line, const Location& location) {
  auto dropped = line.implementation_time;
  if (location.implementation >= 0) dropped[location.implementation] -= line.duration;
  const bool has_dropped = std::ranges::max(dropped) > 0;
  if (!line.skipped && !has_dropped) return location.args;
  args_.reopen(location.args);
  if (line.skipped) args_.key("skipped").integer(line.skipped);
  if (has_dropped) {
    args_.key("tag_ns").open('{');
    for (size_t i = 0; i < dropped.size(); ++i) {
      if (dropped[i] > 0) args_.key(kImplementations[i]).integer(dropped[i]);
    }
    args_.close('}');
  }
  return args_.close('}').view();
}

void Process::finish() {
  for (auto& [number, lanes] : threads_) {
    for (Lane& lane : lanes) {
      release_begin(lane);
      builder_.diagnostics.report(kAborted, {}, static_cast<int64_t>(lane.stack.size()));
    }
  }
}

}  // namespace traceglass::opencv
