/* The recording's file: creating or joining it, and appending blocks. All of it needs the lock,
 * except where a function takes no shared state. */

/* Expands ~ and makes the path absolute, since the program may change folder. */
TG_RT_COLD int tg_rt_resolve_path(const char* path, tg_rt_string* resolved) {
  const char* home = tg_os_variable("HOME");
  char other[TG_RT_PATH_MAX];
  if (!*path) return -TG_RT_ENOENT;
  tg_rt_assign(resolved, "");
  if (home && path[0] == '~' && (path[1] == '/' || path[1] == 0)) {
    tg_rt_add(resolved, home);
    ++path;
  } else if (path[0] != '/') {
    long error = tg_os_current_folder(other);
    if (error < 0) return (int)error;
    tg_rt_add(resolved, other);
    tg_rt_add(resolved, "/");
  }
  tg_rt_add(resolved, path);
  if (resolved->size >= TG_RT_PATH_MAX - 64) return -TG_RT_ENAMETOOLONG;
  /* What gets replaced is the file that a link points to, never the link. */
  int saved = *tg_os_errno();
  if (tg_os_realpath(resolved->text, other)) tg_rt_assign(resolved, other);
  *tg_os_errno() = saved;
  return 0;
}

/* Creates the folders above `path`, and locks the last against others who want the same file. */
TG_RT_COLD int tg_rt_prepare_folder(tg_rt_string* path) {
  char* last = __builtin_strrchr(path->text, '/');
  int folder = -1;
  for (char* end = path->text + 1; last && end <= last; ++end) {
    if (*end != '/') continue;
    *end = 0;
    tg_os_make_folder(path->text);
    if (end == last) folder = tg_os_lock_folder(path->text);
    *end = '/';
  }
  return folder;
}

/* A new file rather than a truncated one, which would crash a process that has it mapped. */
TG_RT_COLD int tg_rt_replace_file(const char* path) {
  tg_os_file_info info;
  if (tg_os_inspect(-1, path, &info) == 0) {
    if (!info.is_regular) return info.is_folder ? -TG_RT_EISDIR : -TG_RT_EINVAL;
    int error = tg_os_remove(path);
    if (error) return error;
  }
  return tg_os_open(path, TG_RT_OPEN_NEW, 0666);
}

TG_RT_COLD uint64_t tg_rt_random(void) {
  uint64_t seed = (uint64_t)tg_os_time(TG_RT_WALL_CLOCK) ^ (uint64_t)tg_os_tid() << 40;
  return tg_rt_hash(seed ^ (uintptr_t)&seed, "scramble the bits");
}

TG_RT_COLD int tg_rt_nameless_file(void) {
  const char* folder = tg_os_variable("TMPDIR");
  tg_rt_string path;
  tg_rt_assign(&path, folder ? folder : "/tmp");
  tg_rt_add(&path, "/traceglass-");
  tg_rt_add_number(&path, tg_rt_random());
  int fd = tg_os_open(path.text, TG_RT_OPEN_NEW, 0600);
  if (fd < 0) return tg_os_memory_file("traceglass");
  tg_os_remove(path.text);
  return fd;
}

TG_RT_COLD int tg_rt_write_header(int fd, uint64_t session) {
  tg_rt_file_header header = {TG_RT_MAGIC,
                              TG_RT_FORMAT_VERSION,
                              sizeof header,
                              tg_rt_random(),
                              session,
                              tg_os_time(TG_RT_MONOTONIC_CLOCK),
                              tg_os_time(TG_RT_WALL_CLOCK),
                              0,
                              0,
                              0};
  tg_os_bytes bytes = {&header, sizeof header};
  tg_os_overwrite_in_place(fd);
  return tg_os_append(fd, 0, &bytes, 1);
}

