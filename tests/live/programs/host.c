/* Obeys one command a line, and answers each with a number. */
#define _DEFAULT_SOURCE 1
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <traceglass.h>
#include <unistd.h>

static void work(long count) {
  for (long i = 0; i < count; ++i) {
    TG_SPAN("work");
    {
      TG_SPAN("read", TG_CATEGORY("io"));
    }
  }
}

static void* play(void* unused) {
  TG_THREAD("game");
  for (;;) {
    TG_FRAME("frame");
    TG_SPAN("tick");
    work(20);
    TG_SPAN("wait");
    usleep(5000);
  }
  return unused;
}

/* Blocks the signal and sends it: it kills the process if any other thread would take it. */
static int take_signal(void) {
  sigset_t set;
  int number = 0;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &set, NULL);
  kill(getpid(), SIGUSR1);
  usleep(20000);
  sigwait(&set, &number);
  return number == SIGUSR1;
}

static int use_plugin(const char* path) {
  void* plugin = dlopen(path, RTLD_NOW);
  int (*start)(void) = NULL;
  void* symbol = dlsym(plugin, "start_listening");
  memcpy(&start, &symbol, sizeof start);
  int port = start();
  dlclose(plugin);
  return port;
}

static long obey(const char* verb, const char* argument) {
  pthread_t thread;
  long result = 0;
#define ON(name) if (strcmp(verb, name) == 0)
  ON("work") work(atol(argument));
  ON("open") TG_BEGIN("stuck", TG_NAME(argument));
  ON("frame") TG_FRAME("frame");
  ON("play") result = pthread_create(&thread, NULL, play, NULL) || pthread_detach(thread);
  ON("is_recording") result = tg_is_recording();
  ON("start") result = tg_start(argument);
  ON("stop") tg_stop();
  ON("listen") result = tg_listen(argument);
  ON("unlisten") tg_stop_listening();
  ON("port") result = tg_listening_port();
  ON("signal") result = take_signal();
  ON("system") result = system(argument);
  ON("plugin") result = use_plugin(argument);
  ON("leave_main") pthread_exit(NULL);
  ON("fork") {
    /* The child carries on with the commands, once its parent has been told to go. */
    if (fork() != 0) _exit(0);
  }
  ON("close_all") {
    for (int fd = 3; fd < 64; ++fd) close(fd);
    for (int fd = 3; fd < 64; ++fd) open(argument, O_RDWR | O_CREAT | O_APPEND, 0600);
  }
  ON("count_open") for (int fd = 3; fd < 64; ++fd) result += fcntl(fd, F_GETFD) >= 0;
  return result;
}

int main(void) {
  char line[4096];
  signal(SIGPIPE, SIG_DFL);
  while (fgets(line, sizeof line, stdin)) {
    line[strcspn(line, "\n")] = 0;
    char* argument = line + strcspn(line, " ");
    if (*argument) *argument++ = 0;
    printf("%ld\n", obey(line, argument));
    fflush(stdout);
  }
  return 0;
}
