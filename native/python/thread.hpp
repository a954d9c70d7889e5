// What this module keeps for each thread: its traced calls, its name, and the task that it runs.
#pragma once

#include <atomic>
#include <vector>

#include "async_track.hpp"

namespace tgpy {

class Thread {
 public:
  struct Call {
    const void* key;
    tg_span span;
    bool may_rename;
  };

  [[gnu::always_inline]] static Thread& current() {
    bool is_known = last_owner_.load(std::memory_order_relaxed) == __builtin_thread_pointer();
    return is_known && last_->generation_ == tg_rt_generation() ? *last_ : look_up();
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
  static Thread& look_up();
  void find_task(const PyThreadState* state);
  void read_names();

  // The thread that last asked. In a library this is cheaper than a thread_local.
  static inline std::atomic<void*> last_owner_ = nullptr;
  static inline Thread* last_ = nullptr;

  uint64_t generation_ = tg_rt_generation(), context_version_ = 0, state_id_ = 0;
  std::shared_ptr<AsyncTrack> task_;
  uint32_t until_naming_ = 1, naming_interval_ = 1;
  std::string name_, process_name_;
};

}  // namespace tgpy