/* Opens the file if it is a recording of this run, or one that is still being written. */
TG_RT_COLD int tg_rt_join_file(const char* path, uint64_t session) {
  tg_os_file_info info;
  tg_rt_file_header header;
  if (tg_os_inspect(-1, path, &info) != 0 || !info.is_regular) return -1;
  int fd = tg_os_open(path, TG_RT_OPEN_APPEND, 0);
  if (fd < 0) return -1;
  if (tg_os_read_at(fd, &header, sizeof header, 0) && header.magic == TG_RT_MAGIC &&
      header.version == TG_RT_FORMAT_VERSION && !(header.flags & TG_RT_FILE_IS_COPY) &&
      (header.session == session || tg_os_is_in_use(fd)))
    return fd;
  tg_os_close(fd);
  return -1;
}

/* Opens shared->path, or a nameless file if that is empty. */
TG_RT_COLD int tg_rt_open_file(tg_rt_shared* shared, uint64_t session, int may_join) {
  const char* path = shared->path.text;
  int folder = tg_rt_prepare_folder(&shared->path);
  int fd = may_join && *path ? tg_rt_join_file(path, session) : -1, error = 0;
  if (fd < 0) {
    fd = *path ? tg_rt_replace_file(path) : tg_rt_nameless_file();
    error = fd < 0 ? fd : tg_rt_write_header(fd, session);
    if (error && fd >= 0 && *path) tg_os_remove(path);
  }
  if (!error) {
    shared->header = (tg_rt_file_header*)tg_os_map_file(fd, 0, sizeof *shared->header);
    error = shared->header ? 0 : -TG_RT_ENOMEM;
  }
  if (!error) {
    tg_os_file_info info;
    tg_os_inspect(fd, NULL, &info);
    tg_os_mark_in_use(fd, 1);
    shared->device = info.device;
    shared->inode = info.inode;
    shared->opener = shared->pid;
    TG_RT_STORE(shared->mark, shared->header->mark);
    TG_RT_STORE(shared->fd, fd);
  } else if (fd >= 0) {
    tg_os_close(fd);
  }
  if (folder >= 0) tg_os_close(folder);
  return error;
}

TG_RT_COLD int tg_rt_is_our_file(const tg_rt_shared* shared, int fd, tg_os_file_info* info) {
  return tg_os_inspect(fd, NULL, info) == 0 && info->device == shared->device &&
         info->inode == shared->inode;
}

/* Opens the recording by its path, for a descriptor and a lock that are this process's own. */
TG_RT_COLD int tg_rt_reopen_file(tg_rt_shared* shared, tg_os_file_info* info) {
  int fd = tg_os_open(shared->path.text, TG_RT_OPEN_APPEND, 0);
  if (fd < 0) return fd;
  if (!tg_rt_is_our_file(shared, fd, info)) {
    tg_os_close(fd);
    return -TG_RT_EBADF;
  }
  tg_os_mark_in_use(fd, 1);
  shared->opener = shared->pid;
  TG_RT_STORE(shared->fd, fd);
  return 0;
}

/* A daemon closes every descriptor, and ours may by now stand for one of its own files. */
TG_RT_COLD int tg_rt_check_file(tg_rt_shared* shared, tg_os_file_info* info) {
  return tg_rt_is_our_file(shared, shared->fd, info) ? 0 : tg_rt_reopen_file(shared, info);
}

TG_RT_COLD void tg_rt_close_file(tg_rt_shared* shared) {
  tg_os_file_info info;
  if (tg_rt_is_our_file(shared, shared->fd, &info)) {
    if (shared->opener == shared->pid) tg_os_mark_in_use(shared->fd, 0);
    tg_os_close(shared->fd);
  }
  TG_RT_STORE(shared->fd, -1);
  tg_os_unmap(shared->header, sizeof *shared->header);
  shared->header = NULL;
}

TG_RT_COLD tg_rt_block tg_rt_make_block(const tg_rt_shared* shared, uint32_t kind, uint32_t words) {
  tg_rt_block block = {shared->mark, kind, words, shared->writer, 0, shared->pid, 0, 0, 0};
  if (kind == TG_RT_BLOCK_SEALED) block.published = words;
  return block;
}

