// The tasks that are open on a thread.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "names.hpp"

namespace itt {

struct Task {
  Id id;
  const Name* name;
  tg_span span;    // all zero if it is not recorded, or lies on a track
  uint64_t track;  // where its begin was written, if it has a time or a track of its own
};

struct Thread {
  std::vector<Task> tasks;
  std::map<int, int64_t> event_starts;
  uint64_t chosen_track = 0;  // by __itt_set_track
  uint64_t timed_track = 0, timed_track_generation = 0;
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
