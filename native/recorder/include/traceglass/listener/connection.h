/* The listener's state, and the messages on one connection.
 *
 * Descriptors are opened and closed under the runtime's lock, so that a fork sees a true list of
 * them. Nothing waits for a client while it holds that lock. */

enum {
  TG_RT_MAX_CLIENTS = 8,
  TG_RT_CONNECTIONS = 24, /* the rest wait for their token to be checked */
  TG_RT_PATIENCE_MS = 30000,
  TG_RT_TICK_MS = 20
};

typedef struct tg_rt_connection {
  struct tg_rt_listener* listener;
  tg_os_handle socket, file; /* `file` is the cursor's descriptor */
  int is_admitted;           /* it then belongs to a thread of its own */
  int is_broken;
  int64_t since;
  tg_rt_cursor* cursor;
  uint64_t generation;
  uint32_t received;
  struct {
    uint32_t kind, size, number;
    char text[TG_RT_MAX_REQUEST];
  } request;
} tg_rt_connection;

/* Never freed. Other libraries, of other releases too, read only the first two fields. */
typedef struct tg_rt_listener {
  int port;
  void (*stop)(struct tg_rt_listener*, int reason); /* its library is pinned */
  struct tg_rt_listener* earlier;
  tg_rt_shared* shared;
  tg_os_handle socket;
  uint32_t pid;
  int end_reason; /* 0 while it runs */
  int is_overdue; /* the time for last words has passed */
  int clients, patterns;
  char token[TG_RT_MAX_TOKEN + 1];
  tg_rt_connection connections[TG_RT_CONNECTIONS];
} tg_rt_listener;

TG_RT_COLD int64_t tg_rt_milliseconds(void) { return tg_os_time(TG_RT_MONOTONIC_CLOCK) / 1000000; }

/* Only an admitted client is waited for, and only by its own thread. */
TG_RT_COLD void tg_rt_send(tg_rt_connection* peer, const void* bytes, size_t size, int has_more) {
  int64_t progress = tg_rt_milliseconds();
  while (size && !peer->is_broken) {
    long sent = tg_os_send(&peer->socket, bytes, size, has_more);
    if (sent > 0) {
      bytes = (const char*)bytes + sent;
      size -= (size_t)sent;
      progress = tg_rt_milliseconds();
    } else if (sent != -TG_RT_EAGAIN || !peer->is_admitted ||
               TG_RT_LOAD(peer->listener->is_overdue) ||
               tg_rt_milliseconds() - progress > TG_RT_PATIENCE_MS) {
      peer->is_broken = 1;
    } else {
      tg_os_wish wish = {peer->socket.fd, TG_RT_WRITABLE, 0};
      tg_os_wait(&wish, 1, TG_RT_TICK_MS);
    }
  }
}

TG_RT_COLD void tg_rt_say(tg_rt_connection* peer, uint32_t kind, uint32_t number, const void* body,
                          size_t size) {
  uint32_t head[3] = {kind, (uint32_t)size, number};
  tg_rt_send(peer, head, sizeof head, size != 0);
  tg_rt_send(peer, body, size, 0);
}

TG_RT_COLD void tg_rt_say_text(tg_rt_connection* peer, uint32_t kind, uint32_t number,
                               const char* text) {
  tg_rt_say(peer, kind, number, text, __builtin_strlen(text));
}

/* Reads what has arrived. Returns whether `request` is whole; its text then ends in NULs. */
TG_RT_COLD int tg_rt_receive(tg_rt_connection* peer) {
  if (!peer->received) __builtin_memset(&peer->request, 0, sizeof peer->request);
  while (!peer->is_broken) {
    uint32_t missing = 12 + (peer->received < 12 ? 0 : peer->request.size) - peer->received;
    if (!missing) {
      peer->received = 0;
      return 1;
    }
    long got = tg_os_read(tg_os_fd(&peer->socket), (char*)&peer->request + peer->received, missing);
    if (got == -TG_RT_EAGAIN) break;
    peer->is_broken = got <= 0 || peer->request.size >= TG_RT_MAX_REQUEST;
    peer->received += (uint32_t)got;
  }
  return 0;
}

TG_RT_COLD void tg_rt_hang_up(tg_rt_connection* peer) {
  tg_rt_shared* shared = peer->listener->shared;
  tg_rt_lock(shared);
  tg_os_drop(&peer->socket);
  tg_rt_unlock(shared);
}
