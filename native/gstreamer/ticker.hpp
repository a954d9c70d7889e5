// Rates and CPU loads, once a period. It has a thread of its own, so it needs no main loop, and it
// goes on while the pipeline is stuck.
#pragma once

#include <pthread.h>
#include <signal.h>

#include <cstdio>
#include <new>

#include "graph.hpp"

namespace traceglass::tracer {

class Ticker {
 public:
  void start() {
    if (G_LIKELY(is_started_.load(relaxed)) || is_started_.exchange(true)) return;
    {
      std::lock_guard lock(mutex_);
      first_time_ = last_time_ = monotonic_now();
      first_cpu_time_ = last_cpu_time_ = tg_os_time(CLOCK_PROCESS_CPUTIME_ID);
      report_cores(0);
    }
    // The program's signals are for the program's threads.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, nullptr, run, this) == 0) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  // `is_last` reports what is left of a period, because a pipeline is stopping.
  void tick(bool is_last) {
    std::lock_guard lock(mutex_);
    if (!first_time_ || !is_recording()) return;
    const int64_t now = monotonic_now(), elapsed = now - last_time_;
    const bool has_loads = elapsed >= kShortestLoad || last_time_ == first_time_;
    graph.for_each(
        [&](Element& element) {
          if (has_loads && settings.wants(kCpuusage)) report_load(element, elapsed, now);
        },
        [&](Pad& pad) {
          if (settings.wants(kFramerate | kBitrate)) report_rate(pad, is_last, now);
        });
    if (!has_loads) return;
    if (settings.wants(kCpuusage)) report_cores(now);
    int64_t cpu_time = tg_os_time(CLOCK_PROCESS_CPUTIME_ID);
    write(kProcessLoad, 0, now,
          Load{elapsed, cpu_time - last_cpu_time_, now - first_time_, cpu_time - first_cpu_time_});
    last_time_ = now;
    last_cpu_time_ = cpu_time;
  }

 private:
  static constexpr int64_t kShortestLoad = 5'000'000;

  static void* run(void* ticker) {
    pthread_setname_np(pthread_self(), "traceglass");
    for (;;) {
      g_usleep(static_cast<gulong>(settings.period / 1000));
      static_cast<Ticker*>(ticker)->tick(false);
    }
  }

  static void report_load(Element& element, int64_t elapsed, int64_t now) {
    int64_t total = element.cpu_time.load(relaxed);
    int64_t used = total - std::exchange(element.reported_cpu_time, total);
    if (total) write(kElementLoad, element.id, now, Load{elapsed, used});
  }

  // The first rate counts from the first buffer, and the last up to the end of the stream. A scrap
  // of a period says little by itself, so it is joined to its neighbour.
  static void report_rate(Pad& pad, bool is_last, int64_t now) {
    if (!pad.first_time) return;
    if (!pad.reported.time) pad.reported = {pad.first_time, 1, pad.first_bytes};
    const int64_t ended_at = pad.ended_at;
    const Count count{ended_at ? ended_at : now, pad.buffers, pad.bytes};
    if (count.time <= pad.reported.time) return;
    Count since = pad.reported;
    if (count.time - since.time < settings.period / 2) {
      if (!is_last && !ended_at) return;
      if (pad.reported_before.time) since = pad.reported_before;
    }
    write(kRate, pad.id, now,
          Rate{count.time - since.time, count.buffers - since.buffers, count.bytes - since.bytes});
    pad.reported_before = std::exchange(pad.reported, count);
  }

  // With no time it only takes the first readings, so that no load is the mean since boot.
  void report_cores(int64_t now) {
    FILE* file = std::fopen("/proc/stat", "re");
    if (!file) return;
    char line[512];
    while (std::fgets(line, sizeof line, file) && g_str_has_prefix(line, "cpu")) {
      if (!g_ascii_isdigit(line[3])) continue;
      char* rest = line + 3;
      auto core = static_cast<uint32_t>(g_ascii_strtoull(rest, &rest, 10));
      Load total{0, 0};
      for (int column = 0; column < 8; ++column) {  // the fourth and fifth are idle and iowait
        int64_t ticks = g_ascii_strtoll(rest, &rest, 10);
        total.elapsed += ticks;
        if (column != 3 && column != 4) total.busy += ticks;
      }
      Load before = std::exchange(cores_[core], total);
      if (now && before.elapsed && total.elapsed > before.elapsed) {
        write(kCoreLoad, core, now, Load{total.elapsed - before.elapsed, total.busy - before.busy});
      }
    }
    std::fclose(file);
  }

  std::atomic<bool> is_started_{false};
  std::mutex mutex_;
  int64_t first_time_ = 0, last_time_ = 0, first_cpu_time_ = 0, last_cpu_time_ = 0;
  std::map<uint32_t, Load> cores_;
};

inline Ticker& ticker = *new Ticker;

// A forked child lacks the thread, which may have held the lock just then.
inline const int ticker_restarts = pthread_atfork(nullptr, nullptr, [] { new (&ticker) Ticker; });

}  // namespace traceglass::tracer
