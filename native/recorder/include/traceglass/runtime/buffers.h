/* A thread's buffer: a block of the file, mapped, so that each record outlives the process as soon
 * as it is published. A full buffer is copied to the end of the file and used again, which costs
 * less than faulting in new pages and turns a full disk into an error code. In ring mode it is
 * swapped for the oldest one instead. */

enum {
  TG_RT_SMALL_BUFFER = 1 << 10, /* words; most threads never need more */
  TG_RT_LARGE_BUFFER = 1 << 16,
  TG_RT_CLOCK_WORDS = 3,
  TG_RT_STILL_OPEN_WORDS = 3,
  TG_RT_PREAMBLE_WORDS = 40, /* at most, for CLOCK, THREAD and RESUME */
  TG_RT_RETRY_EVERY = 4096   /* records, while there is no room for a buffer */
};

TG_RT_INLINE void tg_rt_publish(tg_rt_thread* thread, uint64_t published) {
  TG_RT_STORE(thread->words[-1], published); /* the last field of the block's header */
}

/* Brings the slow path's cursor up to date. It lies in a file, so it is not trusted. */
TG_RT_INLINE void tg_rt_fetch_cursor(tg_rt_thread* thread) {
  uint32_t used = (uint32_t)thread->words[-1];
  thread->used = used < thread->capacity ? used : thread->capacity;
}

/* --- The pool; needs the lock --- */

TG_RT_COLD void tg_rt_unmap_buffer(tg_rt_shared* shared, tg_rt_buffer* buffer) {
  tg_os_unmap(buffer->mapping, buffer->mapping_size);
  buffer->next = shared->unused_buffers;
  shared->unused_buffers = buffer;
}

/* Its records stay in the file until another thread takes it. */
TG_RT_COLD void tg_rt_add_spare(tg_rt_shared* shared, tg_rt_buffer* buffer) {
  buffer->next = NULL;
  *(shared->spare ? &shared->last_spare->next : &shared->spare) = buffer;
  shared->last_spare = buffer;
}

TG_RT_COLD tg_rt_buffer* tg_rt_take_spare(tg_rt_shared* shared, uint32_t capacity) {
  tg_rt_buffer* previous = NULL;
  for (tg_rt_buffer* buffer = shared->spare; buffer; previous = buffer, buffer = buffer->next) {
    if (buffer->capacity < capacity) continue;
    *(previous ? &previous->next : &shared->spare) = buffer->next;
    if (shared->last_spare == buffer) shared->last_spare = previous;
    return buffer;
  }
  return NULL;
}

/* Writing the zeros reserves the space, so no store to the mapping can fail. */
TG_RT_COLD long tg_rt_append_buffer(tg_rt_shared* shared, uint32_t capacity) {
  size_t bytes = (size_t)capacity * 8;
  void* zeros = tg_os_allocate(bytes);
  if (!zeros) return -1;
  tg_rt_block block = tg_rt_make_block(shared, TG_RT_BLOCK_BUFFER, capacity), found;
  long position = -1;
  /* Forked processes share the file position, so it may already be another's. */
  for (int attempt = 0; attempt < 8 && position < 0; ++attempt) {
    block.offset = tg_rt_random() >> 8;
    if (tg_rt_append_block(shared, &block, zeros) != 0) break;
    position = tg_os_position(shared->fd) - (long)(sizeof block + bytes + 8);
    if (position % 8 != 0 || !tg_os_read_at(shared->fd, &found, sizeof found, (uint64_t)position) ||
        __builtin_memcmp(&found, &block, sizeof block) != 0)
      position = -1;
  }
  tg_os_unmap(zeros, bytes);
  return position;
}

