/* What happens when an executable or a library is loaded, and when the process forks. */

enum { TG_RT_FORK_WAIT_NS = 20000000 };

/* The child must not touch the buffers, which it shares with its parent. It keeps the file and
 * becomes a writer of its own; the spans that were open belong to the parent. Needs the lock. */
TG_RT_COLD void tg_rt_become_child(tg_rt_shared* shared) {
  if (shared->pid == tg_os_pid()) return;
  tg_rt_thread* self = (tg_rt_thread*)tg_os_key_get(shared->thread_key);
  shared->pid = tg_os_pid();
  tg_rt_new_generation(shared);
  for (tg_rt_thread** link = &shared->threads; *link;) {
    (*link)->switches = NULL; /* the kernel does not pass that mapping on */
    if (*link == self) {
      link = &self->next;
    } else {
      tg_rt_retire_thread(link);
    }
  }
  if (self) self->tid = tg_os_tid();
  __builtin_memset(shared->listener, 0, sizeof shared->listener);
}

/* A thread that held the lock at the fork is gone, and may have left these half changed. */
TG_RT_COLD void tg_rt_abandon_lists(tg_rt_shared* shared) {
  shared->threads = (tg_rt_thread*)tg_os_key_get(shared->thread_key);
  if (shared->threads) shared->threads->next = NULL;
  shared->unused_threads = NULL;
  shared->spare = shared->unused_buffers = NULL;
  shared->arena = shared->arena_end = NULL;
}

/* Does nothing in the parent. In the child it runs when the lock is first wanted, which may be in
 * a fork handler of the program's that comes before ours. */
TG_RT_COLD void tg_rt_notice_fork(tg_rt_shared* shared) {
  if (shared->pid == tg_os_pid()) return;
  if (shared->owner) tg_rt_abandon_lists(shared);
  __builtin_memset(shared->mutex, 0, sizeof shared->mutex);
  shared->owner = shared->forker = shared->lock_depth = 0;
  tg_rt_lock(shared);
  tg_rt_become_child(shared);
  tg_rt_unlock(shared);
}

/* Other threads are asked to keep off the lock, but only for a while. To hold it would deadlock
 * when a later fork handler wants a lock of the program's, whose holder is about to record. */
TG_RT_COLD void tg_rt_before_fork(void) {
  tg_rt_shared* shared = tg_rt_process;
  tg_rt_lock(shared);
  TG_RT_STORE(shared->fork_deadline, tg_os_time(TG_RT_MONOTONIC_CLOCK) + TG_RT_FORK_WAIT_NS);
  TG_RT_STORE(shared->forker, tg_os_self());
  tg_rt_thread* self = (tg_rt_thread*)tg_os_key_get(shared->thread_key);
  if (self) self->limit = self->epoch = 0; /* see tg_rt_catch_up */
  tg_rt_unlock(shared);
}

TG_RT_COLD void tg_rt_after_fork_in_parent(void) {
  unsigned long self = tg_os_self();
  __atomic_compare_exchange_n(&tg_rt_process->forker, &self, 0, 0, __ATOMIC_RELEASE,
                              __ATOMIC_RELAXED);
}

TG_RT_COLD void tg_rt_after_fork_in_child(void) { tg_rt_notice_fork(tg_rt_process); }

TG_RT_COLD void tg_rt_start_from_environment(tg_rt_shared* shared) {
  const char *path = tg_os_variable("TRACEGLASS_RECORD"),
             *address = tg_os_variable("TRACEGLASS_LISTEN");
  tg_rt_configure_from_environment();
  if (path) {
    tg_rt_lock(shared);
    int error = tg_rt_open_recording(shared, path, 0, tg_os_variable("TRACEGLASS_SESSION"), 1);
    tg_rt_unlock(shared);
    if (error) tg_rt_complain_of_path(path, error);
  }
  tg_rt_lock(shared);
  tg_rt_serve_itt(shared);
  tg_rt_unlock(shared);
  if (address) tg_rt_listen_at_startup(address);
}

/* The loader runs one library's constructors at a time, so two cannot both make the state. */
TG_RT_COLD tg_rt_shared* tg_rt_attach_module(void) {
  int saved = *tg_os_errno();
  tg_rt_shared* shared = (tg_rt_shared*)tg_os_find_named_memory(TG_RT_ABI_NAME);
  int is_first = !shared;
  if (is_first) {
    shared = (tg_rt_shared*)tg_os_make_named_memory(TG_RT_ABI_NAME, TG_RT_SHARED_BYTES);
    if (!shared || tg_os_key_create(&shared->thread_key, NULL) != 0) {
      TG_RT_STORE(tg_rt_unattached, 0);
      return NULL;
    }
    shared->pid = tg_os_pid();
    shared->epoch = 1;
    shared->generation = 1;
  }
  tg_rt_notice_fork(shared); /* if it forked while no copy of the runtime was loaded */
  TG_RT_STORE(tg_rt_process, shared);
  TG_RT_STORE(tg_rt_gate, &shared->gate);
  tg_os_at_fork(tg_rt_before_fork, tg_rt_after_fork_in_parent, tg_rt_after_fork_in_child);
  if (is_first) tg_rt_start_from_environment(shared);
  *tg_os_errno() = saved;
  return shared;
}

TG_RT tg_rt_shared* tg_rt_attach(void) {
  tg_rt_shared* shared = TG_RT_LOAD(tg_rt_process);
  return shared || !TG_RT_LOAD(tg_rt_unattached) ? shared : tg_rt_attach_module();
}

/* Before the program's own constructors, which may start threads. */
static __attribute__((constructor(101))) void tg_rt_on_load(void) { tg_rt_attach(); }
