// The functions that switch recording, save it, name threads and give times.
#ifndef TRACEGLASS_EASY_CONTROL_H
#define TRACEGLASS_EASY_CONTROL_H

#include <cstdio>
#include <vector>

#include "blocks.h"

namespace profiler {
inline namespace TG_EASY_NAMESPACE {
namespace detail {

// Counts the blocks, events and values in a cursor's bytes, which arrive in whole words.
class RecordCounter {
 public:
  static uint32_t count() {
    RecordCounter counter;
    if (tg_rt_cursor* cursor = tg_rt_cursor_open()) {
      tg_rt_cursor_read(cursor, &feed, &counter, 0);
      tg_rt_cursor_close(cursor);
    }
    return counter.records_ < UINT32_MAX ? static_cast<uint32_t>(counter.records_) : UINT32_MAX;
  }

 private:
  static int feed(void* counter, const void* bytes, size_t size) {
    const uint64_t* words = static_cast<const uint64_t*>(bytes);
    for (size_t i = 0; i < size / 8; ++i) static_cast<RecordCounter*>(counter)->take(words[i]);
    return 0;
  }

  void take(uint64_t word) {
    if (header_left_ && header_left_--) return;
    const uint64_t head_words = sizeof block_ / 8, at = position_++, kind = word & 0xff;
    if (at < head_words) {
      memcpy(reinterpret_cast<char*>(&block_) + at * 8, &word, 8);
      next_record_ = 0;
    } else if (at == head_words + block_.capacity) {  // the trailer
      if (block_.offset + block_.capacity > counted()) counted() = block_.offset + block_.capacity;
      position_ = 0;
    } else if (at == head_words + next_record_) {
      bool is_wanted = kind == TG_RT_WORD_BEGIN || kind == TG_RT_WORD_LEAF || kind == TG_RT_BEGIN ||
                       (kind >= TG_RT_SPAN && kind <= TG_RT_VALUE);
      records_ += is_wanted && block_.offset + next_record_ >= counted();
      next_record_ += kind < TG_RT_FIRST_ITEM ? 1 : word >> 8 & 0xffffff;
    }
  }

  // How far the block's stream has been counted. Its pieces may repeat.
  uint64_t& counted() {
    uint64_t stream = static_cast<uint64_t>(block_.writer) << 32 | block_.stream;
    if (current_ >= streams_.size() || streams_[current_].first != stream) {
      for (current_ = 0; current_ < streams_.size() && streams_[current_].first != stream;)
        ++current_;
      if (current_ == streams_.size()) streams_.emplace_back(stream, 0);
    }
    return streams_[current_].second;
  }

  tg_rt_block block_ = {};
  uint64_t header_left_ = sizeof(tg_rt_file_header) / 8, position_ = 0, next_record_ = 0,
           records_ = 0;
  std::vector<std::pair<uint64_t, uint64_t>> streams_;
  size_t current_ = 0;
};

inline timestamp_t in_unit(Duration unit, uint64_t time) {
  return unit == TICKS ? time : time / 1000;
}

inline bool has_own_file() {
  char path[2];
  return tg_rt_path(path, sizeof path) && *path;
}

}  // namespace detail

inline timestamp_t now() { return static_cast<timestamp_t>(tg_now()); }
inline timestamp_t toNanoseconds(timestamp_t ticks) { return ticks; }
inline timestamp_t toMicroseconds(timestamp_t ticks) { return ticks / 1000; }

inline bool isEnabled() { return tg_is_recording() != 0; }

inline void setEnabled(bool is_enabled) {
  if (!is_enabled && !tg_rt_wants(0)) return;
  if (int error = is_enabled ? tg_rt_claim_recording() : 0)
    std::fprintf(stderr, "traceglass: cannot record: %s; the program runs on\n", strerror(error));
  tg_set_enabled(is_enabled);
}

// A recording that has a file of its own, as with TRACEGLASS_RECORD, carries on after a dump.
inline uint32_t dumpBlocksToFile(const char* path) {
  bool carries_on = detail::has_own_file();
  if (!carries_on) {
    tg_rt_claim_recording();  // so that a dump of nothing is a file that says why it is empty
    tg_set_enabled(0);
  }
  uint32_t records = detail::RecordCounter::count();
  int error = tg_snapshot(path);
  if (!carries_on && !error) tg_rt_release_recording();
  const int is_that_file = 16;  // EBUSY
  if (!error || error == is_that_file) return records;
  std::fprintf(stderr, "traceglass: cannot save %s: %s; the records are kept for another dump\n",
               path ? path : "a snapshot", strerror(error));
  return 0;
}

inline void startListen(uint16_t port = DEFAULT_PORT) {
  tg_listen((":" + std::to_string(port)).c_str());
}
inline void stopListen() { tg_stop_listening(); }
inline bool isListening() { return tg_listening_port() != 0; }

// The first name that a thread gets is the one that it keeps, and that is returned.
inline const char* registerThread(const char* name) {
  detail::Thread& self = detail::thread();
  if (*self.name || !name) return self.name;
  std::snprintf(self.name, sizeof self.name, "%.127s", name);
  tg_name_thread(self.name);
  self.is_main = strcmp(name, "Main") == 0 &&
                 !__atomic_exchange_n(&detail::process().has_main, true, __ATOMIC_RELAXED);
  return self.name;
}

// Marks the end of a thread that was registered with it.
class ThreadGuard {
 public:
  ~ThreadGuard() {
    if (is_armed && tg_rt_wants(TG_INFO))
      storeEvent(registerDescription(FORCE_ON, "", "ThreadFinished", nullptr, 0, BlockType::Event,
                                     colors::Default));
  }
  bool is_armed = false;  // private to traceglass
};

inline const char* registerThreadScoped(const char* name, ThreadGuard& guard) {
  guard.is_armed |= !*detail::thread().name;
  return registerThread(name);
}

inline bool isMainThread() { return detail::thread().is_main; }

#define TG_EASY_FRAME_TIMES(prefix, times)                                      \
  inline timestamp_t prefix##_frameTime(Duration unit = MICROSECONDS) {         \
    return detail::in_unit(unit, times.last());                                 \
  }                                                                             \
  inline timestamp_t prefix##_frameTimeLocalMax(Duration unit = MICROSECONDS) { \
    return detail::in_unit(unit, times.longest());                              \
  }                                                                             \
  inline timestamp_t prefix##_frameTimeLocalAvg(Duration unit = MICROSECONDS) { \
    return detail::in_unit(unit, times.mean());                                 \
  }
