// What this module keeps for each thread: its traced calls, its name, and the task that it runs.
#pragma once

#include <vector>

#include "async_track.hpp"

namespace tgpy {

class Thread {
 public:
  struct Call {
    const void* key;
    tg_span span;
  };

  static Thread& current() {
    Thread* thread = self_;
    return thread && thread->generation_ == tg_rt_generation() ? *thread : start_afresh();
  }

  // A task runs in a context of its own, so the answer holds until the context changes.
  const std::shared_ptr<AsyncTrack>& task(const PyThreadState* state) {
    if (state->context_ver != context_version_ || state->id != state_id_) find_task(state);
    return task_;
  }
  void doubt_task() { state_id_ = 0; }

  // Call it before each record. Nothing reports a new name, so it looks, ever more rarely.
  void keep_names() {
    if (--until_naming_ == 0) read_names();
  }
  void doubt_names() { until_naming_ = naming_interval_ = 1; }

  std::vector<Call> calls;

 private:
  static Thread& start_afresh();
  void find_task(const PyThreadState* state);
  void read_names();

  static inline thread_local Thread* self_ = nullptr;

  uint64_t generation_ = tg_rt_generation(), context_version_ = 0, state_id_ = 0;
  std::shared_ptr<AsyncTrack> task_;
  uint32_t until_naming_ = 1, naming_interval_ = 1;
  std::string name_, process_name_;
};

}  // namespace tgpy
