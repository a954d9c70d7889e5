// The tasks that are open on a thread.
#pragma once

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "names.hpp"

namespace itt {

// A forked child, like a new recording, knows none of the earlier tracks, so it makes them again.
class Track {
 public:
  explicit Track(std::string name) : name_(std::move(name)) {}

  uint64_t number() {
    if (const uint64_t now = tg_rt_generation(); generation_ != now) {
      number_ = tg_rt_make_track(name_.c_str(), "async");
      generation_ = now;
    }
    return number_;
  }

 private:
  const std::string name_;
  std::atomic<uint64_t> number_ = 0, generation_ = 0;
};

struct Task {
  Id id;
  const Name* name;
  tg_span span;             // all zero if it is not recorded, or lies on a track
  uint64_t track;           // where its begin was written, if it has a time or a track of its own
  uint64_t generation = 0;  // of the recording that has that track
};

struct Thread {
  std::vector<Task> tasks;
  std::map<int, int64_t> event_starts;
  Track* chosen_track = nullptr;  // by __itt_set_track
  Track timed_track{"ITT tasks with their own times"};
  std::string dropped_times;  // OpenCV's, as JSON, for the span with this token:
  uint64_t dropped_times_of = 0;
  bool is_ignored = false;

  static Thread& current();

  // The null id stands for the innermost.
  const Task* find(const Id& id) const {
    for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) {
      if (!id || task->id == id) return &*task;
    }
    return nullptr;
  }
  bool records() const { return !is_ignored && tg_rt_wants(TG_INFO); }
};

// Notes that `id` belongs to something that no span can name as its parent.
void note_not_a_task(const Id& id);

}  // namespace itt
