/* Timestamps. Each thread scales the cycle counter to CLOCK_MONOTONIC and reads that clock again
 * every few milliseconds, so the file holds plain nanoseconds and start-up needs no calibration. */

enum { TG_RT_LONGEST_HORIZON_NS = 10000000, TG_RT_SHORTEST_BASELINE_NS = 20000 };

/* The scale is trusted for a sixteenth of the time over which it was measured, which keeps the
 * error near that of a single reading. A clock that strays, as after a suspend, starts afresh. */
TG_RT __attribute__((noinline)) int64_t tg_rt_calibrate(tg_rt_clock* clock) {
  uint64_t before = tg_os_ticks();
  int64_t time = tg_os_time(TG_RT_MONOTONIC_CLOCK);
  uint64_t after = tg_os_ticks(), ticks = before + (after - before) / 2;
  double elapsed = (double)(time - clock->time), scale = (double)clock->scale / 4294967296.0;
  clock->horizon = 0;
  if ((double)(after - before) * scale > 500) return time; /* interrupted: no use as a reading */

  double error = (double)(int64_t)(ticks - clock->ticks) * scale - elapsed;
  double tolerance = elapsed / 500 + 1000;
  if (clock->anchor_time == 0 || (clock->scale && (error > tolerance || error < -tolerance))) {
    clock->anchor_ticks = ticks;
    clock->anchor_time = time;
    clock->scale = 0;
  }
  clock->ticks = ticks;
  clock->time = time;
  int64_t baseline = time - clock->anchor_time,
          baseline_ticks = (int64_t)(ticks - clock->anchor_ticks);
  if (baseline < TG_RT_SHORTEST_BASELINE_NS || baseline_ticks <= 0) return time;
  int64_t trusted =
      baseline / 16 < TG_RT_LONGEST_HORIZON_NS ? baseline / 16 : (int64_t)TG_RT_LONGEST_HORIZON_NS;
  scale = (double)baseline / (double)baseline_ticks;
  clock->scale = (uint64_t)(scale * 4294967296.0);
  clock->horizon = (uint64_t)((double)trusted / scale);
  return time;
}

/* Returns whether the reading was within the horizon. */
TG_RT_INLINE int tg_rt_read_clock(const tg_rt_clock* clock, uint64_t horizon, int64_t* time) {
  uint64_t elapsed = tg_os_ticks() - clock->ticks;
  *time = clock->time + (int64_t)(elapsed * clock->scale >> 32);
  return elapsed < horizon;
}

/* Never runs backwards on a thread. */
TG_RT __attribute__((noinline)) int64_t tg_rt_time(tg_rt_thread* thread) {
  int64_t time;
  if (thread->settings.system_clock) {
    time = tg_os_time(TG_RT_MONOTONIC_CLOCK);
  } else if (!tg_rt_read_clock(&thread->clock, thread->clock.horizon, &time)) {
    time = tg_rt_calibrate(&thread->clock);
  }
  if (time < thread->latest) time = thread->latest;
  if (time < thread->last) time = thread->last;
  return thread->latest = time;
}
