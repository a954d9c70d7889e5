// What need not nest on a thread: overlapped tasks, regions, frames and events.
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <tuple>

#include "api.hpp"
#include "clocks.hpp"
#include "registry.hpp"
#include "tasks.hpp"

namespace itt {
namespace {

enum class Sort { task, region, frame };

// Any thread may end an interval. Each takes the first idle track of its domain and sort, so a
// track holds one at a time.
class Intervals {
 public:
  static Intervals& instance() { return *current_; }

  void begin(Sort sort, const Domain* domain, const Id& id, const Id& parent, tg_rt_site* site,
             int64_t time) {
    const std::lock_guard lock(mutex_);
    if (generation_ != tg_rt_generation()) groups_.clear();
    generation_ = tg_rt_generation();
    Group& group = group_of(domain, sort);
    if (sort == Sort::frame && group.open.contains(key_of(id))) return;  // as ITT defines it
    if (group.idle.empty()) {
      static constexpr const char* kSorts[] = {" tasks", " regions", " frames"};
      const std::string name = text_of(domain) + std::string(kSorts[static_cast<int>(sort)]);
      group.idle.insert(tg_rt_make_track(name.c_str(), "async"));
    }
    const uint64_t track = *group.idle.begin();
    const IdText id_text(id), parent_text(parent);
    const tg_rt_arg args[] = {tg_rt_text("id", id_text.text),
                              tg_rt_text("is_child_of", parent_text.text)};
    if (!tg_rt_emit_at(TG_RT_BEGIN, site, track, time, 0, args + !id, bool(id) + bool(parent)))
      return;
    if (sort == Sort::frame) tg_rt_emit_at(TG_RT_FRAME, site, 0, time, 0, nullptr, 0);
    group.idle.erase(track);
    group.open.emplace(key_of(id), track);
  }

  // Of several with one id, the latest ends.
  void end(Sort sort, const Domain* domain, const Id& id, int64_t time) {
    const std::lock_guard lock(mutex_);
    Group& group = group_of(domain, sort);
    auto [first, last] = group.open.equal_range(key_of(id));
    if (first == last || generation_ != tg_rt_generation()) return;
    const uint64_t track = group.open.extract(std::prev(last)).mapped();
    tg_rt_emit_at(TG_RT_END, nullptr, track, time, 0, nullptr, 0);
    group.idle.insert(track);
  }

 private:
  using Key = std::tuple<uint64_t, uint64_t, uint64_t>;
  struct Group {
    std::multimap<Key, uint64_t> open;
    std::set<uint64_t> idle;
  };

  static Key key_of(const Id& id) { return {id.d1, id.d2, id.d3}; }

  // A domain that the program made before it loaded the collector has a twin of the collector's.
  Group& group_of(const Domain* domain, Sort sort) {
    return groups_[{domain_create(text_of(domain)), sort}];
  }

  // Made at loading, so that no fork finds it half made. A thread that the child does not have may
  // be holding the lock.
  static Intervals* const current_;

