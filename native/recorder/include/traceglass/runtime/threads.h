/* Per-thread state, and the way into and out of the runtime's slow path.
 *
 * Nothing runs when a thread exits: the code might have been unloaded by then. Instead each new
 * thread looks for a few dead ones and takes over their memory. */

enum { TG_RT_PROBES = 4 };

/* Leaves the thread's recording. `is_current` says that it is still open. Needs the lock. */
TG_RT_COLD void tg_rt_release_stream(tg_rt_thread* thread, int is_current) {
  tg_rt_shared* shared = thread->shared;
  tg_rt_buffer* buffer = thread->buffer;
  int is_reusable = buffer && is_current && (shared->ring_bytes || tg_rt_seal(thread) == 0);
  tg_rt_forget_buffer(thread);
  if (is_reusable) {
    tg_rt_add_spare(shared, buffer);
  } else if (buffer) {
    tg_rt_unmap_buffer(shared, buffer);
  }
  tg_rt_stop_watching_cpu(thread);
  thread->top = thread->stack;
  thread->offset = thread->lost = thread->unplaced = 0;
  thread->last = 0;
  thread->stream = thread->muted = thread->provisional = 0;
}

TG_RT_COLD void tg_rt_retire_thread(tg_rt_thread** link) {
  tg_rt_thread* thread = *link;
  tg_rt_shared* shared = thread->shared;
  (void)TG_RT_LOAD(thread->ready); /* one of these was the thread's last store */
  (void)TG_RT_LOAD(thread->top);
  tg_rt_fetch_cursor(thread);
  tg_rt_release_stream(thread, thread->generation == shared->generation);
  *link = thread->next;
  thread->next = shared->unused_threads;
  shared->unused_threads = thread;
}

/* Probes the newest threads, which tend to die first, and a few others in turn. */
TG_RT_COLD void tg_rt_retire_dead_threads(tg_rt_shared* shared) {
  uint32_t index = 0, first = shared->next_to_probe;
  for (tg_rt_thread** link = &shared->threads; *link; ++index) {
    int is_due = index < TG_RT_PROBES || (index >= first && index < first + TG_RT_PROBES);
    if (is_due && tg_os_thread_is_gone(shared->pid, (*link)->tid)) {
      tg_rt_retire_thread(link);
    } else {
      link = &(*link)->next;
    }
  }
  shared->next_to_probe = first + TG_RT_PROBES < index ? first + TG_RT_PROBES : 0;
}

/* It never moves, and only the pages that are reached take memory. */
TG_RT_COLD int tg_rt_make_stack(tg_rt_thread* thread) {
  thread->stack =
      (tg_rt_open_span*)tg_os_allocate_sparse(TG_RT_STACK_SPANS * sizeof *thread->stack);
  if (!thread->stack) return 0;
  thread->top = thread->stack;
  thread->stack_end = thread->stack + TG_RT_STACK_SPANS - 1;
  thread->stack->flags = TG_RT_SCOPE_HAS_COUNTS; /* with a flag, the fast path never pops it */
  tg_rt_forget_buffer(thread);
  return 1;
}

TG_RT_COLD tg_rt_thread* tg_rt_new_thread(tg_rt_shared* shared) {
  tg_rt_retire_dead_threads(shared);
  if (!shared->unused_threads)
    shared->unused_threads = (tg_rt_thread*)tg_rt_keep(shared, TG_RT_THREAD_BYTES);
  tg_rt_thread* thread = shared->unused_threads;
  if (!thread || (!thread->stack && !tg_rt_make_stack(thread))) return NULL;
  shared->unused_threads = thread->next;
  thread->next = shared->threads;
  shared->threads = thread;
  thread->shared = shared;
  thread->tid = tg_os_tid();
  thread->ready = 1;
  thread->limit = thread->epoch = thread->generation = thread->interrupted = 0;
  thread->is_named = thread->interruption_notes = 0;
  return thread;
}

/* Finds the state that another library made for this thread, or makes it. */
TG_RT_COLD tg_rt_thread* tg_rt_adopt_thread(void) {
  tg_rt_shared* shared = tg_rt_attach();
  if (!shared) return NULL;
  tg_rt_thread* thread = (tg_rt_thread*)tg_os_key_get(shared->thread_key);
  if (thread) return tg_rt_self = thread;
  if (TG_RT_LOAD(shared->owner) == tg_os_self()) return NULL; /* called by what we called */
  tg_rt_lock(shared);
  thread = tg_rt_self = tg_rt_new_thread(shared);
  tg_os_key_set(shared->thread_key, thread);
  if (!thread && shared->is_open)
    __atomic_add_fetch(&shared->header->unplaced, 1, __ATOMIC_RELAXED);
  tg_rt_unlock(shared);
  return thread;
}

