/* The thread that serves one admitted client: its requests, and the stream of its capture. */

enum { TG_RT_MAX_DATA_MESSAGE = 1 << 20, TG_RT_MAX_PATTERNS = 4096, TG_RT_CLOCK_EVERY_MS = 200 };

TG_RT_COLD int tg_rt_say_data(void* context, const void* bytes, size_t size) {
  tg_rt_connection* peer = (tg_rt_connection*)context;
  for (size_t done = 0, part; done < size; done += part) {
    part = size - done < TG_RT_MAX_DATA_MESSAGE ? size - done : (size_t)TG_RT_MAX_DATA_MESSAGE;
    tg_rt_say(peer, TG_RT_SAY_DATA, 0, (const char*)bytes + done, part);
  }
  return peer->is_broken ? TG_RT_EPIPE : 0;
}

/* Sends the header and the definitions, and moves the cursor past the other sealed blocks. The
 * result reads like a ring that has wrapped. */
TG_RT_COLD void tg_rt_skip_past(tg_rt_connection* peer) {
  tg_rt_cursor* cursor = peer->cursor;
  tg_rt_block block;
  cursor->header.flags |= TG_RT_FILE_IS_RING | TG_RT_FILE_IS_COPY;
  cursor->has_begun = 1;
  tg_rt_say_data(peer, &cursor->header, sizeof cursor->header);
  tg_rt_find_buffers(cursor);
  tg_rt_look_at_buffers(cursor);
  while (!peer->is_broken && tg_rt_next_block(cursor, &cursor->sent, &block)) {
    size_t size = tg_rt_block_bytes(&block);
    if (block.kind == TG_RT_BLOCK_SEALED && block.stream == 0) {
      if (size > sizeof cursor->chunk ||
          !tg_os_read_at(cursor->fd, cursor->chunk, size, cursor->sent))
        return;
      tg_rt_say_data(peer, cursor->chunk, size);
    }
    /* A spare buffer still holds records that were sealed, with spans that have ended since. */
    for (size_t i = 0; block.kind == TG_RT_BLOCK_SEALED && i < cursor->buffer_count; ++i) {
      tg_rt_watched* buffer = &cursor->buffers[i];
      if (buffer->block.writer == block.writer && tg_rt_same_filling(&buffer->block, &block))
        buffer->sent = UINT64_MAX;
    }
    cursor->sent += size;
  }
}

TG_RT_COLD void tg_rt_start_capture(tg_rt_connection* peer) {
  tg_rt_shared* shared = peer->listener->shared;
  tg_rt_lock(shared);
  int was_open = shared->is_open, error = tg_rt_add_capture(shared);
  if (!error && (peer->cursor = tg_rt_cursor_open()) == NULL) {
    tg_rt_remove_capture(shared);
    error = TG_RT_EIO;
  }
  if (!error) tg_os_hold(&peer->file, peer->cursor->fd);
  peer->generation = shared->generation;
  tg_rt_unlock(shared);
  if (error) {
    tg_rt_say_text(peer, TG_RT_SAY_REFUSED, TG_RT_REFUSED_FAILURE, tg_os_strerror(error));
    return;
  }
  tg_rt_say(peer, TG_RT_SAY_DONE, (uint32_t)was_open, NULL, 0);
  if (peer->request.number & TG_RT_WITHOUT_PAST) tg_rt_skip_past(peer);
}

TG_RT_COLD int tg_rt_send_news(tg_rt_connection* peer, int last) {
  if (peer->is_broken || tg_os_fd(&peer->file) < 0) return TG_RT_EBADF;
  return tg_rt_cursor_read(peer->cursor, tg_rt_say_data, peer, last);
}

TG_RT_COLD void tg_rt_end_capture(tg_rt_connection* peer, int reason) {
  tg_rt_shared* shared = peer->listener->shared;
  if (!peer->cursor) return;
  if (reason != TG_RT_ENDED_BY_FAILURE && tg_rt_send_news(peer, 1)) reason = TG_RT_ENDED_BY_FAILURE;
  tg_rt_lock(shared);
  tg_os_drop(&peer->file);
  peer->cursor->fd = -1;
  tg_rt_cursor_close(peer->cursor);
  peer->cursor = NULL;
  tg_rt_remove_capture(shared);
  tg_rt_unlock(shared);
  tg_rt_say(peer, TG_RT_SAY_ENDED, (uint32_t)reason, NULL, 0);
}

