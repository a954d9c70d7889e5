/* Records other than the spans on a thread's stack: instants, counters, frames, flows, tracks. */

/* Skipping what is nested silences a thread's spans, instants and values, but not its counters,
 * frames and flows, whose series would be wrong with a piece missing. */
TG_RT int tg_rt_admits(tg_rt_thread* thread, tg_rt_site* site, tg_rt_item* item) {
  const tg_rt_entry* entry = tg_rt_use_site(thread, site);
  uint32_t status = entry ? TG_RT_LOAD(entry->status) : 0;
  if (!(status & TG_STATUS_ON)) return 0;
  item->site = entry->id;
  int is_nested = !item->track && (item->kind == TG_RT_INSTANT || item->kind == TG_RT_VALUE ||
                                   item->kind == TG_RT_SPAN);
  if (!is_nested || !tg_rt_is_muted(thread, status)) return 1;
  tg_rt_count_skipped(thread);
  return 0;
}

TG_RT __attribute__((noinline)) int tg_rt_emit_item(tg_rt_site* site, tg_rt_item* item) {
  tg_rt_thread* thread = tg_rt_enter();
  if (!thread) return 0;
  int is_written = 0;
  if (!site || tg_rt_admits(thread, site, item)) {
    is_written = tg_rt_write(thread, item, item->has ? 0 : tg_rt_time(thread));
    if (thread->settings.itt) tg_rt_itt_emit(thread, site ? site->entry : NULL, item);
  }
  tg_rt_leave(thread);
  return is_written;
}

TG_RT_API int tg_rt_emit(int kind, tg_rt_site* site, uint64_t value, const tg_rt_arg* args,
                         size_t count) {
  tg_rt_item item = tg_rt_make_item(kind, 0, value, args, count);
  return tg_rt_emit_item(site, &item);
}

TG_RT_API int tg_rt_emit_at(int kind, tg_rt_site* site, uint64_t track, int64_t time,
                            uint64_t value, const tg_rt_arg* args, size_t count) {
  tg_rt_item item = {kind, 0, TG_RT_HAS_TIME, track, time, value, args, count};
  return tg_rt_emit_item(site, &item);
}

TG_RT_API void tg_rt_name_track(uint64_t track, const char* name, const char* kind) {
  tg_rt_arg args[] = {tg_rt_text("name", name), tg_rt_text("kind", kind)};
  tg_rt_item item = {TG_RT_TRACK, 0, 0, track, 0, 0, args, 2};
  tg_rt_emit_item(NULL, &item);
}

TG_RT_API uint64_t tg_rt_make_track(const char* name, const char* kind) {
  tg_rt_shared* shared = tg_rt_attach();
  if (!shared) return 0;
  uint64_t track = __atomic_add_fetch(&shared->last_track, 1, __ATOMIC_RELAXED);
  tg_rt_name_track(track, name, kind);
  return track;
}

TG_RT_COLD_API void tg_rt_note(const char* code, const char* severity, const char* message) {
  tg_rt_define_note(code, severity, 1, message);
}

TG_RT_COLD_API void tg_rt_metadata(const char* key, const char* value) {
  tg_rt_arg args[] = {tg_rt_label("key", key), tg_rt_label("value", value)};
  tg_rt_define_if_open(TG_RT_METADATA, 0, args, 2);
}

TG_RT_COLD_API void tg_name_thread(const char* name) {
  tg_rt_thread* thread = name ? tg_rt_adopt_thread() : NULL;
  if (!thread || (thread->is_named && tg_rt_equal(thread->name, name))) return;
  tg_rt_copy_text(thread->name, sizeof thread->name, name);
  thread->is_named = 1;
  tg_rt_arg arg = tg_rt_text("name", thread->name);
  tg_rt_emit(TG_RT_THREAD, NULL, 0, &arg, 1);
}

TG_RT_COLD_API void tg_name_process(const char* name) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return;
  tg_rt_copy_text(shared->process_name, sizeof shared->process_name, name);
  if (shared->is_open && shared->writer) tg_rt_define_process(shared);
  tg_rt_unlock(shared);
}

/* The thread's own clock where it has one, so that these times fit those of its spans. */
TG_RT_API int64_t tg_now(void) {
  tg_rt_thread* thread = tg_rt_self;
  if (!thread || !thread->stream || tg_rt_is_busy(thread)) return tg_os_time(TG_RT_MONOTONIC_CLOCK);
  tg_rt_mark_busy(thread);
  int64_t time = tg_rt_time(thread);
  tg_rt_leave(thread);
  return time;
}
