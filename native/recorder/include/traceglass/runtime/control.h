/* Starting and stopping a recording, and passing it on to child processes. */

/* Puts "NAME=value" in place of the variable whose name and = are `prefix`; NULL removes it.
 * Returns what was there. The list is replaced whole and never freed, so unlike setenv this cannot
 * pull it from under a thread that is in getenv. */
TG_RT_COLD const char* tg_rt_swap_variable(tg_rt_shared* shared, const char* prefix,
                                           const char* assignment) {
  char** old = tg_os_environ;
  const char* replaced = NULL;
  size_t count = 0, kept = 0;
  while (old && old[count]) ++count;
  const char** list = (const char**)tg_rt_keep(shared, (count + 2) * sizeof(char*));
  if (!list) return NULL;
  for (size_t i = 0; i < count; ++i) {
    if (__builtin_strncmp(old[i], prefix, __builtin_strlen(prefix)) == 0) {
      replaced = tg_rt_keep_text(shared, old[i]);
    } else {
      list[kept++] = old[i];
    }
  }
  list[kept] = assignment;
  TG_RT_STORE(tg_os_environ, (char**)(uintptr_t)list);
  return replaced;
}

/* Exports the recording's path and session, or with NULL restores what was there before. */
TG_RT_COLD void tg_rt_export(tg_rt_shared* shared, const char* session) {
  const char *prefixes[] = {"TRACEGLASS_RECORD=", "TRACEGLASS_SESSION="},
             *values[] = {shared->path.text, session};
  for (int i = 0; i < 2 && (session || shared->is_exported); ++i) {
    const char* assignment = shared->replaced_variables[i];
    if (session) {
      tg_rt_string text;
      tg_rt_assign(&text, prefixes[i]);
      tg_rt_add(&text, values[i]);
      assignment = tg_rt_keep_text(shared, text.text);
    }
    shared->replaced_variables[i] = tg_rt_swap_variable(shared, prefixes[i], assignment);
  }
  shared->is_exported = session != NULL;
}

/* Cuts this process's ties to the streams and buffers that it had. Needs the lock. */
TG_RT_COLD void tg_rt_new_generation(tg_rt_shared* shared) {
  for (tg_rt_buffer* buffer; (buffer = tg_rt_take_spare(shared, 0)) != NULL;)
    tg_rt_unmap_buffer(shared, buffer);
  tg_rt_forget_definitions(shared);
  shared->writer = shared->snapshots = 0;
  shared->buffer_bytes = 0;
  shared->has_wrapped = 0;
  TG_RT_STORE(shared->first_stream, shared->last_stream);
  TG_RT_STORE(shared->generation, shared->generation + 1);
  tg_rt_announce(shared);
}

/* With a `session` the process joins that run's recording, if there is one. Needs the lock. */
TG_RT_COLD int tg_rt_open_recording(tg_rt_shared* shared, const char* path, int flags,
                                    const char* session, int may_join) {
  tg_rt_string made_up;
  tg_rt_assign(&made_up, "");
  tg_rt_add_number(&made_up, tg_rt_random());
  if (!session) session = made_up.text;
  tg_rt_assign(&shared->path, "");
  int error = path ? tg_rt_resolve_path(path, &shared->path) : 0;
  if (!error) error = tg_rt_open_file(shared, tg_rt_hash(1, session), may_join);
  if (error) return -error;

  if (!shared->has_chosen_clock) tg_rt_apply_setting(shared, "clock", NULL);
  if (flags & TG_RT_START_PAUSED) shared->settings.paused = 1;
  shared->ring_bytes = shared->settings.ring_bytes;
  if (shared->ring_bytes)
    __atomic_or_fetch(&shared->header->flags, TG_RT_FILE_IS_RING, __ATOMIC_RELAXED);
  shared->is_open = 1;
  shared->has_complained = 0;
  shared->has_run = !shared->settings.paused;
  tg_rt_new_generation(shared);
  tg_rt_become_writer(shared);
  if (path && !(flags & TG_RT_START_WITHOUT_CHILDREN)) tg_rt_export(shared, session);
  return 0;
}

