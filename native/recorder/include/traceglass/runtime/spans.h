/* Spans on a thread's stack. tg_rt_begin and tg_rt_end are the fast path; whatever is unusual
 * (limits, arguments, a full buffer, an expired clock scale) goes through the general one. */

TG_RT_INLINE tg_span tg_rt_fill(tg_rt_open_span* open, uint64_t token, uint64_t site,
                                uint32_t flags, int64_t time) {
  tg_span span = {token};
  uint64_t site_and_flags = site | (uint64_t)flags << 32;
  open->token = token;
  __builtin_memcpy((char*)open + offsetof(tg_rt_open_span, site), &site_and_flags, 8);
  open->start = time;
  return span;
}

/* Zeroes the span's counts when they are first needed. */
TG_RT tg_rt_open_span* tg_rt_counts(tg_rt_open_span* open) {
  if (!(open->flags & TG_RT_SCOPE_HAS_COUNTS)) open->children = open->skipped = 0;
  open->flags |= TG_RT_SCOPE_HAS_COUNTS;
  return open;
}

/* The count goes out with the span's end. In case that never comes, so does a lower bound. */
TG_RT void tg_rt_count_skipped(tg_rt_thread* thread) {
  uint64_t count = ++tg_rt_counts(thread->top)->skipped;
  if (count < 1024 ? count & (count - 1) : count % 1024) return;
  if (thread->top->flags & (TG_RT_SCOPE_HIDDEN | TG_RT_SCOPE_PROVISIONAL)) return;
  tg_rt_item item = tg_rt_make_item(TG_RT_SKIPPED, 0, count, NULL, 0);
  tg_rt_write(thread, &item, 0);
}

TG_RT_INLINE int tg_rt_is_muted(const tg_rt_thread* thread, uint32_t status) {
  return thread->muted && (status & TG_STATUS_FORCED) != TG_STATUS_FORCED;
}

/* A span that a limit drops is not pushed, so the same limit drops all that is inside it. */
TG_RT_INLINE int tg_rt_exceeds_limit(const tg_rt_thread* thread) {
  uint64_t depth = (uint64_t)(thread->top - thread->stack);
  const tg_rt_settings* limits = &thread->settings;
  return (limits->max_depth && depth >= limits->max_depth) ||
         (limits->max_children && depth > 0 &&
          tg_rt_counts(thread->top)->children >= limits->max_children);
}

/* Lists the provisional spans from the `first` on behind the published records. */
TG_RT void tg_rt_show_provisional(tg_rt_thread* thread, uint32_t first) {
  uint32_t words = thread->provisional * TG_RT_STILL_OPEN_WORDS;
  if (thread->used + words >= thread->capacity) {
    if (!tg_rt_make_room(thread, words)) return;
    first = 0;
  }
  for (uint32_t i = first; i < thread->provisional; ++i) {
    const tg_rt_open_span* open = thread->top + 1 - thread->provisional + i;
    uint64_t* out = thread->words + thread->used + i * TG_RT_STILL_OPEN_WORDS;
    out[0] = TG_RT_STILL_OPEN | TG_RT_STILL_OPEN_WORDS << 8;
    out[1] = open->site | (uint64_t)TG_RT_HAS_TIME << 32;
    out[2] = (uint64_t)open->start;
  }
  tg_rt_publish(thread, thread->used | (uint64_t)words << 32);
}

/* Room is made before the clock is read, so that a write to the file is not part of the span. */
TG_RT tg_span tg_rt_open(tg_rt_thread* thread, uint32_t site, uint32_t flags, const tg_rt_arg* args,
                         size_t count) {
  uint64_t token = ++thread->other_tokens;
  if (thread->settings.max_children) ++tg_rt_counts(thread->top)->children;
  if (flags & TG_RT_SCOPE_PROVISIONAL) {
    tg_span span = tg_rt_fill(++thread->top, token, site, flags, tg_rt_time(thread));
    tg_rt_show_provisional(thread, thread->provisional++);
    return span;
  }
  if (thread->provisional) tg_rt_confirm_provisional(thread);
  if (count) {
    tg_rt_item item = tg_rt_make_item(TG_RT_BEGIN, site, 0, args, count);
    if (thread->buffer) tg_rt_reserve(thread, 64);
    tg_rt_write(thread, &item, tg_rt_time(thread));
  } else if (!(flags & TG_RT_SCOPE_HIDDEN) && tg_rt_reserve(thread, 1)) {
    token = tg_rt_put_begin_at(thread, site, tg_rt_time(thread));
  } else {
    tg_rt_time(thread);
  }
  return tg_rt_fill(++thread->top, token, site, flags, thread->latest);
}

