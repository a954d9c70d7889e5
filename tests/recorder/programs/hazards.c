/* Crashes, forks, signals, full disks and other things that hosts do. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <traceglass.h>
#include <unistd.h>

#include "scenarios.h"

/* One step is a span, a span inside it, and a counter that numbers the steps. */
static void step(long number) {
  TG_SPAN("step");
  {
    TG_SPAN("inner");
  }
  TG_COUNTER("number", number);
}
static void steps(char** arguments) {
  TG_SPAN("all");
  long count = atol(arguments[0]);
  errno = 0;
  for (long i = 0; i < count; ++i) step(i);
  CHECK(errno == 0);
}

/* Two threads count their finished steps in a shared file, until the process is killed. */
static void* count_steps(void* tally) {
  TG_SPAN("thread");
  for (long i = 0;; __atomic_store_n((long*)tally, ++i, __ATOMIC_RELEASE)) step(i);
  return NULL;
}
static void endless(char** arguments) {
  long* tallies = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, open(arguments[0], O_RDWR), 0);
  pthread_t thread;
  TG_THREAD("0");
  pthread_create(&thread, NULL, count_steps, tallies + 64);
  count_steps(tallies);
}

static void die(char** how) {
  TG_SPAN_AS(stuck, "stuck");
  step(0);
  TG_ANNOTATE(stuck, TG_ARG("file", "a.png"));
  TG_SPAN("last");
  if (strcmp(how[0], "_exit") == 0) _exit(3);
  if (strcmp(how[0], "abort") == 0) abort();
  *(volatile int*)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

static void family(char** arguments) {
  TG_SPAN("parent");
  CHECK(chdir("/") == 0);
  for (int i = 0; i < 3; ++i) {
    TG_SPAN_AS(forking, "fork");
    if (fork() != 0) continue;
    if (i == 0) _exit(0);
    if (i == 1) execl("/proc/self/exe", "child", "steps", arguments[0], (char*)NULL);
    TG_END(forking);
    steps(arguments);
    _exit(0);
  }
  steps(arguments);
  for (int status; wait(&status) > 0;) CHECK(status == 0);
}

static void* one_step(void* unused) {
  step(0);
  return unused;
}
static void churn(char** arguments) {
  for (int i = atoi(arguments[0]); i > 0; --i) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, one_step, NULL) == 0);
    pthread_join(thread, NULL);
  }
}

static void daemon_like(char** arguments) {
  step(0);
  for (int fd = 3; fd < 100; ++fd) close(fd);
  int own = open(arguments[1], O_CREAT | O_WRONLY, 0600);
  steps(arguments);
  CHECK(lseek(own, 0, SEEK_END) == 0);
}

static volatile sig_atomic_t handled;
static void on_alarm(int number) {
  TG_SPAN("handler");
  handled += number != 0;
}
static void signals(char** unused) {
  (void)unused;
  struct itimerval often = {{0, 50}, {0, 50}}, never = {{0, 0}, {0, 0}};
  long count = 0;
  step(count++);
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &often, NULL);
  while (handled < 500) step(count++);
  setitimer(ITIMER_REAL, &never, NULL);
  step(count++);
  printf("%ld %d", count, handled);
}

static void limit_files(rlim_t bytes) {
  struct rlimit limit = {bytes, RLIM_INFINITY};
  CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}
static void squeezed(char** arguments) {
  limit_files((rlim_t)atol(arguments[1]));
  steps(arguments);
  limit_files(RLIM_INFINITY);
  for (int i = 0; i < 100000; ++i) {
    TG_SPAN("later");
  }
}

static void without_memory(char** arguments) {
  struct rlimit limit = {0, 0};
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  steps(arguments);
}

static void descend(int levels, char** arguments) {
  TG_SPAN("level");
  levels == 1 ? steps(arguments) : descend(levels - 1, arguments);
}
static void deep(char** arguments) { descend(500, arguments); }

static void stepwise(char** arguments) {
  TG_SPAN("all");
  for (long number = 0; *arguments; ++arguments) {
    for (long i = atol(*arguments); i > 0; --i) step(number++);
    TG_SPAN("waiting");
    wait_for_test();
  }
}

static void snapshots(char** arguments) {
  TG_SPAN("main");
  steps(arguments);
  CHECK(tg_snapshot(arguments[1]) == 0);
  CHECK(tg_snapshot(getenv("TRACEGLASS_RECORD")) == EBUSY);
  TG_SPAN("slow");
  usleep(20000);
}

int main(int argc, char** argv) {
  SCENARIO(steps);
  SCENARIO(endless);
  SCENARIO(die);
  SCENARIO(family);
  SCENARIO(churn);
  SCENARIO(daemon_like);
  SCENARIO(signals);
  SCENARIO(squeezed);
  SCENARIO(without_memory);
  SCENARIO(deep);
  SCENARIO(stepwise);
  SCENARIO(snapshots);
  return 2;
}
