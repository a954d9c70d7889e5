/* Starting and stopping the listener, and what it does when the process forks or exits. */
#ifndef TRACEGLASS_LISTENER_H
#define TRACEGLASS_LISTENER_H

#include "api.h"

TG_RT_OPEN
/* Each part builds on those before it. */
/* clang-format off */
#include "protocol.h"
#include "os_linux.h"
#include "sharing.h"
#include "connection.h"
#include "client.h"
#include "door.h"
/* clang-format on */

enum { TG_RT_LAST_WORDS_MS = 500, TG_RT_HOST_BYTES = 64 };

/* The listeners that this library has started, newest first. */
TG_RT_PER_MODULE tg_rt_listener* tg_rt_own_listeners __asm__("tg_rt_own_listeners_abi1") = NULL;

/* Gives the clients a moment to take the last records. At exit it takes no lock, because a program
 * may call exit from a signal handler. */
TG_RT_COLD void tg_rt_end_listener(tg_rt_listener* listener, int reason) {
  int64_t deadline = tg_rt_milliseconds() + TG_RT_LAST_WORDS_MS;
  TG_RT_STORE(listener->end_reason, reason);
  if (reason != TG_RT_ENDED_BY_EXIT) {
    tg_rt_lock(listener->shared);
    tg_os_shut(&listener->socket);
    tg_rt_unlock(listener->shared);
  }
  while (TG_RT_LOAD(listener->clients) && tg_rt_milliseconds() < deadline) tg_os_wait(NULL, 0, 1);
  TG_RT_STORE(listener->is_overdue, 1);
}

TG_RT_COLD void tg_rt_end_listener_at_exit(void* unused) {
  tg_rt_listener* listener = TG_RT_LOAD(tg_rt_own_listeners);
  (void)unused;
  if (listener->pid == tg_os_pid() && !TG_RT_LOAD(listener->end_reason))
    tg_rt_end_listener(listener, TG_RT_ENDED_BY_EXIT);
}

/* A child that kept the sockets would hold the port, and hide its parent's death from clients. */
TG_RT_COLD void tg_rt_drop_sockets_in_child(void) {
  for (tg_rt_listener* each = tg_rt_own_listeners; each; each = each->earlier) {
    tg_os_drop(&each->socket);
    for (int i = 0; i < TG_RT_CONNECTIONS; ++i) {
      tg_os_drop(&each->connections[i].socket);
      tg_os_drop(&each->connections[i].file);
    }
  }
}

/* Fills in `host`, without brackets. Returns the port, or -1. */
TG_RT_COLD int tg_rt_parse_address(const char* text, char* host) {
  size_t size = __builtin_strspn(text, "0123456789");
  const char* digits = text;
  int port = 0;
  if (text[size]) {
    int has_brackets = *text == '[';
    text += has_brackets;
    size = __builtin_strcspn(text, has_brackets ? "]" : ":");
    digits = text + size + has_brackets;
    if (size >= TG_RT_HOST_BYTES || (has_brackets && !text[size])) return -1;
    if (*digits && (*digits++ != ':' || !*digits)) return -1;
  } else {
    size = 0;
  }
  tg_rt_copy_text(host, size + 1, text);
  if (!size || tg_rt_equal(host, "localhost")) tg_rt_copy_text(host, TG_RT_HOST_BYTES, "127.0.0.1");
  if (!*digits) return TG_RT_DEFAULT_PORT;
  for (; *digits >= '0' && *digits <= '9' && port <= 65535; ++digits)
    port = port * 10 + *digits - '0';
  return *digits || port > 65535 ? -1 : port;
}

TG_RT_COLD int tg_rt_choose_token(char* token) {
  const char* given = tg_os_variable("TRACEGLASS_TOKEN");
  uint8_t random[32];
  tg_rt_copy_text(token, TG_RT_MAX_TOKEN + 1, given);
  if (given) return tg_rt_equal(token, given) ? 0 : -TG_RT_ENAMETOOLONG;
  int error = tg_os_random_bytes(random, sizeof random);
  for (int i = 0; !error && i < 32; ++i) token[i] = "0123456789abcdef"[random[i] & 15];
  return error;
}

