/* Every call to the operating system and the processor. A port replaces this file.
 *
 * No system header is included: it would spill names such as `read` into the user's code, cost
 * compile time, and depend on feature macros. Direct system calls are also no cancellation points.
 * Calls that can fail return a negated errno value and leave errno alone. */

extern long tg_os_libc_syscall(long, ...) __asm__("syscall");
extern int* tg_os_errno(void) __asm__("__errno_location");
extern void* tg_os_libc_mmap(void*, size_t, int, int, int, long) __asm__("mmap");
extern int tg_os_unmap(void*, size_t) __asm__("munmap");
extern int tg_os_clock_gettime(int, void*) __asm__("clock_gettime");
extern char* tg_os_getenv(const char*) __asm__("getenv");
extern char* tg_os_strerror(int) __asm__("strerror");
extern char* tg_os_realpath(const char*, char*) __asm__("realpath");
extern unsigned long tg_os_getauxval(unsigned long) __asm__("getauxval");
extern int tg_os_sigaction(int, const void*, void*) __asm__("sigaction");
extern int tg_os_mutex_lock(void*) __asm__("pthread_mutex_lock");
extern int tg_os_mutex_unlock(void*) __asm__("pthread_mutex_unlock");
extern unsigned long tg_os_self(void) __asm__("pthread_self");
extern int tg_os_key_create(unsigned*, void (*)(void*)) __asm__("pthread_key_create");
extern void* tg_os_key_get(unsigned) __asm__("pthread_getspecific");
extern int tg_os_key_set(unsigned, const void*) __asm__("pthread_setspecific");
extern int tg_os_at_fork(void (*)(void), void (*)(void), void (*)(void)) __asm__("pthread_atfork");
extern int tg_os_mutex_kind(void*, int) __asm__("pthread_mutexattr_settype");
extern int tg_os_mutex_make(void*, const void*) __asm__("pthread_mutex_init");
extern void* tg_os_dlsym(void*, const char*) __asm__("dlsym") __attribute__((weak));
extern char** tg_os_environ __asm__("environ");

#ifdef __x86_64__
#define TG_RT_BY_CPU(x86, arm) x86
#else
#define TG_RT_BY_CPU(x86, arm) arm
#endif

enum {
  TG_RT_SYS_CLOSE = TG_RT_BY_CPU(3, 57),
  TG_RT_SYS_FSTAT = TG_RT_BY_CPU(5, 80),
  TG_RT_SYS_LSEEK = TG_RT_BY_CPU(8, 62),
  TG_RT_SYS_SIGPROCMASK = TG_RT_BY_CPU(14, 135),
  TG_RT_SYS_IOCTL = TG_RT_BY_CPU(16, 29),
  TG_RT_SYS_READ = TG_RT_BY_CPU(0, 63),
  TG_RT_SYS_PREAD = TG_RT_BY_CPU(17, 67),
  TG_RT_SYS_WRITEV = TG_RT_BY_CPU(20, 66),
  TG_RT_SYS_MADVISE = TG_RT_BY_CPU(28, 233),
  TG_RT_SYS_NANOSLEEP = TG_RT_BY_CPU(35, 101),
  TG_RT_SYS_GETPID = TG_RT_BY_CPU(39, 172),
  TG_RT_SYS_FCNTL = TG_RT_BY_CPU(72, 25),
  TG_RT_SYS_FLOCK = TG_RT_BY_CPU(73, 32),
  TG_RT_SYS_GETCWD = TG_RT_BY_CPU(79, 17),
  TG_RT_SYS_GETPPID = TG_RT_BY_CPU(110, 173),
  TG_RT_SYS_PRCTL = TG_RT_BY_CPU(157, 167),
  TG_RT_SYS_GETTID = TG_RT_BY_CPU(186, 178),
  TG_RT_SYS_TGKILL = TG_RT_BY_CPU(234, 131),
  TG_RT_SYS_OPENAT = TG_RT_BY_CPU(257, 56),
  TG_RT_SYS_MKDIRAT = TG_RT_BY_CPU(258, 34),
  TG_RT_SYS_FSTATAT = TG_RT_BY_CPU(262, 79),
  TG_RT_SYS_UNLINKAT = TG_RT_BY_CPU(263, 35),
  TG_RT_SYS_PPOLL = TG_RT_BY_CPU(271, 73),
  TG_RT_SYS_FALLOCATE = TG_RT_BY_CPU(285, 47),
  TG_RT_SYS_PERF_EVENT_OPEN = TG_RT_BY_CPU(298, 241),
  TG_RT_SYS_PRLIMIT = TG_RT_BY_CPU(302, 261),
  TG_RT_SYS_MEMFD_CREATE = TG_RT_BY_CPU(319, 279),