TG_RT_COLD uint32_t tg_rt_list_sites(tg_rt_connection* peer) {
  tg_rt_site site;
  uint32_t id = 1;
  for (; !peer->is_broken && tg_rt_describe_site(id, &site); ++id) {
    struct {
      uint32_t line, color, level, status;
      char texts[3 * TG_RT_MAX_TEXT];
    } body = {site.line, site.color, site.level, site.status, {0}};
    const char* texts[] = {site.name, site.category, site.file};
    char* end = body.texts;
    for (int i = 0; i < 3; ++i) {
      tg_rt_copy_text(end, TG_RT_MAX_TEXT, texts[i]);
      end += __builtin_strlen(end) + 1;
    }
    tg_rt_say(peer, TG_RT_SAY_SITE, id, &body, (size_t)(end - (char*)&body));
  }
  return id - 1;
}

TG_RT_COLD void tg_rt_answer(tg_rt_connection* peer) {
  uint32_t kind = peer->request.kind, number = peer->request.number, result = 0, id;
  if (kind == TG_RT_ASK_START && !peer->cursor) {
    tg_rt_start_capture(peer);
    return;
  }
  if (kind == TG_RT_ASK_STOP) {
    tg_rt_end_capture(peer, TG_RT_ENDED_ON_REQUEST);
    return;
  }
  if (kind == TG_RT_ASK_SITES) {
    result = tg_rt_list_sites(peer);
  } else if (kind == TG_RT_ASK_SWITCH_ID && peer->request.size >= 4) {
    __builtin_memcpy(&id, peer->request.text, 4);
    result = (uint32_t)tg_rt_set_status(id, (int)(number & 7));
  } else if (kind == TG_RT_ASK_SWITCH_PATTERN && /* the runtime keeps each pattern for good */
             TG_RT_LOAD(peer->listener->patterns) < TG_RT_MAX_PATTERNS) {
    __atomic_add_fetch(&peer->listener->patterns, 1, __ATOMIC_RELAXED);
    result = (uint32_t)tg_set_site_status(peer->request.text, (int)(number & 7));
  } else {
    tg_rt_say(peer, TG_RT_SAY_REFUSED, TG_RT_REFUSED_REQUEST, NULL, 0);
    return;
  }
  tg_rt_say(peer, TG_RT_SAY_DONE, result, NULL, 0);
}

TG_RT_COLD void* tg_rt_serve(void* argument) {
  tg_rt_connection* peer = (tg_rt_connection*)argument;
  tg_rt_listener* listener = peer->listener;
  char command[256];
  tg_os_command_line(command, sizeof command);
  tg_rt_say_text(peer, TG_RT_SAY_DONE, listener->pid, command);
  while (!peer->is_broken && !TG_RT_LOAD(listener->end_reason)) {
    int64_t now = tg_os_time(TG_RT_MONOTONIC_CLOCK);
    if (peer->cursor && peer->generation != tg_rt_generation())
      tg_rt_end_capture(peer, TG_RT_ENDED_RECORDING);
    if (peer->cursor && tg_rt_send_news(peer, 0)) tg_rt_end_capture(peer, TG_RT_ENDED_BY_FAILURE);
    /* Sent when idle too, since only unanswered data reveals a client that has vanished. */
    if (peer->cursor || now / 1000000 - peer->since >= TG_RT_CLOCK_EVERY_MS) {
      peer->since = now / 1000000;
      tg_rt_say(peer, TG_RT_SAY_CLOCK, 0, &now, sizeof now);
    }
    tg_os_wish wish = {peer->socket.fd, TG_RT_READABLE, 0};
    tg_os_wait(&wish, 1, TG_RT_TICK_MS);
    if (tg_rt_receive(peer)) tg_rt_answer(peer);
  }
  tg_rt_end_capture(peer, TG_RT_LOAD(listener->end_reason));
  tg_rt_hang_up(peer);
  TG_RT_STORE(peer->is_admitted, 0);
  __atomic_sub_fetch(&listener->clients, 1, __ATOMIC_ACQ_REL);
  return NULL;
}
