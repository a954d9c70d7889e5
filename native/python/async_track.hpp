// Tracks for spans that stay open while their thread does other things.
#pragma once

#include <vector>

#include "arguments.hpp"

namespace tgpy {

// A stack of open spans, each known by a key of the caller's choosing.
class AsyncTrack {
 public:
  explicit AsyncTrack(std::string name) : name_(std::move(name)) {}

  // A call is held back until it has lasted `shortest`, or something is recorded inside it.
  // With a null site it only keeps its place.
  void begin_call(const void* key, tg_rt_site* site, int64_t shortest);
  void begin_span(const void* key, tg_rt_site* site, const Arguments& arguments);
  void instant(tg_rt_site* site, const Arguments& arguments);

  // These return whether they found the key.
  bool end(const void* key);
  // A call that yields a value ends. One that awaits, or has open spans inside, stays open.
  bool suspend(const void* key, bool is_await);
  bool resume(const void* key);

  size_t calls() const { return calls_; }
  bool is_idle() const { return open_.empty(); }
  // Whether its recording is the one that is open, in the process that made it.
  bool is_current() const { return generation_ == tg_rt_generation(); }

 private:
  struct Open {
    const void* key;
    tg_rt_site* site;
    int64_t start, shortest;
    bool is_call, is_written = false, is_suspended = false;
  };

  bool write(int kind, tg_rt_site* site, int64_t time, const Arguments* arguments = nullptr);
  void write_held_back();
  void pop();

  std::string name_;
  uint64_t id_ = 0, generation_ = tg_rt_generation();
  std::vector<Open> open_;
  size_t settled_ = 0;  // the spans below it are not held back
  size_t calls_ = 0, suspended_ = 0;
};

// The track of the asyncio task that this thread is running; null outside one.
std::shared_ptr<AsyncTrack> running_task_track();

// An idle track, for a span that outlasts the frame that opened it.
std::shared_ptr<AsyncTrack> spare_track();

}  // namespace tgpy