TG_RT __attribute__((noinline)) tg_span tg_rt_begin_generally(tg_rt_site* site, uint32_t flags,
                                                              const tg_rt_arg* args, size_t count) {
  tg_span span = {0};
  tg_rt_thread* thread = tg_rt_enter();
  if (!thread) return span;
  tg_rt_entry* entry = tg_rt_use_site(thread, site);
  uint32_t status = entry ? TG_RT_LOAD(entry->status) : 0;
  if (status == TG_STATUS_OFF) {
    /* neither recorded nor counted */
  } else if (tg_rt_is_muted(thread, status) || tg_rt_exceeds_limit(thread) ||
             thread->top + 1 == thread->stack_end) {
    if (status & TG_STATUS_ON) tg_rt_count_skipped(thread);
  } else {
    if (!(status & TG_STATUS_ON)) flags = TG_RT_SCOPE_HIDDEN, count = 0;
    if (status & TG_STATUS_SKIP_NESTED) flags |= TG_RT_SCOPE_MUTES, ++thread->muted;
    span = tg_rt_open(thread, entry->id, flags, args, count);
    if (thread->settings.itt && (status & TG_STATUS_ON))
      tg_rt_itt_begin(thread, entry, args, count);
    if (thread->settings.off_cpu & TG_RT_OFF_CPU_SPAN) {
      thread->top->flags |= TG_RT_SCOPE_HAS_CPU;
      thread->top->cpu = tg_os_time(TG_RT_THREAD_CPU_CLOCK);
    }
  }
  tg_rt_leave(thread);
  return span;
}

TG_RT void tg_rt_write_end(tg_rt_thread* thread, const tg_rt_open_span* open, int64_t time,
                           int64_t cpu_time) {
  tg_rt_arg args[3];
  size_t count = 0;
  if ((open->flags & TG_RT_SCOPE_HAS_COUNTS) && open->skipped)
    args[count++] = tg_rt_uint("skipped", open->skipped);
  if (open->flags & TG_RT_SCOPE_HAS_CPU) {
    int64_t duration = time - open->start, cpu = cpu_time - open->cpu;
    if (cpu > duration) cpu = duration;
    args[count++] = tg_rt_int("cpu_ns", cpu);
    args[count++] = tg_rt_int("off_cpu_ns", duration - cpu);
  }
  if (count) {
    tg_rt_item item = tg_rt_make_item(TG_RT_END, 0, 0, args, count);
    tg_rt_write(thread, &item, time);
    return;
  }
  if (thread->provisional) tg_rt_confirm_provisional(thread);
  if (!tg_rt_reserve(thread, 1)) return;
  uint64_t delta = tg_rt_step_to(thread, time);
  tg_rt_put_end(thread, thread->words, thread->used, open->token, delta);
  tg_rt_fetch_cursor(thread);
}

TG_RT void tg_rt_pop(tg_rt_thread* thread, int64_t shortest) {
  tg_rt_open_span* open = thread->top;
  if (open->flags & TG_RT_SCOPE_FORWARDED) tg_rt_itt_end(thread->shared, open);
  int64_t cpu_time = open->flags & TG_RT_SCOPE_HAS_CPU ? tg_os_time(TG_RT_THREAD_CPU_CLOCK) : 0;
  int64_t time = tg_rt_time(thread), duration = time - open->start;
  int is_short = (open->flags & TG_RT_SCOPE_PROVISIONAL) && duration < shortest;
  if (open->flags & TG_RT_SCOPE_MUTES) --thread->muted;
  if (is_short || (open->flags & TG_RT_SCOPE_HIDDEN)) {
    tg_rt_open_span* parent = tg_rt_counts(--thread->top);
    parent->skipped += tg_rt_counts(open)->skipped + (uint64_t)is_short;
    if (parent->children) --parent->children;
    if (is_short) tg_rt_show_provisional(thread, --thread->provisional);
    return;
  }
  tg_rt_write_end(thread, open, time, cpu_time);
  --thread->top;
  if (thread->settings.slow_ns && (uint64_t)duration >= thread->settings.slow_ns)
    tg_rt_after_slow_span(thread, open->site, time);
}

