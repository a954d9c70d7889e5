/* The listener's calls to the operating system, under the rules of runtime/os_linux.h. */

extern int tg_os_create_thread(unsigned long*, const void*, void* (*)(void*),
                               void*) __asm__("pthread_create");
extern int tg_os_detach_thread(unsigned long) __asm__("pthread_detach");
extern int tg_os_mask_signals(int, const void*, void*) __asm__("pthread_sigmask");
extern int tg_os_parse_host(int, const char*, void*) __asm__("inet_pton");
extern int tg_os_at_exit(void (*)(void*), void*, void*) __asm__("__cxa_atexit");

enum {
  TG_RT_SYS_SOCKET = TG_RT_BY_CPU(41, 198),
  TG_RT_SYS_SENDTO = TG_RT_BY_CPU(44, 206),
  TG_RT_SYS_SHUTDOWN = TG_RT_BY_CPU(48, 210),
  TG_RT_SYS_BIND = TG_RT_BY_CPU(49, 200),
  TG_RT_SYS_LISTEN = TG_RT_BY_CPU(50, 201),
  TG_RT_SYS_GETSOCKNAME = TG_RT_BY_CPU(51, 204),
  TG_RT_SYS_SETSOCKOPT = TG_RT_BY_CPU(54, 208),
  TG_RT_SYS_ACCEPT = TG_RT_BY_CPU(288, 242),
  TG_RT_SYS_GETRANDOM = TG_RT_BY_CPU(318, 278),

  TG_RT_EPIPE = 32,
  TG_RT_EADDRINUSE = 98,
  TG_RT_EALREADY = 114,

  TG_RT_IPV4 = 2,
  TG_RT_IPV6 = 10,
  TG_RT_SOCKET_FLAGS = 04000 | 02000000, /* never blocks, and closes on exec */
  TG_RT_READABLE = 1,
  TG_RT_WRITABLE = 4
};

/* A descriptor that the host may close, and then reuse for a file of its own. Zero is none. */
typedef struct tg_os_handle {
  int fd;
  uint64_t device, inode;
} tg_os_handle;

typedef struct tg_os_wish {
  int fd;
  short wanted, found;
} tg_os_wish;

typedef struct tg_os_address {
  uint16_t family, port;
  uint8_t rest[24];
} tg_os_address;

/* Takes over `fd`, which may be an error. Returns 0 or that error. */
TG_RT_COLD int tg_os_hold(tg_os_handle* handle, int fd) {
  tg_os_file_info info;
  if (fd >= 0 && fd <= 2) {
    int standard = fd;
    fd = tg_os_duplicate(standard);
    tg_os_close(standard);
  }
  if (fd < 0) return fd;
  tg_os_inspect(fd, NULL, &info);
  handle->fd = fd;
  handle->device = info.device;
  handle->inode = info.inode;
  return 0;
}

/* The descriptor, or -1 if it is no longer ours. */
TG_RT_COLD int tg_os_fd(const tg_os_handle* handle) {
  tg_os_file_info info;
  return handle->fd && tg_os_inspect(handle->fd, NULL, &info) == 0 &&
                 info.device == handle->device && info.inode == handle->inode
             ? handle->fd
             : -1;
}

TG_RT_COLD void tg_os_drop(tg_os_handle* handle) {
  tg_os_close(tg_os_fd(handle));
  handle->fd = 0;
}

TG_RT_COLD void tg_os_set_option(int fd, int level, int name, int value) {
  tg_os_call(TG_RT_SYS_SETSOCKOPT, fd, level, name, (long)&value, sizeof value);
}

