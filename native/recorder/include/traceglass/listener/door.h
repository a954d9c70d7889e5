/* The thread that accepts connections and checks their tokens. It waits for none of them, and a
 * stranger costs the host no thread and no memory. */

enum { TG_RT_HELLO_MS = 10000 };

/* Takes the same time wherever the two differ. */
TG_RT_COLD int tg_rt_has_token(const tg_rt_connection* peer) {
  const char* token = peer->listener->token;
  int difference = peer->request.size != __builtin_strlen(token);
  for (int i = 0; i < TG_RT_MAX_TOKEN; ++i) difference |= peer->request.text[i] ^ token[i];
  return !difference;
}

TG_RT_COLD void tg_rt_admit(tg_rt_connection* peer) {
  tg_rt_listener* listener = peer->listener;
  uint32_t refusal = TG_RT_REFUSED_FULL;
  if (peer->request.kind != TG_RT_ASK_HELLO) {
    refusal = TG_RT_REFUSED_REQUEST;
  } else if (peer->request.number != TG_RT_PROTOCOL) {
    refusal = TG_RT_REFUSED_VERSION;
  } else if (!tg_rt_has_token(peer)) {
    refusal = TG_RT_REFUSED_TOKEN;
  } else if (TG_RT_LOAD(listener->clients) < TG_RT_MAX_CLIENTS) {
    __atomic_add_fetch(&listener->clients, 1, __ATOMIC_ACQ_REL);
    peer->is_admitted = 1;
    if (tg_os_start_thread(tg_rt_serve, peer) == 0) return;
    peer->is_admitted = 0;
    __atomic_sub_fetch(&listener->clients, 1, __ATOMIC_ACQ_REL);
  }
  tg_rt_say(peer, TG_RT_SAY_REFUSED, refusal, NULL, 0);
  tg_rt_hang_up(peer);
}

TG_RT_COLD int tg_rt_is_waiting(tg_rt_connection* peer) {
  return !TG_RT_LOAD(peer->is_admitted) && peer->socket.fd;
}

/* With no place free, the stranger who has waited longest makes room. */
TG_RT_COLD void tg_rt_accept(tg_rt_listener* listener) {
  const uint32_t greeting[2] = {TG_RT_GREETING, TG_RT_PROTOCOL | TG_RT_PROTOCOL << 16};
  tg_rt_connection* place = NULL;
  for (int i = 0; i < TG_RT_CONNECTIONS && (!place || place->socket.fd); ++i) {
    tg_rt_connection* peer = &listener->connections[i];
    if (TG_RT_LOAD(peer->is_admitted)) continue;
    if (!place || !peer->socket.fd || peer->since < place->since) place = peer;
  }
  tg_rt_lock(listener->shared);
  tg_os_drop(&place->socket);
  int error = tg_os_accept(&listener->socket, &place->socket, TG_RT_PATIENCE_MS);
  tg_rt_unlock(listener->shared);
  place->listener = listener;
  place->is_broken = 0;
  place->received = 0;
  place->since = tg_rt_milliseconds();
  if (error) {
    tg_os_wait(NULL, 0, TG_RT_TICK_MS); /* with no descriptor to spare, it would spin */
  } else {
    tg_rt_send(place, greeting, sizeof greeting, 0);
  }
}

/* Sleeps until there is something to do. Returns whether a connection is new. */
TG_RT_COLD int tg_rt_await_knock(tg_rt_listener* listener) {
  tg_os_wish wishes[1 + TG_RT_CONNECTIONS] = {{listener->socket.fd, TG_RT_READABLE, 0}};
  int count = 1;
  for (int i = 0; i < TG_RT_CONNECTIONS; ++i) {
    if (!tg_rt_is_waiting(&listener->connections[i])) continue;
    wishes[count].fd = listener->connections[i].socket.fd;
    wishes[count++].wanted = TG_RT_READABLE;
  }
  tg_os_wait(wishes, count, 1000);
  return wishes[0].found;
}

TG_RT_COLD void* tg_rt_keep_door(void* argument) {
  tg_rt_listener* listener = (tg_rt_listener*)argument;
  tg_os_name_thread("traceglass");
  while (!TG_RT_LOAD(listener->end_reason)) {
    if (tg_rt_await_knock(listener)) tg_rt_accept(listener);
    for (int i = 0; i < TG_RT_CONNECTIONS; ++i) {
      tg_rt_connection* peer = &listener->connections[i];
      if (!tg_rt_is_waiting(peer)) continue;
      if (tg_rt_receive(peer)) {
        tg_rt_admit(peer);
      } else if (peer->is_broken || tg_rt_milliseconds() - peer->since > TG_RT_HELLO_MS) {
        tg_rt_hang_up(peer);
      }
    }
    if (tg_os_fd(&listener->socket) < 0) {
      listener->stop(listener, TG_RT_ENDED_LISTENING); /* the host has closed it */
    } else if (tg_os_host_has_finished(1 + TG_RT_LOAD(listener->clients))) {
      listener->stop(listener, TG_RT_ENDED_BY_EXIT); /* or our threads would keep it alive */
    }
  }
  tg_rt_lock(listener->shared);
  for (int i = 0; i < TG_RT_CONNECTIONS; ++i)
    if (tg_rt_is_waiting(&listener->connections[i])) tg_os_drop(&listener->connections[i].socket);
  tg_os_drop(&listener->socket);
  if (tg_rt_listening_in(listener->shared)->listener == listener)
    tg_rt_listening_in(listener->shared)->listener = NULL;
  tg_rt_unlock(listener->shared);
  return NULL;
}