TG_RT tg_rt_open_span* tg_rt_find_open(tg_rt_thread* thread, tg_span span) {
  for (tg_rt_open_span* open = thread->top; open > thread->stack; --open)
    if (open->token == span.token) return open;
  return NULL;
}

/* A span from before the recording or the fork is no mistake, and neither is a second end. */
TG_RT_COLD void tg_rt_check_stray_end(tg_rt_thread* thread, tg_span span) {
  uint32_t mask = (1u << (63 - TG_RT_TOKEN_BITS)) - 1;
  uint32_t stream = (uint32_t)(span.token >> TG_RT_TOKEN_BITS) & mask;
  if (stream != (thread->stream & mask) &&
      stream > (TG_RT_LOAD(thread->shared->first_stream) & mask))
    tg_rt_write_note(thread, "ended_on_another_thread", "warning", 1,
                     "A span was ended on another thread than the one that began it. That end was "
                     "ignored");
}

TG_RT_API __attribute__((noinline)) void tg_rt_end_unless_short(tg_span span, int64_t shortest) {
  tg_rt_thread* thread = span.token ? tg_rt_enter() : NULL;
  if (!thread) return;
  tg_rt_open_span* open = tg_rt_find_open(thread, span);
  if (!open) {
    tg_rt_check_stray_end(thread, span);
  } else {
    if (open != thread->top)
      tg_rt_write_note(thread, "ended_with_parent", "warning", (uint64_t)(thread->top - open),
                       "Spans were still open when the span around them ended, and were ended "
                       "with it");
    while (thread->top >= open) tg_rt_pop(thread, shortest);
  }
  tg_rt_leave(thread);
}

#define TG_RT_USUALLY(condition) __builtin_expect(!!(condition), 1)

/* Gives the time and the step since the last record, and takes the step, if one word can say it. */
TG_RT_INLINE int tg_rt_take_step(tg_rt_thread* thread, int64_t* time, uint64_t* delta) {
  if (!TG_RT_USUALLY(tg_rt_read_clock(&thread->clock, thread->ready, time))) return 0;
  *delta = (uint64_t)(*time - thread->last);
  if (!TG_RT_USUALLY(*delta <= INT32_MAX)) return 0;
  thread->last = *time;
  return 1;
}

/* Apart from tg_rt_begin, which then needs no stack frame. */
TG_RT __attribute__((noinline)) tg_span tg_rt_begin_plainly(tg_rt_site* site) {
  const tg_rt_entry* entry = TG_RT_LOAD(site->entry);
  tg_span none = {0};
  if (entry && TG_RT_LOAD(entry->status) == TG_STATUS_OFF && TG_RT_LOAD(entry->is_defined))
    return none;
  return tg_rt_begin_generally(site, 0, NULL, 0);
}

