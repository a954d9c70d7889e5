/* Hosts whose fork handlers and signal handlers meet the recorder. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <traceglass.h>
#include <unistd.h>

#include "scenarios.h"

static pthread_t worker;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static int stage;

static void reach(int next) { __atomic_store_n(&stage, next, __ATOMIC_SEQ_CST); }
static void await(int wanted) {
  while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) < wanted) usleep(100);
}
static void many_spans(void) {
  for (int i = 0; i < 5000; ++i) {
    TG_SPAN("many");
  }
}

static void prepare(void) {
  reach(2);
  pthread_mutex_lock(&guard);
}
static void release(void) { pthread_mutex_unlock(&guard); }
static void release_in_child(void) {
  TG_SPAN("child's handler");
  release();
}
/* Runs before the recorder's constructor, as a library that was loaded earlier does. */
static void register_handlers(void) { pthread_atfork(prepare, release, release_in_child); }
__attribute__((used, section(".preinit_array"))) static void (*early)(void) = register_handlers;

static void* record_under_guard(void* unused) {
  pthread_mutex_lock(&guard);
  reach(1);
  await(2);
  many_spans();
  release();
  return unused;
}
static void fork_and_wait(void) {
  int status;
  if (fork() == 0) many_spans(), _exit(0);
  CHECK(wait(&status) > 0 && status == 0);
}
static void guarded_fork(char** unused) {
  TG_SPAN("parent");
  pthread_create(&worker, NULL, record_under_guard, unused);
  await(1);
  fork_and_wait();
  pthread_join(worker, NULL);
}

/* Spends nearly all its time in the recorder, and most of that with its lock. */
static void record_in_bulk(void) {
  static char bulk[200000];
  TG_VALUES("bulk", bulk, sizeof bulk);
}

static void* record_later(void* unused) {
  await(1);
  many_spans();
  return unused;
}
static void shut_down(void) {
  TG_SPAN("shut down");
  reach(1);
  pthread_join(worker, NULL);
}
static void exit_in_handler(char** unused) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, NULL);
  pthread_create(&worker, NULL, record_later, unused);
  pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
  atexit(shut_down);
  signal(SIGALRM, exit);
  record_in_bulk();
  ualarm(1000, 0);
  for (;;) record_in_bulk();
}

/* The fork comes after the recorder has stopped waiting for it, while the worker has the lock. */
static void* rename_for_ever(void* unused) {
  pthread_mutex_lock(&guard);
  reach(1);
  await(2);
  tg_name_process("late");
  release();
  while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) < 3) tg_name_process("late");
  return unused;
}
static void slow_fork(char** unused) {
  pthread_create(&worker, NULL, rename_for_ever, unused);
  await(1);
  fork_and_wait();
  reach(3);
  pthread_join(worker, NULL);
}

int main(int argc, char** argv) {
  SCENARIO(guarded_fork);
  SCENARIO(slow_fork);
  SCENARIO(exit_in_handler);
  return 2;
}