  TG_RT_ENOENT = 2,
  TG_RT_ESRCH = 3,
  TG_RT_EINTR = 4,
  TG_RT_EIO = 5,
  TG_RT_EBADF = 9,
  TG_RT_EAGAIN = 11,
  TG_RT_ENOMEM = 12,
  TG_RT_EBUSY = 16,
  TG_RT_EEXIST = 17,
  TG_RT_EISDIR = 21,
  TG_RT_EINVAL = 22,
  TG_RT_EFBIG = 27,
  TG_RT_ENOSPC = 28,
  TG_RT_ENAMETOOLONG = 36,

  TG_RT_HERE = -100, /* AT_FDCWD */
  TG_RT_OPEN_READ = 0,
  TG_RT_OPEN_APPEND = 02 | 02000,
  TG_RT_OPEN_NEW = TG_RT_OPEN_APPEND | 0100 | 0200,
  TG_RT_SIGUSR1 = 10,
  TG_RT_SIGUSR2 = 12,
  TG_RT_WALL_CLOCK = 0,
  TG_RT_MONOTONIC_CLOCK = 1,
  TG_RT_THREAD_CPU_CLOCK = 3,
  TG_RT_PATH_MAX = 4096
};

TG_RT_COLD long tg_os_call(long number, long a, long b, long c, long d, long e) {
  int saved = *tg_os_errno();
  long result;
  do {
    result = tg_os_libc_syscall(number, a, b, c, d, e);
    if (result == -1) result = -*tg_os_errno();
  } while (result == -TG_RT_EINTR && number != TG_RT_SYS_CLOSE);
  *tg_os_errno() = saved;
  return result;
}
#define TG_RT_CALL(name, a, b, c, d) \
  tg_os_call(TG_RT_SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), 0)

/* --- Time --- */

TG_RT_INLINE uint64_t tg_os_ticks(void) {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  uint64_t ticks;
  __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#endif
}

TG_RT int64_t tg_os_time(int clock) {
  int64_t time[2] = {0, 0};
  tg_os_clock_gettime(clock, time);
  return time[0] * 1000000000 + time[1];
}

TG_RT_COLD void tg_os_nap(int microseconds) {
  int64_t pause[2] = {0, microseconds * 1000};
  TG_RT_CALL(NANOSLEEP, pause, 0, 0, 0);
}

/* --- Files --- */

typedef struct tg_os_bytes {
  const void* data;
  size_t size;
} tg_os_bytes;

typedef struct tg_os_file_info {
  uint64_t device, inode, size;
  int is_regular, is_folder;
} tg_os_file_info;

TG_RT_COLD void tg_os_close(int fd) { TG_RT_CALL(CLOSE, fd, 0, 0, 0); }

/* Never a standard stream's number: a program that closed one would write into our file. */
TG_RT_COLD int tg_os_duplicate(int fd) { return (int)TG_RT_CALL(FCNTL, fd, 1030, 3, 0); }