TG_EASY_FRAME_TIMES(this_thread, detail::thread().frames)
TG_EASY_FRAME_TIMES(main_thread, detail::process().main_frames)
#undef TG_EASY_FRAME_TIMES

inline void setEventTracingEnabled(bool is_enabled) {
  // Switching off what was never switched on here leaves TRACEGLASS_OFF_CPU in force.
  if (__atomic_exchange_n(&detail::process().traces_switches, is_enabled, __ATOMIC_RELAXED) !=
      is_enabled)
    tg_configure("off_cpu", is_enabled ? "thread" : nullptr);
}
inline bool isEventTracingEnabled() {
  return __atomic_load_n(&detail::process().traces_switches, __ATOMIC_RELAXED);
}

// Context switches need no tracing thread and no log here, so these two are only remembered.
inline void setLowPriorityEventTracing(bool is_low) {
  __atomic_store_n(&detail::process().has_raised_priority, !is_low, __ATOMIC_RELAXED);
}
inline bool isLowPriorityEventTracing() {
  return !__atomic_load_n(&detail::process().has_raised_priority, __ATOMIC_RELAXED);
}
inline void setContextSwitchLogFilename(const char* path) {
  delete[] detail::process().switch_log;
  detail::process().switch_log = strcpy(new char[strlen(path) + 1], path);
}
inline const char* getContextSwitchLogFilename() {
  return detail::process().switch_log ? detail::process().switch_log : "";
}

// The release of easy_profiler whose interface this is.
constexpr uint32_t version() { return 2u << 24 | 1u << 16; }
constexpr const char* versionName() { return "v2.1.0_traceglass"; }

}  // namespace TG_EASY_NAMESPACE
}  // namespace profiler

#endif
