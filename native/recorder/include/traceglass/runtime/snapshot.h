/* Snapshots: copies of the recording as it is now, made on request, on a signal, or after a span
 * that took too long. */

enum { TG_RT_SLOW_SNAPSHOT_GAP_NS = 1000000000, TG_RT_MAX_SLOW_SNAPSHOTS = 100 };

TG_RT_COLD_API tg_rt_cursor* tg_rt_cursor_open(void) {
  tg_rt_shared* shared = tg_rt_attach();
  if (!shared || !tg_rt_wants(0)) return NULL;
  uint64_t mark = TG_RT_LOAD(shared->mark);
  tg_rt_cursor* cursor = tg_rt_cursor_on(tg_os_duplicate(TG_RT_LOAD(shared->fd)), mark);
  return cursor ? cursor : tg_rt_cursor_on(tg_os_open(shared->path.text, TG_RT_OPEN_READ, 0), mark);
}

typedef struct tg_rt_output {
  int fd;
  uint64_t size;
} tg_rt_output;

TG_RT_COLD int tg_rt_write_output(void* context, const void* bytes, size_t size) {
  tg_rt_output* output = (tg_rt_output*)context;
  for (size_t done = 0; done < size;) {
    tg_os_bytes part = {(const char*)bytes + done, size - done < 1 << 24 ? size - done : 1 << 24};
    int error = tg_os_append(output->fd, output->size, &part, 1);
    if (error) return -error;
    output->size += part.size;
    done += part.size;
  }
  return 0;
}

/* run.tgr gives run.snapshot-1.tgr, or the first number that is free. */
TG_RT_COLD int tg_rt_create_numbered(const tg_rt_shared* shared, tg_rt_string* path) {
  int fd = -TG_RT_EEXIST;
  for (uint64_t number = 1; fd == -TG_RT_EEXIST; ++number) {
    tg_rt_assign(path, shared->path.size ? shared->path.text : "traceglass");
    if (tg_rt_matches("*.tgr", path->text)) path->size -= 4;
    tg_rt_add(path, ".snapshot-");
    tg_rt_add_number(path, number);
    tg_rt_add(path, ".tgr");
    fd = tg_os_open(path->text, TG_RT_OPEN_NEW, 0666);
  }
  return fd;
}

TG_RT_COLD int tg_rt_create_named(const tg_rt_shared* shared, const char* name,
                                  tg_rt_string* path) {
  int error = tg_rt_resolve_path(name, path);
  tg_os_file_info info;
  if (error) return error;
  if (tg_os_inspect(-1, path->text, &info) == 0 && info.device == shared->device &&
      info.inode == shared->inode)
    return -TG_RT_EBUSY;
  int folder = tg_rt_prepare_folder(path), fd = tg_rt_replace_file(path->text);
  if (folder >= 0) tg_os_close(folder);
  return fd;
}

TG_RT_COLD_API int tg_snapshot(const char* path) {
  tg_rt_cursor* cursor = tg_rt_cursor_open();
  if (!cursor) return TG_RT_EINVAL;
  const tg_rt_shared* shared = tg_rt_attach();
  tg_rt_string name;
  tg_rt_output output = {
      path ? tg_rt_create_named(shared, path, &name) : tg_rt_create_numbered(shared, &name), 0};
  int error =
      output.fd < 0 ? -output.fd : tg_rt_cursor_read(cursor, tg_rt_write_output, &output, 1);
  if (output.fd >= 0) tg_os_close(output.fd);
  tg_rt_cursor_close(cursor);
  return error;
}

/* For the snapshots that have no caller to tell. */
TG_RT_COLD void tg_rt_snapshot_or_complain(int signal_number) {
  const char* occasion = signal_number ? "on a signal" : "after a slow span";
  if (tg_rt_wants(0) && tg_snapshot(NULL) != 0)
    tg_rt_complain("cannot save a snapshot", occasion,
                   "the recording's folder is full or read-only", "the program runs on");
}

/* The spans around a slow one are slow too, and so may be the next thousand: hence the limits. */
TG_RT_COLD void tg_rt_after_slow_span(tg_rt_thread* thread, uint32_t site, int64_t time) {
  tg_rt_shared* shared = thread->shared;
  const char* pattern = thread->settings.slow_pattern;
  tg_rt_lock(shared);
  int is_due =
      shared->snapshots < TG_RT_MAX_SLOW_SNAPSHOTS &&
      (!shared->snapshots || time - shared->last_slow_snapshot >= TG_RT_SLOW_SNAPSHOT_GAP_NS) &&
      (!pattern || tg_rt_site_matches(pattern, &shared->entries[site - 1]->site));
  if (is_due) {
    ++shared->snapshots;
    shared->last_slow_snapshot = time;
  }
  tg_rt_unlock(shared);
  if (is_due) tg_rt_snapshot_or_complain(0);
}

TG_RT_COLD_API void tg_rt_pin_module(void) { tg_os_pin_library(&tg_rt_unattached); }