TG_RT_COLD int tg_os_open(const char* path, int how, int permissions) {
  int fd = (int)TG_RT_CALL(OPENAT, TG_RT_HERE, path, how | 02000000, permissions);
  if (fd < 0 || fd > 2) return fd;
  int higher = tg_os_duplicate(fd);
  tg_os_close(fd);
  return higher;
}

/* Describes `path`, or `fd` if that is NULL. */
TG_RT_COLD int tg_os_inspect(int fd, const char* path, tg_os_file_info* info) {
  uint64_t raw[18] = {0};
  long error =
      path ? TG_RT_CALL(FSTATAT, TG_RT_HERE, path, raw, 0) : TG_RT_CALL(FSTAT, fd, raw, 0, 0);
  uint64_t type = raw[TG_RT_BY_CPU(3, 2)] & 0170000;
  tg_os_file_info found = {raw[0], raw[1], raw[6], type == 0100000, type == 0040000};
  *info = found;
  return (int)error;
}

TG_RT_COLD long tg_os_read_some_at(int fd, void* bytes, size_t size, uint64_t position) {
  return TG_RT_CALL(PREAD, fd, bytes, size, position);
}

TG_RT_COLD int tg_os_read_at(int fd, void* bytes, size_t size, uint64_t position) {
  return tg_os_read_some_at(fd, bytes, size, position) == (long)size;
}

TG_RT_COLD long tg_os_read(int fd, void* bytes, size_t size) {
  return TG_RT_CALL(READ, fd, bytes, size, 0);
}

/* Reads the start of a small file as a string. */
TG_RT_COLD long tg_os_read_text(const char* path, char* text, size_t capacity) {
  int fd = tg_os_open(path, TG_RT_OPEN_READ, 0);
  long size = fd < 0 ? fd : tg_os_read(fd, text, capacity - 1);
  if (fd >= 0) tg_os_close(fd);
  text[size > 0 ? size : 0] = 0;
  return size;
}

/* One write, so that the appends of several processes do not mix. It stays under the process's
 * limit on file size, because passing that raises a signal. */
TG_RT_COLD int tg_os_append(int fd, uint64_t file_size, const tg_os_bytes* parts, int count) {
  uint64_t limit[2] = {UINT64_MAX, UINT64_MAX}, size = 0;
  for (int i = 0; i < count; ++i) size += parts[i].size;
  TG_RT_CALL(PRLIMIT, 0, 1, 0, limit);
  if (file_size + size > limit[0]) return -TG_RT_EFBIG;
  /* Ext4 takes a quarter less time when it finds the space in one go. */
  if (size >= 1 << 18) TG_RT_CALL(FALLOCATE, fd, 1, file_size, size);
  long written = TG_RT_CALL(WRITEV, fd, parts, count, 0);
  return written < 0 ? (int)written : (uint64_t)written < size ? -TG_RT_ENOSPC : 0;
}

TG_RT_COLD long tg_os_position(int fd) { return TG_RT_CALL(LSEEK, fd, 0, 1, 0); }
TG_RT_COLD int tg_os_remove(const char* path) {
  return (int)TG_RT_CALL(UNLINKAT, TG_RT_HERE, path, 0, 0);
}
TG_RT_COLD void tg_os_make_folder(const char* path) {
  TG_RT_CALL(MKDIRAT, TG_RT_HERE, path, 0777, 0);
}
TG_RT_COLD long tg_os_current_folder(char* path) {
  return TG_RT_CALL(GETCWD, path, TG_RT_PATH_MAX, 0, 0);
}
TG_RT_COLD int tg_os_memory_file(const char* name) {
  return (int)TG_RT_CALL(MEMFD_CREATE, name, 1, 0, 0);
}

/* On a copy-on-write file system even a store to a mapped page can need space, and raises SIGBUS
 * on a full disk. Btrfs lets an empty file opt out. */