  std::mutex mutex_;
  uint64_t generation_ = 0;
  std::map<std::pair<const Domain*, Sort>, Group> groups_;
};

Intervals* const Intervals::current_ = [] {
  pthread_atfork(nullptr, nullptr, [] { new (current_) Intervals; });
  return new Intervals;
}();

void begin(Sort sort, const Domain* domain, const Id& id, const Id& parent, StringHandle* name,
           int64_t time) {
  if (id) note_not_a_task(id);
  if (!Thread::current().records()) return;
  Intervals::instance().begin(sort, domain, id, parent, name_of(domain, name).site, time);
}

void task_begin_overlapped_ex(const Domain* domain, ClockDomain* clock, Timestamp timestamp, Id id,
                              Id parent, StringHandle* name) {
  begin(Sort::task, domain, id, parent, name, time_of(clock, timestamp));
}
void task_end_overlapped_ex(const Domain* domain, ClockDomain* clock, Timestamp timestamp, Id id) {
  Intervals::instance().end(Sort::task, domain, id, time_of(clock, timestamp));
}
void task_begin_overlapped(const Domain* domain, Id id, Id parent, StringHandle* name) {
  begin(Sort::task, domain, id, parent, name, tg_now());
}
void task_end_overlapped(const Domain* domain, Id id) {
  Intervals::instance().end(Sort::task, domain, id, tg_now());
}

// OpenCV's only region is its whole life, which would be the longest span of every recording.
void region_begin(const Domain* domain, Id id, Id parent, StringHandle* name) {
  if (!is_opencv(text_of(domain))) begin(Sort::region, domain, id, parent, name, tg_now());
}
void region_end(const Domain* domain, Id id) {
  Intervals::instance().end(Sort::region, domain, id, tg_now());
}

// A frame has no name but its domain's.
void frame_begin_v3(const Domain* domain, const Id* id) {
  begin(Sort::frame, domain, id ? *id : Id{}, {}, handle_of(text_of(domain)), tg_now());
}
void frame_end_v3(const Domain* domain, const Id* id) {
  Intervals::instance().end(Sort::frame, domain, id ? *id : Id{}, tg_now());
}
void frame_submit_v3(const Domain* domain, const Id* given, Timestamp start, Timestamp end) {
  const Id id = given ? *given : Id{};
  begin(Sort::frame, domain, id, {}, handle_of(text_of(domain)), time_of(nullptr, start));
  Intervals::instance().end(Sort::frame, domain, id, time_of(nullptr, end));
}

Domain* frame_create(const char* name) { return domain_create(name); }
void frame_begin(const Domain* frame) { frame_begin_v3(frame, nullptr); }
void frame_end(const Domain* frame) { frame_end_v3(frame, nullptr); }

// An event is a number from 1; 0 stands for one that could not be made.
constexpr size_t kMaxEvents = 1 << 16;
constinit std::atomic<tg_rt_site*> event_sites[kMaxEvents];
constinit std::atomic<size_t> event_count = 0;
constinit Registry<int, 256> events;

int event_create(const char* name, int size) {
  if (!name) return 0;
  return events.get({name, strnlen(name, size > 0 ? size : SIZE_MAX)}, [](const char* kept) {
    const size_t number = ++event_count;
    if (number >= kMaxEvents) return 0;
    event_sites[number] = make_site(kept, "event");
    return static_cast<int>(number);
  });
}

tg_rt_site* site_of_event(int event) {
  return static_cast<size_t>(event) < kMaxEvents ? event_sites[event].load() : nullptr;
}

// An event need not end, so its start is an instant, and its end adds a span.
int event_start(int event) {
  Thread& thread = Thread::current();
  tg_rt_site* site = site_of_event(event);
  if (!site || !thread.records()) return 0;
  const int64_t time = thread.event_starts[event] = tg_now();
  tg_rt_emit_at(TG_RT_INSTANT, site, 0, time, 0, nullptr, 0);
  return 0;
}

int event_end(int event) {
  if (auto start = Thread::current().event_starts.extract(event)) {
    const auto duration = static_cast<uint64_t>(tg_now() - start.mapped());
    tg_rt_emit_at(TG_RT_SPAN, site_of_event(event), 0, start.mapped(), duration, nullptr, 0);
  }
  return 0;
}

}  // namespace

void* interval_function(std::string_view name) {
  const Function functions[] = {ITT_FUNCTION(task_begin_overlapped),
                                ITT_FUNCTION(task_begin_overlapped_ex),
                                ITT_FUNCTION(task_end_overlapped),
                                ITT_FUNCTION(task_end_overlapped_ex),
                                ITT_FUNCTION(region_begin),
                                ITT_FUNCTION(region_end),
                                ITT_FUNCTION(frame_begin_v3),
                                ITT_FUNCTION(frame_end_v3),
                                ITT_FUNCTION(frame_submit_v3),
                                ITT_FUNCTION(frame_create),
                                ITT_FUNCTION(frame_begin),
                                ITT_FUNCTION(frame_end),
                                ITT_FUNCTION(event_create),
                                ITT_FUNCTION(event_start),
                                ITT_FUNCTION(event_end)};
  return find_in(functions, name);
}

}  // namespace itt