/* Returns the top of the stack, and keeps signal handlers out until that is stored again. */
TG_RT_INLINE tg_rt_open_span* tg_rt_take_top(tg_rt_thread* thread, tg_rt_open_span* stack_end) {
  tg_rt_open_span* top = thread->top;
  __atomic_store_n(&thread->top, stack_end, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return top;
}

TG_RT_API TG_RT_HOT tg_span tg_rt_begin(tg_rt_site* site) {
  tg_rt_thread* thread = tg_rt_self;
  const tg_rt_entry* entry = TG_RT_LOAD(site->entry);
  if (TG_RT_USUALLY(thread) && TG_RT_USUALLY(entry)) {
    tg_rt_open_span *stack_end = thread->stack_end, *open = tg_rt_take_top(thread, stack_end) + 1;
    uint64_t *words = thread->words, used = words[-1], id = TG_RT_LOAD(entry->plain_id), delta;
    int64_t time;
    if (TG_RT_USUALLY(id) && TG_RT_USUALLY(used < TG_RT_LOAD(thread->limit)) &&
        TG_RT_USUALLY(open < stack_end) && tg_rt_take_step(thread, &time, &delta)) {
      tg_span span = tg_rt_fill(open, tg_rt_put_begin(thread, words, used, id, delta), id, 0, time);
      TG_RT_STORE(thread->top, open);
      return span;
    }
    TG_RT_STORE(thread->top, open - 1);
  }
  return tg_rt_begin_plainly(site);
}

TG_RT_API TG_RT_HOT void tg_rt_end(tg_span span) {
  tg_rt_thread* thread = tg_rt_self;
  if (TG_RT_USUALLY(thread)) {
    tg_rt_open_span* open = tg_rt_take_top(thread, thread->stack_end);
    uint64_t *words = thread->words, used = words[-1], delta;
    int64_t time;
    if (TG_RT_USUALLY(used < TG_RT_LOAD(thread->limit)) &&
        TG_RT_USUALLY(open->token == span.token) && TG_RT_USUALLY(!open->flags) &&
        tg_rt_take_step(thread, &time, &delta)) {
      tg_rt_put_end(thread, words, used, span.token, delta);
      TG_RT_STORE(thread->top, open - 1);
      return;
    }
    TG_RT_STORE(thread->top, open);
  }
  tg_rt_end_unless_short(span, 0);
}

TG_RT_API tg_span tg_rt_begin_with(tg_rt_site* site, const tg_rt_arg* args, size_t count) {
  return tg_rt_begin_generally(site, 0, args, count);
}

TG_RT_API tg_span tg_rt_begin_provisional(tg_rt_site* site) {
  return tg_rt_begin_generally(site, TG_RT_SCOPE_PROVISIONAL, NULL, 0);
}

/* How many recorded spans lie inside `open`: the way a record points at an open span. */
TG_RT uint32_t tg_rt_levels_up(const tg_rt_thread* thread, const tg_rt_open_span* open) {
  uint32_t levels = 0;
  while (++open <= thread->top) levels += !(open->flags & TG_RT_SCOPE_HIDDEN);
  return levels;
}

TG_RT_API void tg_rt_annotate(tg_span span, const tg_rt_arg* args, size_t count) {
  tg_rt_thread* thread = tg_rt_enter();
  if (!thread) return;
  const tg_rt_open_span* open = tg_rt_find_open(thread, span);
  if (open && !(open->flags & TG_RT_SCOPE_HIDDEN)) {
    tg_rt_item item =
        tg_rt_make_item(TG_RT_ANNOTATE, 0, tg_rt_levels_up(thread, open), args, count);
    tg_rt_write(thread, &item, 0);
    if (open == thread->top && (open->flags & TG_RT_SCOPE_FORWARDED))
      tg_rt_itt_annotate(thread->shared, tg_rt_itt_domain_of_span(thread->shared, open), args,
                         count);
  }
  tg_rt_leave(thread);
}

TG_RT_API tg_span tg_current_span(void) {
  tg_span span = {0};
  tg_rt_thread* thread = tg_rt_wants(0) ? tg_rt_enter() : NULL;
  if (!thread) return span;
  tg_rt_open_span* open = thread->top;
  while (open->flags & TG_RT_SCOPE_HIDDEN) --open;
  span.token = open->token;
  if (span.token && !(open->flags & TG_RT_SCOPE_ANCHORED)) {
    tg_rt_item item = tg_rt_make_item(TG_RT_ANCHOR, 0, span.token, NULL, 0);
    tg_rt_write(thread, &item, tg_rt_time(thread));
    open->flags |= TG_RT_SCOPE_ANCHORED;
  }
  tg_rt_leave(thread);
  return span;
}
