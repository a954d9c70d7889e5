/* The data that all copies of the runtime in a process share, and its lock.
 *
 * These layouts and their meaning are ABI 1. A release may add fields at the end of a struct,
 * within its reserved size, if zero keeps the old behaviour. Any other change takes a new number
 * here and in the `abi1` symbols. Copies with different numbers share no memory; each joins the
 * recording as a writer of its own, as a child process does. */
#ifndef TG_RT_ABI_NAME
#define TG_RT_ABI_NAME "traceglass-abi1."
#endif

enum {
  TG_RT_SHARED_BYTES = 1 << 17,
  TG_RT_THREAD_BYTES = 1024,
  TG_RT_BUSY = 0,
  TG_RT_MAX_SITES = (1 << 24) - 1,
  TG_RT_MAX_TEXT = 2000, /* of a string in a definition */
  TG_RT_STACK_SPANS = 1 << 15,
  TG_RT_TOKEN_BITS = 40 /* above them a token has its stream, and a flag */
};

TG_RT_CLOSE /* tg_rt_site, which is global, names this type */
    typedef struct tg_rt_entry {
  uint64_t plain_id; /* the id while the site is defined in the file and simply on; otherwise 0 */
  uint32_t id;
  uint32_t status;
  uint32_t is_defined;
  struct tg_rt_entry* next_in_bucket;
  tg_rt_site site; /* with strings of its own */
  void *itt_domain, *itt_name, *itt_counter;
} tg_rt_entry;
TG_RT_OPEN

typedef struct tg_rt_rule {
  struct tg_rt_rule* next;
  const char* pattern;
  int status;
} tg_rt_rule;

typedef struct tg_rt_buffer {
  struct tg_rt_buffer* next;
  tg_rt_block* block;
  void* mapping;
  size_t mapping_size;
  uint32_t capacity;
} tg_rt_buffer;

enum {
  TG_RT_SCOPE_HIDDEN = 1, /* not recorded; on the stack only to skip what is nested */
  TG_RT_SCOPE_MUTES = 2,
  TG_RT_SCOPE_PROVISIONAL = 4,
  TG_RT_SCOPE_ANCHORED = 8,
  TG_RT_SCOPE_HAS_CPU = 16,
  TG_RT_SCOPE_HAS_COUNTS = 32,
  TG_RT_SCOPE_FORWARDED = 64 /* open as a task of ITT too */
};

/* A span on its thread's stack. The fast path sets the first four fields. */
typedef struct tg_rt_open_span {
  uint64_t token;
  int64_t start;
  uint32_t site;
  uint32_t flags;
  uint64_t children, skipped; /* see tg_rt_counts */
  int64_t cpu;
} tg_rt_open_span;

enum { TG_RT_OFF_CPU_SPAN = 1, TG_RT_OFF_CPU_THREAD = 2 };

typedef struct tg_rt_settings {
  uint64_t level, paused, max_depth, max_children, ring_bytes, off_cpu, system_clock;
  uint64_t slow_ns, signal;
  const char* slow_pattern;
  uint64_t itt;
  uint64_t reserved[7];
} tg_rt_settings;

/* Turns counter ticks into nanoseconds for the next `horizon` ticks. */
typedef struct tg_rt_clock {
  uint64_t ticks, horizon, scale; /* nanoseconds per tick, times 2^32 */
  int64_t time;
  uint64_t anchor_ticks; /* where the measurement of `scale` began */
  int64_t anchor_time;
} tg_rt_clock;

typedef struct tg_rt_thread {
  /* The fast path points `top` at `stack_end` while it runs, and the slow path sets `ready` to
   * TG_RT_BUSY. That is how a signal handler knows to keep out. */
  tg_rt_open_span *top, *stack_end;
  uint64_t ready;  /* the clock's horizon */
  uint64_t limit;  /* `capacity`, or 0 to shut the fast path; any thread may set it to 0 */
  uint64_t* words; /* words[-1] is the block's `published`, and the fast path's cursor */
  uint64_t origin; /* plus the words used, the token of a span that has just begun */
  int64_t last;    /* the stream's clock */
  tg_rt_clock clock;

  struct tg_rt_shared* shared;
  struct tg_rt_thread* next;
  tg_rt_buffer* buffer;
  uint64_t epoch, generation, offset, lost, unplaced, interrupted;
  int64_t latest;         /* the last time that the slow path read */
  tg_rt_open_span* stack; /* stack[0] stands for the thread itself */
  uint64_t used;          /* the slow path's cursor */
  uint64_t other_tokens, nothing_published;
  uint32_t capacity, provisional, stream, tid, muted, is_careful;
  uint64_t* switches;
  int64_t off_cpu_since, cpu_sample_time, cpu_sample;
  uint32_t was_preempted, is_named, interruption_notes;
  tg_rt_settings settings;
  char name[128];
} tg_rt_thread;

