/* Follows the recording's file as another process would, and turns it into sealed blocks only.
 * It takes no lock and makes only system calls, so a signal handler may use it. */

typedef struct tg_rt_watched {
  uint64_t position;
  tg_rt_block block; /* as last seen */
  uint64_t sent;     /* words of that filling already handed over */
  uint64_t last_word;
} tg_rt_watched;

struct tg_rt_cursor {
  int fd, has_begun;
  tg_rt_file_header header;
  uint64_t searched, sent; /* file positions: for buffers, and for sealed blocks */
  tg_rt_watched* buffers;
  size_t buffer_count, buffers_bytes;
  char* copies;
  size_t copies_size, copies_bytes;
  uint64_t chunk[8192];
};

TG_RT_COLD_API void tg_rt_cursor_close(tg_rt_cursor* cursor) {
  if (!cursor) return;
  if (cursor->fd >= 0) tg_os_close(cursor->fd);
  if (cursor->buffers) tg_os_unmap(cursor->buffers, cursor->buffers_bytes);
  if (cursor->copies) tg_os_unmap(cursor->copies, cursor->copies_bytes);
  tg_os_unmap(cursor, sizeof *cursor);
}

/* Takes over `fd`, which may be an error. `mark` says which recording it must be; 0 takes any. */
TG_RT_COLD tg_rt_cursor* tg_rt_cursor_on(int fd, uint64_t mark) {
  if (fd < 0) return NULL;
  tg_rt_file_header header;
  int is_wanted = tg_os_read_at(fd, &header, sizeof header, 0) && header.magic == TG_RT_MAGIC &&
                  (!mark || header.mark == mark);
  tg_rt_cursor* cursor = is_wanted ? (tg_rt_cursor*)tg_os_allocate(sizeof *cursor) : NULL;
  if (!cursor) {
    tg_os_close(fd);
    return NULL;
  }
  cursor->fd = fd;
  cursor->header = header;
  cursor->searched = cursor->sent = header.size;
  return cursor;
}

TG_RT_COLD uint64_t tg_rt_block_bytes(const tg_rt_block* block) {
  return sizeof *block + (uint64_t)block->capacity * 8 + 8;
}

TG_RT_COLD int tg_rt_read_block(const tg_rt_cursor* cursor, uint64_t position, tg_rt_block* block) {
  uint64_t trailer;
  return tg_os_read_at(cursor->fd, block, sizeof *block, position) &&
         block->mark == cursor->header.mark &&
         tg_os_read_at(cursor->fd, &trailer, 8, position + tg_rt_block_bytes(block) - 8) &&
         trailer == (~block->mark ^ block->capacity);
}

/* Finds the first whole block from `*position` on. It passes over a write that was cut short only
 * if a whole block follows, since at the end of the file the write may still be under way. */
TG_RT_COLD int tg_rt_next_block(tg_rt_cursor* cursor, uint64_t* position, tg_rt_block* block) {
  uint64_t at = *position;
  tg_rt_block first;
  while (!tg_rt_read_block(cursor, at, block)) {
    at += 8;
    long words = tg_os_read_some_at(cursor->fd, cursor->chunk, sizeof cursor->chunk, at) / 8;
    if (words <= 0) return 0;
    for (long i = 0; i < words && cursor->chunk[i] != cursor->header.mark; ++i) at += 8;
  }
  if (at != *position && tg_rt_read_block(cursor, *position, &first)) {
    *block = first; /* it was completed during the search */
  } else {
    *position = at;
  }
  return 1;
}

TG_RT_COLD int tg_rt_find_buffers(tg_rt_cursor* cursor) {
  tg_rt_block block;
  for (; tg_rt_next_block(cursor, &cursor->searched, &block);
       cursor->searched += tg_rt_block_bytes(&block)) {
    if (block.kind != TG_RT_BLOCK_BUFFER) continue;
    void* buffers = tg_os_grow(cursor->buffers, &cursor->buffers_bytes,
                               (cursor->buffer_count + 1) * sizeof(tg_rt_watched));
    if (!buffers) return TG_RT_ENOMEM;
    cursor->buffers = (tg_rt_watched*)buffers;
    cursor->buffers[cursor->buffer_count++].position = cursor->searched;
  }
  return 0;
}

TG_RT_COLD int tg_rt_same_filling(const tg_rt_block* a, const tg_rt_block* b) {
  return a->stream == b->stream && a->offset == b->offset;
}

/* Notes what each buffer holds. Returns whether any has been refilled since the last look. */
TG_RT_COLD int tg_rt_look_at_buffers(tg_rt_cursor* cursor) {
  int has_changed = 0;
  for (size_t i = 0; i < cursor->buffer_count; ++i) {
    tg_rt_watched* buffer = &cursor->buffers[i];
    tg_rt_block block;
    if (!tg_os_read_at(cursor->fd, &block, sizeof block, buffer->position)) continue;
    if (!tg_rt_same_filling(&block, &buffer->block)) {
      buffer->sent = 0;
      has_changed = 1;
    }
    buffer->block = block;
  }
  return has_changed;
}