TG_RT_COLD void tg_os_overwrite_in_place(int fd) {
  long flags = 0;
  if (TG_RT_CALL(IOCTL, fd, 0x80086601, &flags, 0) != 0) return;
  flags |= 0x00800000;
  TG_RT_CALL(IOCTL, fd, 0x40086602, &flags, 0);
}

/* Writers hold a shared lock on the file, which tells others that it is in use. */
TG_RT_COLD void tg_os_mark_in_use(int fd, int in_use) {
  uint64_t lock[4] = {in_use ? 0u : 2u, 0, 0, 0};
  TG_RT_CALL(FCNTL, fd, 37, lock, 0);
}
TG_RT_COLD int tg_os_is_in_use(int fd) {
  uint64_t lock[4] = {1, 0, 0, 0};
  return TG_RT_CALL(FCNTL, fd, 36, lock, 0) == 0 && (lock[0] & 0xffff) != 2;
}

/* Waits a quarter of a second at most. Closing the result unlocks the folder. */
TG_RT_COLD int tg_os_lock_folder(const char* path) {
  int fd = tg_os_open(path, TG_RT_OPEN_READ, 0);
  for (int i = 0; fd >= 0 && i < 250 && TG_RT_CALL(FLOCK, fd, 2 | 4, 0, 0) == -TG_RT_EAGAIN; ++i)
    tg_os_nap(1000);
  return fd;
}

/* Not to a pipe that is full, which would block, or that has no reader, which raises a signal. */
TG_RT_COLD void tg_os_print(const char* text, size_t size) {
  struct {
    int fd;
    short wanted, found;
  } stream = {2, 4 /* writable */, 0};
  int64_t no_wait[2] = {0, 0};
  tg_os_bytes line = {text, size};
  if (TG_RT_CALL(PPOLL, &stream, 1, no_wait, 0) < 0 || stream.found == stream.wanted)
    TG_RT_CALL(WRITEV, 2, &line, 1, 0);
}

/* --- Memory. The runtime never calls malloc, which the host may be instrumenting. --- */

TG_RT_COLD void* tg_os_map(size_t size, int flags, int fd, uint64_t position) {
  int saved = *tg_os_errno();
  void* memory = tg_os_libc_mmap(NULL, size, 3, flags, fd, (long)position);
  *tg_os_errno() = saved;
  return (intptr_t)memory == -1 ? NULL : memory;
}
TG_RT_COLD void* tg_os_allocate(size_t size) { return tg_os_map(size, 0x22, -1, 0); }
TG_RT_COLD void* tg_os_allocate_sparse(size_t size) {
  void* memory = tg_os_map(size, 0x4022, -1, 0);
  if (memory) TG_RT_CALL(MADVISE, memory, size, 15, 0); /* no huge pages */
  return memory;
}
TG_RT_COLD void* tg_os_map_file(int fd, uint64_t position, size_t size) {
  return tg_os_map(size, 1, fd, position);
}
TG_RT_COLD size_t tg_os_page_size(void) { return tg_os_getauxval(6); }

/* Doubles a zeroed array until it holds `needed` bytes. Returns NULL, and keeps it, on failure. */
TG_RT_COLD void* tg_os_grow(void* old, size_t* capacity, size_t needed) {
  if (needed <= *capacity) return old;
  size_t larger = *capacity ? *capacity : 4096;
  while (larger < needed) larger *= 2;
  void* memory = tg_os_allocate(larger);
  if (!memory) return NULL;
  if (old) {
    __builtin_memcpy(memory, old, *capacity);
    tg_os_unmap(old, *capacity);
  }
  *capacity = larger;
  return memory;
}

/* The mapping of the memory file `name` in this process. Finding it needs no symbol, so it works
 * with hidden visibility and RTLD_LOCAL, and after the library that made it has gone. */
