/* Off-CPU time per thread. The kernel lists the thread's context switches in a ring, which the
 * thread empties whenever it records. Where that is forbidden, it samples its CPU clock. */

enum { TG_RT_CPU_SAMPLE_NS = 1000000 };

TG_RT_COLD void tg_rt_stop_watching_cpu(tg_rt_thread* thread) {
  if (thread->switches) tg_os_unwatch_switches(thread->switches);
  thread->switches = NULL;
  thread->off_cpu_since = thread->cpu_sample_time = 0;
}

TG_RT_COLD void tg_rt_write_switches(tg_rt_thread* thread) {
  while (tg_os_has_switch(thread->switches)) {
    tg_os_switch change = tg_os_next_switch(thread->switches);
    if (change.is_loss) {
      tg_rt_write_note(thread, "context_switches_lost", "warning", 1,
                       "A thread was switched too often between two records; some of its off-CPU "
                       "time is missing");
    } else if (!change.is_out && thread->off_cpu_since) {
      tg_rt_item item =
          tg_rt_timed_item(TG_RT_OFF_CPU, thread->was_preempted, thread->off_cpu_since,
                           (uint64_t)(change.time - thread->off_cpu_since));
      tg_rt_write(thread, &item, 0);
    }
    thread->off_cpu_since = change.is_out && !change.is_loss ? change.time : 0;
    thread->was_preempted = (uint32_t)change.is_preempted;
  }
}

/* The samples say how long the thread was away, but not when: the gap is put at the end. */
TG_RT_COLD void tg_rt_sample_cpu(tg_rt_thread* thread, int64_t time) {
  int64_t cpu = tg_os_time(TG_RT_THREAD_CPU_CLOCK);
  int64_t away = (time - thread->cpu_sample_time) - (cpu - thread->cpu_sample);
  if (thread->cpu_sample_time == 0) {
    thread->switches = tg_os_watch_switches();
    if (!thread->switches)
      tg_rt_write_note(thread, "off_cpu_sampled", "info", 1,
                       "The kernel does not report context switches to this user (see "
                       "kernel.perf_event_paranoid), so off-CPU time was sampled: its totals are "
                       "right and its positions are estimates");
  } else if (away > TG_RT_CPU_SAMPLE_NS / 100) {
    tg_rt_item item = tg_rt_timed_item(TG_RT_OFF_CPU, 2, time - away, (uint64_t)away);
    tg_rt_write(thread, &item, 0);
  }
  thread->cpu_sample_time = time;
  thread->cpu_sample = cpu;
}

TG_RT void tg_rt_watch_cpu(tg_rt_thread* thread) {
  if (thread->switches) {
    if (tg_os_has_switch(thread->switches)) tg_rt_write_switches(thread);
  } else if (tg_rt_time(thread) - thread->cpu_sample_time >= TG_RT_CPU_SAMPLE_NS) {
    tg_rt_sample_cpu(thread, thread->latest);
  }
}
