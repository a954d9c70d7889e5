#include "ingest/async_operations.hpp"

#include <algorithm>

#include "ingest/builder.hpp"

namespace traceglass {
namespace {

constexpr Problem kUnmatched{"unmatched_async_end", Severity::warning,
                             "An async end had no operation to close and was skipped"};

constexpr Problem kSharedTrack{"async_tracks_shared", Severity::info,
                               "There are over 100,000 names of async operations, so later ones "
                               "share a track in each process"};

// A track costs a kilobyte wherever the trace is opened, and names may hold a serial number.
constexpr size_t kMaxNamedTracks = 100'000;

// Bounds the cost where a producer gives thousands of unfinished operations one id.
constexpr size_t kSearchDepth = 1024;

template <class Open, class Test>
auto* latest(Open& open, Test test) {
  auto limit = open.rbegin() + static_cast<ptrdiff_t>(std::min(open.size(), kSearchDepth));
  auto found = std::find_if(open.rbegin(), limit, test);
  return found == limit ? nullptr : &*found;
}

}  // namespace

void AsyncOperations::add(TrackId process, Event event) {
  // The process rides along as the first link.
  links_.assign({Link{process, Role::group}});
  links_.insert(links_.end(), event.links.begin(), event.links.end());
  event.links = links_;
  events_.add(0, event);
}

void AsyncOperations::move_to_tracks(Builder& builder) {
  events_.drain(0, [&](Event event) {
    auto process = static_cast<TrackId>(event.links[0].key);
    event.links = event.links.subspan(1);
    event.kind == Kind::async_end ? end(builder, process, event) : start(builder, process, event);
  });
  events_.clear();
}

TrackId AsyncOperations::track_for(Builder& builder, TrackId process, SiteId site) {
  std::string_view name = builder.sites[site].name;
  if (named_tracks_ == kMaxNamedTracks && !builder.tracks.has_child(process, "async", name)) {
    builder.diagnostics.report(kSharedTrack);
    return builder.tracks.child(process, "async", "(other operations)");
  }
  const size_t before = builder.tracks.size();
  const TrackId track = builder.tracks.child(process, "async", name);
  named_tracks_ += builder.tracks.size() - before;
  return track;
}

void AsyncOperations::start(Builder& builder, TrackId process, Event event) {
  const Operation* outer = nullptr;
  if (auto open = open_.find(event.value); open != open_.end()) {
    outer = latest(open->second, [&](const Operation& other) { return other.process == process; });
  }
  TrackId track = outer ? outer->track : track_for(builder, process, event.site);
  if (event.kind == Kind::async_instant) {
    event.kind = Kind::instant;
    return builder.add(track, event);
  }
  uint64_t serial = next_serial_++;
  Operation operation{process, track, event.site, serial, outer ? outer->group : serial};
  open_[event.value].push_back(operation);
  links_.assign(event.links.begin(), event.links.end());
  links_.push_back({operation.group, Role::group});
  builder.add(track, {Kind::begin, event.ts, static_cast<int64_t>(serial), event.site,
                      event.payload, links_});
}

void AsyncOperations::end(Builder& builder, TrackId process, Event event) {
  auto found = open_.find(event.value);
  if (found == open_.end()) return builder.diagnostics.report(kUnmatched);
  Open& open = found->second;
  auto has_name = [&](const Operation& other) {
    return event.site == kNoSite || builder.sites.same_name(other.site, event.site);
  };
  // Processes reuse each other's ids by accident, so an operation of the same one comes first.
  Operation* operation = latest(
      open, [&](const Operation& other) { return other.process == process && has_name(other); });
  if (!operation) operation = latest(open, has_name);
  if (!operation) return builder.diagnostics.report(kUnmatched);
  event.kind = Kind::end;
  event.value = static_cast<int64_t>(operation->serial);
  builder.add(operation->track, event);
  open.erase(open.begin() + (operation - open.data()));
  if (open.empty()) open_.erase(found);
}

}  // namespace traceglass