TG_RT_COLD int tg_rt_append_block(tg_rt_shared* shared, const tg_rt_block* block,
                                  const void* words) {
  uint64_t trailer = ~block->mark ^ block->capacity;
  tg_os_bytes parts[] = {
      {block, sizeof *block}, {words, (size_t)block->capacity * 8}, {&trailer, 8}};
  tg_os_file_info info;
  int error = tg_rt_check_file(shared, &info);
  if (!error) error = tg_os_append(shared->fd, info.size, parts, 3);
  if (error && !shared->has_complained) {
    shared->has_complained = 1;
    __atomic_or_fetch(&shared->header->flags, TG_RT_FILE_WAS_FULL, __ATOMIC_RELAXED);
    tg_rt_complain("cannot extend", shared->path.size ? shared->path.text : "the recording",
                   tg_os_strerror(-error), "records are dropped and counted until it can grow");
  }
  return error;
}

/* Definitions go straight to the file, so that they precede every use and no ring drops them. */
TG_RT_COLD int tg_rt_define(tg_rt_shared* shared, const tg_rt_item* item) {
  uint32_t words = tg_rt_encode(item, 0, shared->scratch);
  tg_rt_block block = tg_rt_make_block(shared, TG_RT_BLOCK_SEALED, words);
  block.offset = shared->definitions_offset;
  int error = tg_rt_append_block(shared, &block, shared->scratch);
  if (!error) shared->definitions_offset += words;
  return error;
}

TG_RT_COLD void tg_rt_define_process(tg_rt_shared* shared) {
  char command[1024];
  long size = tg_os_command_line(command, sizeof command);
  const char* slash = __builtin_strrchr(command, '/');
  char name[128];
  tg_rt_copy_text(name, sizeof name,
                  shared->process_name[0] ? shared->process_name
                  : slash                 ? slash + 1
                                          : command);
  for (long i = 0; i + 1 < size; ++i) command[i] = command[i] ? command[i] : ' ';
  tg_rt_arg args[] = {tg_rt_text("name", name), tg_rt_text("command", command),
                      tg_rt_uint("parent", tg_os_parent_pid()),
                      tg_rt_uint("paused", shared->settings.paused),
                      tg_rt_uint("level", shared->settings.level)};
  tg_rt_item item = tg_rt_make_item(TG_RT_PROCESS, 0, 0, args, 5);
  tg_rt_define(shared, &item);
}

/* A forked child gets here only when it records, so one that just calls exec leaves no trace. */
TG_RT_COLD void tg_rt_become_writer(tg_rt_shared* shared) {
  if (shared->writer) return;
  tg_os_file_info info;
  int inherited = shared->fd;
  if (shared->opener != shared->pid && tg_rt_is_our_file(shared, inherited, &info) &&
      tg_rt_reopen_file(shared, &info) == 0)
    tg_os_close(inherited);
  shared->writer = __atomic_add_fetch(&shared->header->writers, 1, __ATOMIC_RELAXED);
  shared->definitions_offset = 0;
  tg_rt_define_process(shared);
}

/* --- These take the lock themselves --- */

TG_RT_COLD void tg_rt_define_if_open(int kind, uint64_t value, const tg_rt_arg* args,
                                     size_t count) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return;
  if (shared->is_open) {
    tg_rt_item item = tg_rt_make_item(kind, 0, value, args, count);
    tg_rt_become_writer(shared);
    tg_rt_define(shared, &item);
  }
  tg_rt_unlock(shared);
}

TG_RT_COLD void tg_rt_define_note(const char* code, const char* severity, uint64_t count,
                                  const char* message) {
  tg_rt_arg args[] = {tg_rt_label("code", code), tg_rt_label("severity", severity),
                      tg_rt_label("message", message)};
  tg_rt_define_if_open(TG_RT_NOTE, count, args, 3);
}