/* Takes in whatever tg_rt_announce announced. */
TG_RT_COLD void tg_rt_catch_up(tg_rt_thread* thread) {
  tg_rt_shared* shared = thread->shared;
  /* The thread is about to forget its open spans, and ITT would wait for their ends. */
  if (TG_RT_LOAD(shared->itt) && thread->generation != TG_RT_LOAD(shared->generation))
    for (tg_rt_open_span* open = thread->top; open > thread->stack; --open)
      tg_rt_itt_end(shared, open);
  tg_rt_lock(shared);
  if (thread->generation != shared->generation) {
    tg_rt_release_stream(thread, 0);
    thread->generation = shared->generation;
    if (shared->is_open) {
      tg_rt_become_writer(shared);
      thread->stream = ++shared->last_stream;
      thread->other_tokens = (uint64_t)thread->stream << TG_RT_TOKEN_BITS | UINT64_C(1) << 63;
    }
  }
  const tg_rt_settings* settings = &shared->settings;
  thread->settings = *settings;
  if (!shared->itt) thread->settings.itt = 0;
  thread->is_careful = settings->max_depth || settings->max_children || settings->off_cpu ||
                       settings->slow_ns || settings->system_clock || thread->settings.itt;
  if (!(settings->off_cpu & TG_RT_OFF_CPU_THREAD)) tg_rt_stop_watching_cpu(thread);
  /* Inside fork each record comes here, since the thread may by then be the child's. */
  thread->epoch = TG_RT_LOAD(shared->forker) == tg_os_self() ? 0 : shared->epoch;
  tg_rt_unlock(shared);
}

/* True only in a signal handler that has interrupted the runtime. */
TG_RT_INLINE int tg_rt_is_busy(const tg_rt_thread* thread) {
  return thread->ready == TG_RT_BUSY || thread->top == thread->stack_end;
}

TG_RT_INLINE void tg_rt_mark_busy(tg_rt_thread* thread) {
  __atomic_store_n(&thread->ready, TG_RT_BUSY, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* A handler that leaves by exit or longjmp never gets back to the thread's stream, so the first
 * drop, and ever fewer of the later ones, are noted among the definitions instead. */
TG_RT_COLD void tg_rt_report_interruptions(tg_rt_thread* thread, int is_in_handler) {
  const char *code = "dropped_in_signal_handler",
             *message =
                 "Records were dropped in a signal handler that had interrupted the recorder, or "
                 "after such a handler called exit or longjmp";
  uint64_t count = __atomic_exchange_n(&thread->interrupted, 0, __ATOMIC_RELAXED);
  if (is_in_handler) {
    ++thread->interruption_notes;
    tg_rt_define_note(code, "warning", count, message);
  } else {
    tg_rt_write_note(thread, code, "warning", count, message);
  }
}

/* Opens the fast path if nothing unusual is going on, and no announcement has come meanwhile. */
TG_RT void tg_rt_leave(tg_rt_thread* thread) {
  uint64_t limit = thread->is_careful | thread->muted | thread->provisional ? 0 : thread->capacity;
  if (TG_RT_LOAD(thread->limit) != limit) {
    __atomic_store_n(&thread->limit, limit, __ATOMIC_SEQ_CST);
    if (thread->epoch != __atomic_load_n(&thread->shared->epoch, __ATOMIC_SEQ_CST))
      TG_RT_STORE(thread->limit, 0);
  }
  TG_RT_STORE(thread->ready, thread->clock.horizon | 1);
}

/* The calling thread, ready to write; NULL if it cannot. Pair it with tg_rt_leave. */
TG_RT __attribute__((noinline)) tg_rt_thread* tg_rt_enter(void) {
  tg_rt_thread* thread = tg_rt_self;
  if (!thread && (thread = tg_rt_adopt_thread()) == NULL) return NULL;
  if (tg_rt_is_busy(thread)) {
    if (++thread->interrupted >> thread->interruption_notes &&
        TG_RT_LOAD(thread->shared->owner) != tg_os_self())
      tg_rt_report_interruptions(thread, 1);
    return NULL;
  }
  tg_rt_mark_busy(thread);
  tg_rt_fetch_cursor(thread);
  if (thread->epoch != TG_RT_LOAD(thread->shared->epoch)) tg_rt_catch_up(thread);
  if (!thread->stream) {
    tg_rt_leave(thread);
    return NULL;
  }
  if (thread->interrupted) tg_rt_report_interruptions(thread, 0);
  if (thread->settings.off_cpu & TG_RT_OFF_CPU_THREAD) tg_rt_watch_cpu(thread);
  return thread;
}

/* If the file cannot grow, the definition goes into the thread's buffer. */
TG_RT_COLD void tg_rt_define_site(tg_rt_thread* thread, tg_rt_entry* entry) {
  tg_rt_shared* shared = thread->shared;
  const tg_rt_site* site = &entry->site;
  tg_rt_lock(shared);
  if (!entry->is_defined && thread->generation == shared->generation) {
    tg_rt_arg args[7] = {tg_rt_label("name", site->name), tg_rt_label("file", site->file),
                         tg_rt_uint("line", site->line)};
    size_t count = 3;
    if (site->category) args[count++] = tg_rt_label("category", site->category);
    if (site->tag) args[count++] = tg_rt_label("tag", site->tag);
    if (site->color) args[count++] = tg_rt_uint("color", site->color);
    if (entry->status != TG_STATUS_ON) args[count++] = tg_rt_uint("status", entry->status);
    tg_rt_item item = tg_rt_make_item(TG_RT_SITE, entry->id, 0, args, count);
    if (tg_rt_define(shared, &item) != 0) {
      tg_rt_write(thread, &item, 0);
      shared->has_unsaved_sites = 1;
    }
    tg_rt_update_entry(entry, (int)entry->status, 1);
  }
  tg_rt_unlock(shared);
}

/* The site's entry, defined in the file; NULL if its level is not being recorded. */
TG_RT tg_rt_entry* tg_rt_use_site(tg_rt_thread* thread, tg_rt_site* site) {
  if (!tg_rt_wants(site->level ? site->level : 1)) return NULL;
  tg_rt_entry* entry = tg_rt_entry_of(site);
  if (entry && !TG_RT_LOAD(entry->is_defined)) tg_rt_define_site(thread, entry);
  return entry;
}
