#include "formats/easy_profiler/events.hpp"

namespace traceglass::easy_profiler {
namespace {

constexpr Problem kBadFrequency{
    "bad_frequency", Severity::warning,
    "The header's clock rate is negative, so ticks are shown as nanoseconds"};
constexpr Problem kBackwards{"ends_before_start", Severity::warning,
                             "A record ends before it starts, and was given no length"};
constexpr Problem kEarlierCapture{
    "earlier_capture", Severity::info,
    "A record is older than the last time that recording was switched on; it is kept"};
constexpr Problem kStartMoved{
    "start_moved", Severity::info,
    "A record starts before recording was switched on, and is shown from that time"};
constexpr Problem kUndefinedSite{"undefined_site", Severity::warning,
                                 "The name of a call site is missing from the file"};
constexpr Problem kCoarseClock{
    "coarse_clock", Severity::info,
    "A block of no length ends in the same tick as its parent, and was moved 1 ns into it"};

constexpr uint64_t kSecond = 1'000'000'000;
constexpr size_t kMaxHeldBlocks = 1 << 16;

}  // namespace

Timebase::Timebase(int64_t ticks_per_second) {
  if (ticks_per_second <= 0) return;
  const auto rate = static_cast<uint64_t>(ticks_per_second);
  whole_ = kSecond / rate;
  fraction_ = static_cast<uint64_t>(((Wide{kSecond % rate} << 64) + rate - 1) / rate);
}

Events::Events(Builder& builder, const Header& header, const CodePage& code_page)
    : builder_(builder),
      code_page_(code_page),
      timebase_(header.ticks_per_second),
      capture_start_(timebase_.nanoseconds(header.begin)),
      process_(builder.tracks.process({static_cast<int64_t>(header.pid)})),
      // The first three columns are those of traceglass's own recordings.
      switches_(builder.declare_table("context_switches", {{"dur", Type::int64},
                                                           {"target", Type::text},
                                                           {"reason", Type::text},
                                                           {"target_tid", Type::int64}})),
      values_(builder, code_page) {
  if (header.ticks_per_second < 0) builder.diagnostics.report(kBadFrequency);
  builder.metadata["easy_profiler_version"] = version_text(header.version);
  builder.metadata["ticks_per_second"] = std::to_string(header.ticks_per_second);
  builder.metadata["capture_start_ns"] = std::to_string(capture_start_);
  builder.metadata["capture_end_ns"] = std::to_string(timebase_.nanoseconds(header.end));
}

void Events::define(uint32_t index, const Descriptor& descriptor) {
  if (index >= sites_.size()) sites_.resize(index + size_t{1});
  const std::string_view file = code_page_.utf8(descriptor.file, file_);
  sites_[index] = {
      builder_.sites.intern({utf8(descriptor.name), {}, file, descriptor.line, descriptor.color}),
      descriptor.is_block};
}

void Events::begin_thread(const std::optional<ThreadHead>& head) {
  release_blocks();
  has_earlier_capture_ = false;
  last_end_ = 0;
  if (!head) {
    thread_ = builder_.tracks.child(process_, "thread", "unknown thread", unknown_threads_++);
    return;
  }
  thread_ = builder_.tracks.thread(process_, {static_cast<int64_t>(head->id)});
  if (!head->name.empty()) builder_.tracks[thread_].name = utf8(head->name);
}

void Events::resume_at(const Item& next, bool has_gap) {
  // A thread's records are in order of their ends.
  const int64_t end = timebase_.nanoseconds(next.end);
  if (thread_ == kNoTrack || (has_gap && end < last_end_)) return begin_thread(std::nullopt);
  if (has_gap && last_end_) builder_.add(thread_, {Kind::loss, last_end_, end - last_end_});
}

Events::Interval Events::interval_of(uint64_t begin, uint64_t end) {
  Interval interval{timebase_.nanoseconds(begin), timebase_.nanoseconds(end)};
  if (interval.end < interval.ts) [[unlikely]] {
    builder_.diagnostics.report(kBackwards);
    interval.end = interval.ts;
  }
  if (interval.ts >= capture_start_) [[likely]] {
    return interval;
  }
  if (interval.end < capture_start_) {
    has_earlier_capture_ = true;
    builder_.diagnostics.report(kEarlierCapture);
  } else if (!has_earlier_capture_) {  // or it would lose the children that it has there
    builder_.diagnostics.report(kStartMoved);
    interval.ts = capture_start_;
  }
  return interval;
}

void Events::add(const ContextSwitch& context_switch) {
  auto [ts, end] = interval_of(context_switch.begin, context_switch.end);
  row_.clear().int64(end - ts).text(utf8(context_switch.target)).text("");
  row_.int64(static_cast<int64_t>(context_switch.target_id));
  builder_.add(thread_, row_.event(switches_, ts));
}

Events::CallSite Events::site_of(const Item& item) {
  CallSite site = item.descriptor < sites_.size() ? sites_[item.descriptor] : CallSite{};
  if (site.id == kNoSite) [[unlikely]] {
    builder_.diagnostics.report(kUndefinedSite);
    site.id = builder_.sites.intern({"unknown site " + std::to_string(item.descriptor)});
  }
  if (!item.name.empty()) {
    const Site origin = builder_.sites[site.id];
    file_ = origin.file;  // interning may move the original
    site.id = builder_.sites.intern({utf8(item.name), {}, file_, origin.line, origin.color});
  }
  return site;
}

void Events::add(const Item& item) {
  const auto [ts, end] = interval_of(item.begin, item.end);
  const CallSite site = site_of(item);
  last_end_ = end;
  if (item.value) return values_.add(thread_, ts, site.id, *item.value);
  if (!site.is_block && item.begin == item.end) {
    return builder_.add(thread_, {Kind::instant, ts, 0, site.id});
  }
  if (end != held_end_ || held_.size() == kMaxHeldBlocks) release_blocks();
  held_end_ = end;
  held_.push_back({ts, site.id});
}

// Of blocks that end together, each is inside the next. Times alone do not tell the Builder so: of
// two equal spans it takes the first for the parent, and a span does not contain its own end.
void Events::release_blocks() {
  bool has_parent = false;
  for (auto block = held_.rbegin(); block != held_.rend(); ++block) {
    const int64_t length = held_end_ - block->ts;
    const bool is_moved = has_parent && length == 0;
    if (is_moved) builder_.diagnostics.report(kCoarseClock);
    builder_.add(thread_, {Kind::span, block->ts - is_moved, length, block->site});
    has_parent |= length > 0;
  }
  held_.clear();
}

void Events::add(const Bookmark& bookmark) {
  const auto ts = static_cast<int64_t>(std::min<uint64_t>(bookmark.nanoseconds, kTimeLimit));
  SiteId site = builder_.sites.intern({bookmark.text, "bookmark", {}, 0, bookmark.color});
  builder_.add(builder_.tracks.child(kNoTrack, "global", "Bookmarks"),
               {Kind::instant, ts, 0, site});
}

}  // namespace traceglass::easy_profiler