/* Needs the lock. */
TG_RT_COLD void tg_rt_close_recording(tg_rt_shared* shared) {
  if (!shared->is_open) return;
  shared->is_open = shared->is_open_for_itt = 0;
  shared->settings.paused = 0;
  tg_rt_new_generation(shared);
  tg_rt_close_file(shared);
  tg_rt_export(shared, NULL);
  tg_rt_retire_dead_threads(shared);
}

/* Spans run only while a recording is open. When ITT wants them and the program has none, a small
 * nameless ring stands in. Needs the lock. */
TG_RT_COLD void tg_rt_serve_itt(tg_rt_shared* shared) {
  if (!shared->itt || !shared->settings.itt) {
    if (shared->is_open_for_itt) tg_rt_close_recording(shared);
  } else if (!shared->is_open && tg_rt_open_recording(shared, NULL, 0, NULL, 0) == 0) {
    if (!shared->ring_bytes) shared->ring_bytes = TG_RT_ITT_RING;
    __atomic_or_fetch(&shared->header->flags, TG_RT_FILE_IS_RING, __ATOMIC_RELAXED);
    shared->is_open_for_itt = 1;
  }
}

TG_RT_COLD_API int tg_configure(const char* setting, const char* value) {
  if (tg_rt_configure(setting, value)) return TG_RT_EINVAL;
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return 0;
  tg_rt_serve_itt(shared);
  tg_rt_unlock(shared);
  return 0;
}

TG_RT_COLD_API int tg_rt_start(const char* path, int flags) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return TG_RT_ENOMEM;
  if (shared->is_open_for_itt) tg_rt_close_recording(shared);
  int error = shared->is_open ? TG_RT_EBUSY : tg_rt_open_recording(shared, path, flags, NULL, 0);
  tg_rt_serve_itt(shared);
  tg_rt_unlock(shared);
  return error;
}

TG_RT_COLD void tg_rt_complain_of_path(const char* path, int error) {
  tg_rt_complain("cannot record to", path,
                 error == TG_RT_EINVAL ? "Not a regular file" : tg_os_strerror(error),
                 "the program runs on unrecorded");
}

TG_RT_COLD_API int tg_start(const char* path) {
  int error = path ? tg_rt_start(path, 0) : TG_RT_EINVAL;
  if (path && error && error != TG_RT_EBUSY) tg_rt_complain_of_path(path, error);
  return error;
}

/* Other threads unmap their buffers when they next record: they may be writing right now. */
TG_RT_COLD_API void tg_stop(void) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return;
  if (!shared->is_open_for_itt) tg_rt_close_recording(shared);
  tg_rt_serve_itt(shared);
  tg_rt_unlock(shared);
  tg_rt_thread* thread = tg_rt_self ? tg_rt_enter() : NULL;
  if (thread) tg_rt_leave(thread);
}

TG_RT_COLD_API void tg_set_enabled(int enabled) { tg_rt_configure("paused", enabled ? "0" : "1"); }

TG_RT_API int tg_is_recording(void) { return tg_rt_attach() && tg_rt_wants(1); }

TG_RT_COLD_API int tg_rt_path(char* path, size_t capacity) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  int is_open = shared && shared->is_open;
  tg_rt_copy_text(path, capacity, is_open ? shared->path.text : "");
  if (shared) tg_rt_unlock(shared);
  return is_open;
}

TG_RT_API uint64_t tg_rt_generation(void) {
  tg_rt_shared* shared = tg_rt_attach();
  return shared ? TG_RT_LOAD(shared->generation) : 0;
}

TG_RT_API void* tg_rt_listener_state(void) {
  tg_rt_shared* shared = tg_rt_attach();
  return shared ? shared->listener : NULL;
}