TG_RT_COLD tg_rt_buffer* tg_rt_new_buffer(tg_rt_shared* shared, uint32_t capacity) {
  if (!shared->unused_buffers)
    shared->unused_buffers = (tg_rt_buffer*)tg_rt_keep(shared, sizeof(tg_rt_buffer));
  tg_rt_buffer* buffer = shared->unused_buffers;
  long position = buffer ? tg_rt_append_buffer(shared, capacity) : -1;
  if (position < 0) return NULL;
  size_t slack = (size_t)position % tg_os_page_size();
  buffer->mapping_size = slack + sizeof(tg_rt_block) + (size_t)capacity * 8;
  buffer->mapping = tg_os_map_file(shared->fd, (size_t)position - slack, buffer->mapping_size);
  if (!buffer->mapping) return NULL;
  buffer->block = (tg_rt_block*)(void*)((char*)buffer->mapping + slack);
  buffer->capacity = capacity;
  shared->unused_buffers = buffer->next;
  shared->buffer_bytes += (size_t)capacity * 8;
  return buffer;
}

TG_RT_COLD void tg_rt_note_wrap(tg_rt_shared* shared) {
  shared->has_wrapped = 1;
  tg_rt_note(
      "ring_overwritten", "info",
      "The ring was full and dropped its oldest records; raise TRACEGLASS_RING to keep more");
}

TG_RT_COLD tg_rt_buffer* tg_rt_take_buffer(tg_rt_shared* shared, uint32_t needed, uint32_t wanted) {
  tg_rt_buffer* buffer = NULL;
  if (!shared->ring_bytes) {
    buffer = tg_rt_take_spare(shared, wanted);
  } else if (shared->buffer_bytes + (size_t)wanted * 8 > shared->ring_bytes) {
    buffer = tg_rt_take_spare(shared, needed);
    if (buffer && !shared->has_wrapped) tg_rt_note_wrap(shared);
  }
  if (!buffer) buffer = tg_rt_new_buffer(shared, wanted);
  return buffer ? buffer : tg_rt_take_spare(shared, needed);
}

TG_RT_COLD uint64_t tg_rt_count_records(const uint64_t* words, uint64_t size) {
  uint64_t count = 0;
  for (uint32_t at = 0; at < size;) {
    uint64_t kind = words[at] & 0xff, length = words[at] >> 8 & 0xffffff;
    count += kind == TG_RT_WORD_LEAF
                 ? 2
                 : kind < TG_RT_FIRST_ITEM || (kind >= TG_RT_BEGIN && kind != TG_RT_SKIPPED);
    at += kind < TG_RT_FIRST_ITEM || length == 0 ? 1 : (uint32_t)length;
  }
  return count;
}

TG_RT_COLD int tg_rt_seal(tg_rt_thread* thread) {
  tg_rt_block block = tg_rt_make_block(thread->shared, TG_RT_BLOCK_SEALED, (uint32_t)thread->used);
  block.stream = thread->stream;
  block.tid = thread->tid;
  block.offset = thread->offset;
  return tg_rt_append_block(thread->shared, &block, thread->words);
}

TG_RT_COLD void tg_rt_forget_buffer(tg_rt_thread* thread) {
  thread->offset += thread->used;
  thread->buffer = NULL;
  thread->words = &thread->nothing_published + 1;
  thread->used = thread->capacity = 0;
}

/* --- Writing; the thread is inside the runtime --- */

/* The caller has made room. */
TG_RT_COLD void tg_rt_put(tg_rt_thread* thread, tg_rt_item item) {
  thread->used += tg_rt_encode(&item, 0, thread->words + thread->used);
}

/* Lets a reader carry on from here when what came before is gone. */
TG_RT_COLD void tg_rt_put_context(tg_rt_thread* thread, uint32_t room) {
  const tg_rt_open_span* span;
  const uint32_t unseen = TG_RT_SCOPE_HIDDEN | TG_RT_SCOPE_PROVISIONAL;
  uint64_t depth = 0;
  for (span = thread->stack + 1; span <= thread->top; ++span) depth += !(span->flags & unseen);
  tg_rt_arg lost[] = {tg_rt_uint("lost", thread->lost), tg_rt_uint("unplaced", thread->unplaced)};
  tg_rt_item resume = tg_rt_make_item(TG_RT_RESUME, 0, depth, lost, thread->unplaced ? 2 : 1);
  tg_rt_put(thread, resume);
  for (span = thread->stack + 1; span <= thread->top && thread->used < room; ++span)
    if (!(span->flags & unseen))
      tg_rt_put(thread, tg_rt_timed_item(TG_RT_STILL_OPEN, span->site, span->start, 0));
}