/* `host` is numeric: looking a name up could block. Returns the port, or an error. */
TG_RT_COLD int tg_os_listen(tg_os_handle* socket, const char* host, uint16_t port) {
  int is_v6 = __builtin_strchr(host, ':') != NULL;
  uint16_t family = is_v6 ? TG_RT_IPV6 : TG_RT_IPV4;
  tg_os_address address = {family, __builtin_bswap16(port), {0}};
  uint32_t size = sizeof address;
  if (tg_os_parse_host(family, host, address.rest + 4 * is_v6) != 1) return -TG_RT_EINVAL;
  long error = tg_os_hold(socket, (int)TG_RT_CALL(SOCKET, family, 1 | TG_RT_SOCKET_FLAGS, 0, 0));
  if (error) return (int)error;
  tg_os_set_option(socket->fd, 1, 2, 1); /* a restarted program gets its port back at once */
  error = TG_RT_CALL(BIND, socket->fd, &address, size, 0);
  if (!error) error = TG_RT_CALL(LISTEN, socket->fd, 64, 0, 0);
  if (!error) error = TG_RT_CALL(GETSOCKNAME, socket->fd, &address, &size, 0);
  if (error) tg_os_drop(socket);
  return error ? (int)error : __builtin_bswap16(address.port);
}

/* The connection fails once the peer has taken nothing for `patience` milliseconds. */
TG_RT_COLD int tg_os_accept(const tg_os_handle* socket, tg_os_handle* peer, int patience) {
  int error = tg_os_hold(peer, (int)TG_RT_CALL(ACCEPT, tg_os_fd(socket), 0, 0, TG_RT_SOCKET_FLAGS));
  if (error) return error;
  tg_os_set_option(peer->fd, 6, 1, 1); /* TCP_NODELAY */
  tg_os_set_option(peer->fd, 6, 18, patience);
  return 0;
}

/* Frees the port, and wakes whoever waits for the socket. */
TG_RT_COLD void tg_os_shut(const tg_os_handle* socket) {
  TG_RT_CALL(SHUTDOWN, tg_os_fd(socket), 2, 0, 0);
}

/* Raises no SIGPIPE. */
TG_RT_COLD long tg_os_send(const tg_os_handle* peer, const void* bytes, size_t size, int has_more) {
  return TG_RT_CALL(SENDTO, tg_os_fd(peer), bytes, size, 0x4000 | (has_more ? 0x8000 : 0));
}

TG_RT_COLD void tg_os_wait(tg_os_wish* wishes, int count, int milliseconds) {
  int64_t limit[2] = {milliseconds / 1000, milliseconds % 1000 * 1000000};
  TG_RT_CALL(PPOLL, wishes, count, limit, 0);
}

TG_RT_COLD int tg_os_random_bytes(void* bytes, size_t size) {
  /* Early in a boot the first way would block. */
  if (TG_RT_CALL(GETRANDOM, bytes, size, 1, 0) == (long)size) return 0;
  int fd = tg_os_open("/dev/urandom", TG_RT_OPEN_READ, 0);
  long got = tg_os_read(fd, bytes, size);
  tg_os_close(fd);
  return got == (long)size ? 0 : -TG_RT_EIO;
}

/* The thread takes none of the signals that are meant for the host. */
TG_RT_COLD int tg_os_start_thread(void* (*run)(void*), void* argument) {
  uint64_t all[16] = {UINT64_MAX}, before[16];
  unsigned long thread;
  tg_os_mask_signals(2, all, before);
  int error = tg_os_create_thread(&thread, NULL, run, argument);
  tg_os_mask_signals(2, before, NULL);
  if (!error) tg_os_detach_thread(thread);
  return -error;
}

TG_RT_COLD void tg_os_name_thread(const char* name) { TG_RT_CALL(PRCTL, 15, name, 0, 0); }

/* Whether the main thread has left by pthread_exit, and no more than `ours` others remain. */
TG_RT_COLD int tg_os_host_has_finished(int ours) {
  char status[512];
  tg_os_file_info info;
  /* This link goes with the main thread. Testing it takes no descriptor from under the host. */
  if (tg_os_inspect(-1, "/proc/self/exe", &info) == 0) return 0;
  tg_os_read_text("/proc/self/stat", status, sizeof status);
  const char* at = __builtin_strrchr(status, ')');
  int threads = 0;
  if (!at || at[2] != 'Z') return 0;
  for (int field = 2; *at && field <= 20; ++at) {
    if (*at == ' ') {
      ++field;
    } else if (field == 20) {
      threads = threads * 10 + *at - '0';
    }
  }
  return threads <= ours + 1;
}