typedef struct tg_rt_shared {
  uint32_t gate; /* see tg_rt_gate */
  uint32_t pid;
  uint64_t epoch;      /* changes whenever threads must look at this struct again */
  uint64_t generation; /* changes with the recording */
  uint64_t apart[5];   /* keeps the lock off the cache line that every span reads */

  uint64_t mutex[8];
  unsigned long owner;
  uint64_t owner_signals; /* the mask that it had */
  unsigned long forker;   /* the thread that is inside fork */
  int64_t fork_deadline;
  uint32_t lock_depth;
  unsigned thread_key;
  char *arena, *arena_end;
  tg_rt_settings settings;

  int is_open, fd, has_complained, has_chosen_clock, has_run, has_wrapped;
  uint32_t opener, writer, first_stream, last_stream, snapshots;
  uint64_t device, inode, mark, definitions_offset, ring_bytes, buffer_bytes, last_track;
  int64_t last_slow_snapshot;
  tg_rt_file_header* header;
  tg_rt_buffer *spare, *last_spare, *unused_buffers;
  tg_rt_thread *threads, *unused_threads;
  uint32_t next_to_probe;

  tg_rt_entry** entries;
  size_t entries_bytes;
  uint32_t entry_count, has_unsaved_sites;
  tg_rt_rule* rules;

  int is_exported;
  const char* replaced_variables[2];
  uint64_t listener[TG_RT_LISTENER_BYTES / 8];
  char process_name[128];
  tg_rt_string path;
  tg_rt_entry* buckets[8192];
  uint64_t scratch[2048];

  struct tg_rt_itt* itt; /* once a collector is loaded */
  int has_tried_itt, is_open_for_itt;
} tg_rt_shared;

typedef char tg_rt_fits[sizeof(tg_rt_shared) <= TG_RT_SHARED_BYTES &&
                                sizeof(tg_rt_thread) <= TG_RT_THREAD_BYTES
                            ? 1
                            : -1];

/* One of each per executable or library, however many of its files include the runtime. */
#define TG_RT_PER_MODULE __attribute__((weak, visibility("hidden")))
TG_RT_PER_MODULE uint32_t tg_rt_unattached __asm__("tg_rt_unattached_abi1") = UINT32_MAX;
TG_RT_PER_MODULE const uint32_t* tg_rt_gate = &tg_rt_unattached;
TG_RT_PER_MODULE tg_rt_shared* tg_rt_process __asm__("tg_rt_process_abi1") = NULL;
TG_RT_PER_MODULE __thread tg_rt_thread* tg_rt_self __asm__("tg_rt_self_abi1") = NULL;

#define TG_RT_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define TG_RT_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* The shared state; NULL only without memory. */
TG_RT tg_rt_shared* tg_rt_attach(void);

TG_RT void tg_rt_notice_fork(tg_rt_shared* shared);

TG_RT_COLD int tg_rt_awaits_fork(tg_rt_shared* shared) {
  unsigned long forker = TG_RT_LOAD(shared->forker);
  return forker && forker != tg_os_self() &&
         tg_os_time(TG_RT_MONOTONIC_CLOCK) < TG_RT_LOAD(shared->fork_deadline);
}

/* It spins first: the longest holder is a write of tens of microseconds, about what a sleep would
 * cost. */
TG_RT_COLD void tg_rt_take_mutex(tg_rt_shared* shared) {
  for (;;) {
    while (tg_rt_awaits_fork(shared)) tg_os_nap(100);
    for (int i = 0; i < 20000 && TG_RT_LOAD(shared->owner) != 0; ++i) continue;
    tg_os_mutex_lock(shared->mutex);
    if (!tg_rt_awaits_fork(shared)) return;
    tg_os_mutex_unlock(shared->mutex);
  }
}

/* Recursive. Signals wait meanwhile: a handler that calls exit or longjmp would keep the lock, and
 * every other thread would hang on it. */
TG_RT_COLD void tg_rt_lock(tg_rt_shared* shared) {
  unsigned long self = tg_os_self();
  if (TG_RT_LOAD(shared->owner) != self) {
    uint64_t signals = tg_os_defer_signals();
    if (TG_RT_LOAD(shared->forker) == self) tg_rt_notice_fork(shared);
    tg_rt_take_mutex(shared);
    TG_RT_STORE(shared->owner, self);
    shared->owner_signals = signals;
  }
  ++shared->lock_depth;
}

TG_RT_COLD void tg_rt_unlock(tg_rt_shared* shared) {
  if (--shared->lock_depth != 0) return;
  uint64_t signals = shared->owner_signals;
  TG_RT_STORE(shared->owner, 0);
  tg_os_mutex_unlock(shared->mutex);
  tg_os_restore_signals(signals);
}

TG_RT_COLD tg_rt_shared* tg_rt_attach_and_lock(void) {
  tg_rt_shared* shared = tg_rt_attach();
  if (shared) tg_rt_lock(shared);
  return shared;
}

/* Makes every thread notice a change. Needs the lock. */
TG_RT_COLD void tg_rt_announce(tg_rt_shared* shared) {
  uint64_t level = shared->settings.level ? shared->settings.level : TG_DEBUG;
  __atomic_add_fetch(&shared->epoch, 1, __ATOMIC_SEQ_CST);
  for (tg_rt_thread* thread = shared->threads; thread; thread = thread->next)
    __atomic_store_n(&thread->limit, 0, __ATOMIC_SEQ_CST);
  TG_RT_STORE(shared->gate, (uint32_t)(!shared->is_open          ? 0
                                       : shared->settings.paused ? 1
                                                                 : level + 1));
}

/* Zeroed memory that is never freed. Needs the lock. */
TG_RT_COLD void* tg_rt_keep(tg_rt_shared* shared, size_t size) {
  size = (size + 63) / 64 * 64;
  if ((size_t)(shared->arena_end - shared->arena) < size) {
    size_t bytes = size + (1 << 18);
    char* memory = (char*)tg_os_allocate(bytes);
    if (!memory) return NULL;
    shared->arena = memory;
    shared->arena_end = memory + bytes;
  }
  shared->arena += size;
  return shared->arena - size;
}

TG_RT_COLD const char* tg_rt_keep_text(tg_rt_shared* shared, const char* text) {
  if (!text) return NULL;
  size_t size = __builtin_strlen(text) + 1;
  void* copy = tg_rt_keep(shared, size);
  return copy ? (const char*)__builtin_memcpy(copy, text, size) : "";
}