/* Needs the lock. */
TG_RT_COLD int tg_rt_open_listener(tg_rt_shared* shared, const char* host, uint16_t port) {
  if (tg_rt_listening_in(shared)->listener) return -TG_RT_EALREADY;
  tg_rt_listener* listener = (tg_rt_listener*)tg_os_allocate(sizeof *listener);
  if (!listener) return -TG_RT_ENOMEM;
  listener->stop = tg_rt_end_listener;
  listener->earlier = tg_rt_own_listeners;
  listener->shared = shared;
  listener->pid = shared->pid;
  int error = tg_rt_choose_token(listener->token);
  if (!error) error = listener->port = tg_os_listen(&listener->socket, host, port);
  if (error >= 0) error = tg_os_start_thread(tg_rt_keep_door, listener);
  if (error) {
    tg_os_drop(&listener->socket);
    tg_os_unmap(listener, sizeof *listener);
    return error;
  }
  TG_RT_STORE(tg_rt_own_listeners, listener);
  tg_rt_listening_in(shared)->listener = listener;
  return 0;
}

TG_RT_COLD void tg_rt_announce_listener(const tg_rt_listener* listener, const char* host) {
  int is_v6 = __builtin_strchr(host, ':') != NULL;
  tg_rt_string line;
  tg_rt_assign(&line, is_v6 ? "traceglass: listening on [" : "traceglass: listening on ");
  tg_rt_add(&line, host);
  tg_rt_add(&line, is_v6 ? "]:" : ":");
  tg_rt_add_number(&line, (uint64_t)listener->port);
  tg_rt_add(&line, " with --token ");
  tg_rt_add(&line, listener->token);
  tg_rt_add(&line, "\n");
  tg_os_print(line.text, line.size);
}

/* `quiet_error` is the one failure that gets no line. */
TG_RT_COLD int tg_rt_listen(const char* address, int quiet_error) {
  char host[TG_RT_HOST_BYTES];
  if (!address || !*address || tg_rt_equal(address, "1")) address = "127.0.0.1:28077";
  int port = tg_rt_parse_address(address, host), saved = *tg_os_errno();
  if (tg_listening_port()) return TG_RT_EALREADY;
  tg_rt_pin_module();
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return TG_RT_ENOMEM;
  int error = port < 0 ? TG_RT_EINVAL : -tg_rt_open_listener(shared, host, (uint16_t)port);
  const tg_rt_listener* listener = tg_rt_own_listeners;
  tg_rt_unlock(shared);
  if (!error) {
    if (!listener->earlier) {
      tg_os_at_fork(NULL, NULL, tg_rt_drop_sockets_in_child);
      tg_os_at_exit(tg_rt_end_listener_at_exit, NULL, NULL);
    }
    tg_rt_announce_listener(listener, host);
  } else if (error != quiet_error && error != TG_RT_EALREADY) {
    tg_rt_complain("cannot listen on", address,
                   error == TG_RT_EINVAL         ? "expected PORT or NUMERIC-HOST:PORT"
                   : error == TG_RT_ENAMETOOLONG ? "TRACEGLASS_TOKEN is longer than 256 bytes"
                                                 : tg_os_strerror(error),
                   "the program runs on");
  }
  *tg_os_errno() = saved;
  return error;
}

TG_RT_COLD_API int tg_listen(const char* address) { return tg_rt_listen(address, 0); }

/* Children inherit TRACEGLASS_LISTEN. TRACEGLASS_LISTENING tells them why the port is busy. */
TG_RT_COLD void tg_rt_listen_at_startup(const char* address) {
  int is_inherited = tg_rt_equal(tg_os_variable("TRACEGLASS_LISTENING"), address);
  if (tg_rt_equal(address, "0") || tg_rt_listen(address, is_inherited ? TG_RT_EADDRINUSE : 0))
    return;
  tg_rt_string assignment;
  tg_rt_assign(&assignment, "TRACEGLASS_LISTENING=");
  tg_rt_add(&assignment, address);
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  tg_rt_swap_variable(shared, "TRACEGLASS_LISTENING=", tg_rt_keep_text(shared, assignment.text));
  tg_rt_unlock(shared);
}

TG_RT_COLD_API void tg_stop_listening(void) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return;
  tg_rt_listener* listener = tg_rt_listening_in(shared)->listener;
  tg_rt_listening_in(shared)->listener = NULL;
  tg_rt_unlock(shared);
  if (listener) listener->stop(listener, TG_RT_ENDED_LISTENING);
}

TG_RT_COLD_API int tg_listening_port(void) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return 0;
  const tg_rt_listener* listener = tg_rt_listening_in(shared)->listener;
  int port = listener ? listener->port : 0;
  tg_rt_unlock(shared);
  return port;
}

TG_RT_CLOSE

#endif