TG_RT_COLD void tg_rt_start_buffer(tg_rt_thread* thread, tg_rt_buffer* buffer, uint32_t needed) {
  /* Readers check these fields before and after they copy, so the order matters. */
  tg_rt_block* block = buffer->block;
  TG_RT_STORE(block->published, 0);
  TG_RT_STORE(block->stream, thread->stream);
  TG_RT_STORE(block->tid, thread->tid);
  (void)__atomic_exchange_n(&block->offset, thread->offset, __ATOMIC_SEQ_CST);
  thread->buffer = buffer;
  thread->words = (uint64_t*)(void*)(block + 1);
  thread->capacity = buffer->capacity;
  thread->origin = ((uint64_t)thread->stream << TG_RT_TOKEN_BITS) + thread->offset;

  if (!thread->is_named) tg_os_thread_name(thread->name);
  tg_rt_arg name = tg_rt_text("name", thread->name);
  if (thread->last == 0) thread->last = thread->latest;
  tg_rt_put(thread, tg_rt_timed_item(TG_RT_CLOCK, 0, thread->last, 0));
  tg_rt_put(thread, tg_rt_make_item(TG_RT_THREAD, 0, 0, &name, 1));
  tg_rt_put_context(thread, (thread->capacity - needed) / 2);
  tg_rt_publish(thread, thread->used);
}

TG_RT_COLD uint32_t tg_rt_buffer_size(const tg_rt_thread* thread, uint32_t needed) {
  uint64_t ring_share = thread->shared->ring_bytes / 8 / 32;
  uint32_t size = TG_RT_SMALL_BUFFER;
  if (thread->buffer)
    size = thread->capacity < TG_RT_LARGE_BUFFER / 8 ? TG_RT_LARGE_BUFFER / 8
                                                     : (uint32_t)TG_RT_LARGE_BUFFER;
  while (ring_share && size > ring_share && size > TG_RT_SMALL_BUFFER) size /= 2;
  while (size < needed) size *= 2;
  return size;
}

/* Any buffer of a ring may come to be the oldest, so each must list all the open spans. That list
 * may take half of a buffer. */
TG_RT_COLD uint32_t tg_rt_room_for_context(const tg_rt_thread* thread) {
  uint32_t depth = (uint32_t)(thread->top - thread->stack);
  return thread->shared->ring_bytes ? 2 * (TG_RT_PREAMBLE_WORDS + depth * TG_RT_STILL_OPEN_WORDS)
                                    : 0;
}

/* Moves on to a buffer with room for `words`. Needs the lock. */
TG_RT_COLD int tg_rt_change_buffer(tg_rt_thread* thread, uint32_t words) {
  tg_rt_shared* shared = thread->shared;
  uint32_t needed = words + TG_RT_SMALL_BUFFER / 4;
  uint32_t ample = needed + tg_rt_room_for_context(thread),
           wanted = tg_rt_buffer_size(thread, ample);
  tg_rt_buffer *old = thread->buffer, *next = NULL;
  int is_dropped = old && !shared->ring_bytes && tg_rt_seal(thread) != 0;
  if (!old || shared->ring_bytes || (old->capacity < wanted && !is_dropped))
    next = tg_rt_take_buffer(shared, ample, wanted);
  if (!next && old && old->capacity >= needed) next = old;
  if (!next) return 0;
  if (is_dropped) {
    thread->lost += tg_rt_count_records(thread->words, thread->used);
    if (shared->has_unsaved_sites) tg_rt_forget_definitions(shared);
  }
  tg_rt_forget_buffer(thread);
  if (old && old != next) tg_rt_add_spare(shared, old);
  tg_rt_start_buffer(thread, next, needed);
  thread->unplaced = 0;
  return 1;
}

/* Returns whether there is room for `words` now. If not, the record is counted as dropped. */
TG_RT_COLD int tg_rt_make_room(tg_rt_thread* thread, uint32_t words) {
  tg_rt_shared* shared = thread->shared;
  int has_room = 0;
  tg_rt_lock(shared);
  if (thread->generation == shared->generation) {
    if (thread->buffer || thread->unplaced % TG_RT_RETRY_EVERY == 0)
      has_room = tg_rt_change_buffer(thread, words);
    if (!has_room) {
      ++thread->unplaced;
      __atomic_add_fetch(&shared->header->unplaced, 1, __ATOMIC_RELAXED);
    }
  }
  tg_rt_unlock(shared);
  return has_room;
}