/* Copies the news of one buffer as a sealed block, unless the buffer is refilled meanwhile. The
 * last word sent goes again, because a begin there may have become a leaf. */
TG_RT_COLD int tg_rt_copy_buffer(tg_rt_cursor* cursor, tg_rt_watched* buffer, int last) {
  tg_rt_block piece, after;
  if (!tg_rt_read_block(cursor, buffer->position, &piece) ||
      !tg_rt_same_filling(&piece, &buffer->block))
    return 0;
  uint64_t end = (uint32_t)piece.published, provisional = last ? piece.published >> 32 : 0;
  uint64_t first = buffer->sent ? buffer->sent - 1 : 0;
  if (end <= first || end + provisional > piece.capacity) return 0;
  piece.kind = TG_RT_BLOCK_SEALED;
  piece.capacity = (uint32_t)(end + provisional - first);
  piece.offset += first;
  piece.published = (end - first) | provisional << 32;

  size_t size = cursor->copies_size + tg_rt_block_bytes(&piece);
  void* copies = tg_os_grow(cursor->copies, &cursor->copies_bytes, size);
  if (!copies) return TG_RT_ENOMEM;
  cursor->copies = (char*)copies;
  tg_rt_block* copy = (tg_rt_block*)(void*)(cursor->copies + cursor->copies_size);
  uint64_t* words = (uint64_t*)(void*)(copy + 1);
  uint64_t position = buffer->position + sizeof piece + first * 8;
  if (!tg_os_read_at(cursor->fd, words, (size_t)piece.capacity * 8, position) ||
      !tg_os_read_at(cursor->fd, &after, sizeof after, buffer->position) ||
      !tg_rt_same_filling(&after, &buffer->block))
    return 0;
  if (end == buffer->sent && words[0] == buffer->last_word && !provisional) return 0;
  *copy = piece;
  words[piece.capacity] = ~piece.mark ^ piece.capacity;
  buffer->sent = end;
  buffer->last_word = words[end - first - 1];
  cursor->copies_size = size;
  return 0;
}

TG_RT_COLD int tg_rt_comes_before(const tg_rt_block* a, const tg_rt_block* b) {
  if (a->writer != b->writer) return a->writer < b->writer;
  return a->stream != b->stream ? a->stream < b->stream : a->offset < b->offset;
}

/* Shell sort: qsort may call malloc. */
TG_RT_COLD void tg_rt_sort_buffers(tg_rt_watched* buffers, size_t count) {
  for (size_t gap = count; gap > 1;) {
    gap = gap / 3 + 1;
    for (size_t i = gap, j; i < count; ++i) {
      tg_rt_watched moved = buffers[i];
      for (j = i; j >= gap && tg_rt_comes_before(&moved.block, &buffers[j - gap].block); j -= gap)
        buffers[j] = buffers[j - gap];
      buffers[j] = moved;
    }
  }
}

TG_RT_COLD int tg_rt_send_sealed(tg_rt_cursor* cursor, tg_rt_sink sink, void* context) {
  tg_rt_block block;
  tg_os_file_info info;
  int error = -tg_os_inspect(cursor->fd, NULL, &info);
  while (!error && cursor->sent < info.size && tg_rt_next_block(cursor, &cursor->sent, &block)) {
    uint64_t end = cursor->sent + tg_rt_block_bytes(&block);
    for (uint64_t at = cursor->sent; !error && block.kind != TG_RT_BLOCK_BUFFER && at < end;) {
      size_t size = end - at < sizeof cursor->chunk ? end - at : sizeof cursor->chunk;
      if (!tg_os_read_at(cursor->fd, cursor->chunk, size, at)) return TG_RT_EIO;
      error = sink(context, cursor->chunk, size);
      at += size;
    }
    cursor->sent = end;
  }
  return error;
}

/* Buffers are copied first and sent last. Whatever their records depend on, earlier records and
 * definitions, has then been sealed and goes before them. */
TG_RT_COLD_API int tg_rt_cursor_read(tg_rt_cursor* cursor, tg_rt_sink sink, void* context,
                                     int last) {
  int error = 0;
  if (!cursor->has_begun) {
    tg_rt_file_header header = cursor->header;
    header.flags |= TG_RT_FILE_IS_COPY;
    header.size = sizeof header;
    cursor->has_begun = 1;
    error = sink(context, &header, sizeof header);
  }
  /* A look that finds no change saw all buffers as they were at one moment. */
  for (int looks = 0, has_changed = 1; !error && has_changed && looks < 4; ++looks) {
    error = tg_rt_find_buffers(cursor);
    has_changed = tg_rt_look_at_buffers(cursor);
  }
  tg_rt_sort_buffers(cursor->buffers, cursor->buffer_count);
  cursor->copies_size = 0;
  for (size_t i = 0; !error && i < cursor->buffer_count; ++i)
    error = tg_rt_copy_buffer(cursor, &cursor->buffers[i], last);
  if (!error) error = tg_rt_send_sealed(cursor, sink, context);
  if (!error && cursor->copies_size) error = sink(context, cursor->copies, cursor->copies_size);
  return error;
}
