// The tracer's way into the recording.
#pragma once

#include <gst/gst.h>
#include <traceglass.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <initializer_list>
#include <mutex>

#include "settings.hpp"

#if !TG_RT_ENABLED
#error "The recorder needs 64-bit Linux, on x86 or ARM"
#endif

namespace traceglass::tracer {

inline constexpr auto relaxed = std::memory_order_relaxed;

inline int64_t monotonic_now() { return tg_os_time(TG_RT_MONOTONIC_CLOCK); }

// Hooks are told the time since GStreamer started, which spares them a reading of the clock.
// GStreamer keeps that start to itself, so the hooks that are in no hurry narrow it down.
class HookClock {
 public:
  int64_t operator()(GstClockTime ts) const {
    return start_.load(relaxed) + static_cast<int64_t>(ts);
  }
  int64_t calibrate(GstClockTime ts) {
    int64_t start = monotonic_now() - static_cast<int64_t>(ts), known = start_.load(relaxed);
    if (!known || start < known) start_.store(start, relaxed);
    return (*this)(ts);
  }

 private:
  std::atomic<int64_t> start_{0};
};
inline HookClock hook_time;

inline bool is_recording() { return tg_rt_wants(TG_MAJOR); }

// Called when a pipeline first stirs, so that a program which runs none leaves no file.
inline void open_recording() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (const std::string& each : settings.complaints)
      g_printerr("traceglass: %s\n", each.c_str());
    if (tg_rt_wants(0) || g_getenv("TRACEGLASS_RECORD")) return;
    std::string path = settings.file;
    if (path.empty())
      path = program_invocation_short_name + ("-" + std::to_string(getpid())) + ".tgr";
    if (tg_start(path.c_str()) == 0) g_printerr("traceglass: recording to %s\n", path.c_str());
  });
}

// An item whose one field is an array of words. The recorder's general encoder costs several
// times as much as these few stores.
__attribute__((always_inline)) inline bool write_words(RecordKind kind, uint32_t subject,
                                                       int64_t time, const int64_t* data,
                                                       size_t count) {
  tg_rt_thread* thread = tg_rt_enter();
  if (!thread) return false;
  if (thread->provisional) tg_rt_confirm_provisional(thread);
  thread->latest = time = std::max({time, thread->latest, thread->last});
  const uint64_t words = count ? count + 3 : 2;
  bool has_room = tg_rt_reserve(thread, static_cast<uint32_t>(words));
  if (has_room) {
    uint64_t delta = tg_rt_step_to(thread, time);
    uint64_t* out = thread->words + thread->used;
    out[0] = kind | words << 8 | delta << 32;
    out[1] = subject;
    if (count) {
      out[2] = TG_RT_TYPE_I64 | 1 << 8 | uint64_t{count * 8} << 32;
      for (size_t i = 0; i < count; ++i) out[3 + i] = static_cast<uint64_t>(data[i]);
    }
    tg_rt_publish(thread, thread->used += words);
  }
  tg_rt_leave(thread);
  return has_room;
}

inline bool write(RecordKind kind, uint32_t subject, int64_t time) {
  return write_words(kind, subject, time, nullptr, 0);
}

template <class Struct>
bool write(RecordKind kind, uint32_t subject, int64_t time, const Struct& content) {
  int64_t words[sizeof content / 8];
  std::memcpy(words, &content, sizeof content);
  size_t count = std::size(words);
  while (count && words[count - 1] == kNone) --count;
  return write_words(kind, subject, time, words, count);
}

using Fields = std::initializer_list<tg_rt_arg>;

inline tg_rt_arg text(const char* key, const std::string& value) {
  return tg_rt_label(key, value.c_str());
}

inline void define(RecordKind kind, uint32_t id, Fields fields) {
  tg_rt_define_if_open(kind, id, fields.begin(), fields.size());
}

inline void write_notice(uint32_t element, const char* category, const char* name,
                         const char* detail = "") {
  tg_rt_arg fields[] = {tg_rt_text("category", category), tg_rt_text("name", name),
                        tg_rt_label("detail", detail)};
  if (is_recording()) tg_rt_emit(kNotice, nullptr, element, fields, std::size(fields));
}

}  // namespace traceglass::tracer