TG_RT_INLINE int tg_rt_reserve(tg_rt_thread* thread, uint32_t words) {
  words += TG_RT_CLOCK_WORDS;
  return thread->used + words <= thread->capacity || tg_rt_make_room(thread, words);
}

/* Advances the stream's clock to `time`, and returns the step for the record's first word. */
TG_RT uint64_t tg_rt_step_to(tg_rt_thread* thread, int64_t time) {
  uint64_t delta = (uint64_t)(time - thread->last);
  thread->last = time;
  if (delta >> 32 == 0) return delta;
  tg_rt_put(thread, tg_rt_timed_item(TG_RT_CLOCK, 0, time, 0));
  return 0;
}

/* Returns the span's token. */
TG_RT_INLINE uint64_t tg_rt_put_begin(const tg_rt_thread* thread, uint64_t* words, uint64_t used,
                                      uint64_t site, uint64_t delta) {
  words[used] = TG_RT_WORD_BEGIN + (site << 8) + (delta << 32);
  TG_RT_STORE(words[-1], used + 1);
  return thread->origin + used + 1;
}

/* A short span with nothing inside becomes one word, by one store over its begin. */
TG_RT_INLINE void tg_rt_put_end(const tg_rt_thread* thread, uint64_t* words, uint64_t used,
                                uint64_t token, uint64_t delta) {
  if (thread->origin + used == token) {
    uint64_t begin = words[used - 1];
    if (__builtin_expect((begin >> 32 | delta) <= 0xffff, 1)) {
      TG_RT_STORE(words[used - 1], begin + (TG_RT_WORD_LEAF - TG_RT_WORD_BEGIN) + (delta << 48));
      return;
    }
  }
  words[used] = TG_RT_WORD_END + (delta << 32);
  TG_RT_STORE(words[-1], used + 1);
}

TG_RT uint64_t tg_rt_put_begin_at(tg_rt_thread* thread, uint32_t site, int64_t time) {
  uint64_t delta = tg_rt_step_to(thread, time);
  return tg_rt_put_begin(thread, thread->words, thread->used++, site, delta);
}

/* Provisional spans are the top of the stack. Something is about to be recorded inside them, so
 * they are here to stay. */
TG_RT __attribute__((noinline)) void tg_rt_confirm_provisional(tg_rt_thread* thread) {
  tg_rt_open_span* span = thread->top + 1 - thread->provisional;
  thread->provisional = 0;
  tg_rt_publish(thread, thread->used);
  for (; span <= thread->top; ++span) {
    if (tg_rt_reserve(thread, 1)) tg_rt_put_begin_at(thread, span->site, span->start);
    span->flags &= ~(uint32_t)TG_RT_SCOPE_PROVISIONAL;
  }
}

/* Writes an item that happens at `time`. With 0, the item leaves the stream's clock alone. */
TG_RT __attribute__((noinline)) int tg_rt_write(tg_rt_thread* thread, const tg_rt_item* item,
                                                int64_t time) {
  if (thread->provisional) tg_rt_confirm_provisional(thread);
  if (!tg_rt_reserve(thread, tg_rt_encode(item, 0, NULL))) return 0;
  uint64_t delta = time ? tg_rt_step_to(thread, time) : 0;
  thread->used += tg_rt_encode(item, delta, thread->words + thread->used);
  tg_rt_publish(thread, thread->used);
  return 1;
}

/* Reports a problem in the thread's own stream; a reader adds up the counts of one code. */
TG_RT_COLD void tg_rt_write_note(tg_rt_thread* thread, const char* code, const char* severity,
                                 uint64_t count, const char* message) {
  tg_rt_arg args[] = {tg_rt_text("code", code), tg_rt_text("severity", severity),
                      tg_rt_text("message", message)};
  tg_rt_item item = tg_rt_make_item(TG_RT_NOTE, 0, count, args, 3);
  tg_rt_write(thread, &item, 0);
}