TG_RT_COLD void* tg_os_find_named_memory(const char* name) {
  char chunk[2048], line[160];
  size_t length = 0;
  uintptr_t found = 0;
  int fd = tg_os_open("/proc/self/maps", TG_RT_OPEN_READ, 0);
  for (long size; fd >= 0 && !found && (size = tg_os_read(fd, chunk, sizeof chunk)) > 0;) {
    for (long i = 0; i < size && !found; ++i) {
      if (chunk[i] != '\n') {
        if (length < sizeof line - 1) line[length++] = chunk[i];
        continue;
      }
      line[length] = 0;
      length = 0;
      const char* file = __builtin_strstr(line, " /memfd:");
      if (!file || __builtin_strncmp(file + 8, name, __builtin_strlen(name)) != 0) continue;
      for (const char* digit = line; *digit != '-'; ++digit)
        found = found * 16 + (uintptr_t)(*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
    }
  }
  if (fd >= 0) tg_os_close(fd);
  return (void*)found;
}

/* Zeroed, and private, so that a forked child gets its own copy. Only the first page is named:
 * a file that long is allowed under nearly any limit on file size. */
TG_RT_COLD void* tg_os_make_named_memory(const char* name, size_t size) {
  void* memory = tg_os_allocate(size);
  int fd = memory ? tg_os_memory_file(name) : -1;
  if (fd < 0) return memory;
  tg_os_bytes zero = {"", 1};
  if (tg_os_append(fd, 0, &zero, 1) == 0) tg_os_libc_mmap(memory, 1, 3, 0x12, fd, 0);
  tg_os_close(fd);
  return memory;
}

/* --- Processes and threads --- */

TG_RT_COLD uint32_t tg_os_pid(void) { return (uint32_t)TG_RT_CALL(GETPID, 0, 0, 0, 0); }
TG_RT_COLD uint32_t tg_os_parent_pid(void) { return (uint32_t)TG_RT_CALL(GETPPID, 0, 0, 0, 0); }
TG_RT_COLD uint32_t tg_os_tid(void) { return (uint32_t)TG_RT_CALL(GETTID, 0, 0, 0, 0); }
TG_RT_COLD int tg_os_thread_is_gone(uint32_t pid, uint32_t tid) {
  return TG_RT_CALL(TGKILL, pid, tid, 0, 0) == -TG_RT_ESRCH;
}
/* `name` holds 16 bytes. */
TG_RT_COLD void tg_os_thread_name(char* name) { TG_RT_CALL(PRCTL, 16, name, 0, 0); }
TG_RT_COLD long tg_os_command_line(char* text, size_t capacity) {
  return tg_os_read_text("/proc/self/cmdline", text, capacity);
}

/* A set-user-id program must not let its caller choose a file to write. */
TG_RT_COLD const char* tg_os_variable(const char* name) {
  const char* value = tg_os_getauxval(23) ? NULL : tg_os_getenv(name);
  return value && *value ? value : NULL;
}

/* The kernel keeps time by the cycle counter only while that is steady and equal on all cores. */
TG_RT_COLD int tg_os_ticks_are_steady(void) {
  char source[32];
  tg_os_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                  sizeof source);
  return TG_RT_BY_CPU(__builtin_strcmp(source, "tsc\n") == 0, 1);
}

/* Puts off signals, and returns the old mask. Faults cannot wait (ILL, TRAP, BUS, FPE, SEGV, SYS),
 * and 32 to 34 are the C library's. */
TG_RT_COLD uint64_t tg_os_defer_signals(void) {
  uint64_t deferred = ~UINT64_C(0x3c00004d8), old = 0;
  TG_RT_CALL(SIGPROCMASK, 0, &deferred, &old, sizeof old);
  return old;
}
TG_RT_COLD void tg_os_restore_signals(uint64_t mask) {
  TG_RT_CALL(SIGPROCMASK, 2, &mask, 0, sizeof mask);
}

TG_RT_COLD int tg_os_handle_signal(int number, void (*handler)(int)) {
  struct {
    void (*handler)(int);
    uint64_t mask[16], flags, restorer;
  } action = {handler, {0}, 0x10000000 /* restart interrupted calls */, 0};
  return tg_os_sigaction(number, &action, NULL);
}

/* NULL in a program that has no loader. A NULL `library` stands for all that are loaded. */
TG_RT_COLD void* tg_os_symbol(void* library, const char* name) {
  void* (*volatile look_up)(void*, const char*) = tg_os_dlsym;
  return look_up ? look_up(library, name) : NULL;
}

TG_RT_COLD void* tg_os_load_library(const char* path) {
  void* (*load)(const char*, int) = NULL;
  void* symbol = tg_os_symbol(NULL, "dlopen");
  __builtin_memcpy(&load, &symbol, sizeof load);
  return load ? load(path, 1) : NULL;
}

TG_RT_COLD void tg_os_make_recursive_mutex(void* mutex) {
  uint64_t attribute = 0;
  tg_os_mutex_kind(&attribute, 1);
  tg_os_mutex_make(mutex, &attribute);
}

/* Looked up by name, so that a static program links without a warning. */
TG_RT_COLD void tg_os_pin_library(const void* address) {
  int (*find)(const void*, const char**) = NULL;
  void* (*load)(const char*, int) = NULL;
  const char* library[4] = {NULL, NULL, NULL, NULL};
  void* symbols[2] = {tg_os_symbol(NULL, "dladdr"), tg_os_symbol(NULL, "dlopen")};
  __builtin_memcpy(&find, &symbols[0], sizeof find);
  __builtin_memcpy(&load, &symbols[1], sizeof load);
  if (find && load && find(address, library) && library[0]) load(library[0], 1 | 4 | 0x1000);
}

/* --- This thread's context switches, which perf gives to any user up to paranoia level 2 --- */

enum { TG_RT_SWITCH_PAGES = 16 };

typedef struct tg_os_switch {
  int64_t time;
  int is_out, is_preempted, is_loss;
} tg_os_switch;

TG_RT_COLD uint64_t* tg_os_watch_switches(void) {
  uint64_t request[12] = {0};
  request[0] = 1 | (uint64_t)sizeof request << 32; /* a software event... */
  request[1] = 9;                                  /* ...that counts nothing */
  request[3] = 4;                                  /* records carry a time */
  /* exclude_kernel, exclude_hv, sample_id_all, use_clockid, context_switch */
  request[5] = 1u << 5 | 1u << 6 | 1u << 18 | 1u << 25 | 1u << 26;
  request[11] = (uint64_t)TG_RT_MONOTONIC_CLOCK << 32;
  int fd = (int)tg_os_call(TG_RT_SYS_PERF_EVENT_OPEN, (long)request, 0, -1, -1, 8);
  if (fd < 0) return NULL;
  void* ring = tg_os_map_file(fd, 0, (1 + TG_RT_SWITCH_PAGES) * tg_os_page_size());
  tg_os_close(fd);
  return (uint64_t*)ring;
}

TG_RT_COLD void tg_os_unwatch_switches(uint64_t* ring) {
  tg_os_unmap(ring, (1 + TG_RT_SWITCH_PAGES) * tg_os_page_size());
}

TG_RT_INLINE int tg_os_has_switch(const uint64_t* ring) {
  return __atomic_load_n(&ring[128], __ATOMIC_ACQUIRE) != ring[129];
}

TG_RT_COLD tg_os_switch tg_os_next_switch(uint64_t* ring) {
  const uint64_t* data = ring + ring[130] / 8;
  uint64_t words = ring[131] / 8, tail = ring[129];
  uint64_t head = data[tail / 8 % words], size = head >> 48;
  tg_os_switch found = {(int64_t)data[((tail + size) / 8 - 1) % words], (int)(head >> 45 & 1),
                        (int)(head >> 46 & 1), (uint32_t)head != 14};
  __atomic_store_n(&ring[129], tail + size, __ATOMIC_RELEASE);
  return found;
}
