/* Uses ITT in the ways that could harm a program: with nothing where something is due, from
 * threads that outlive main or are cancelled, and around forks. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef REAL_ITT
#include <ittnotify.h>
#else
#include "small_itt.h"
#endif

#define S(text) __itt_string_handle_create(text)

static __itt_domain* domain;
static __itt_track* track;

static void task(const char* name) {
  __itt_task_begin(domain, __itt_null, __itt_null, S(name));
  __itt_task_end(domain);
}

static void give_nothing(void) {
  int number = 1;
  __itt_domain_create(NULL);
  __itt_task_begin(domain, __itt_null, __itt_null, S(NULL));
  __itt_metadata_add(domain, __itt_null, NULL, 99, 0, &number);
  __itt_metadata_add(domain, __itt_null, S("none"), __itt_metadata_u64, 5, NULL);
  __itt_metadata_str_add(domain, __itt_null, S("none"), NULL, 7);
  __itt_metadata_str_add(domain, __itt_null, S("\xff"), "\xfe\"", (size_t)-1);
  const __itt_id unknown = {7, 0, 0};
  __itt_relation_add_to_current(domain, -5, unknown);
  __itt_task_end(domain);
  __itt_task_begin_fn(domain, __itt_null, __itt_null, NULL);
  __itt_task_end(domain);
  __itt_task_end_overlapped(domain, __itt_null);
  __itt_frame_end_v3(domain, NULL);
  __itt_counter_inc_delta(__itt_counter_create(NULL, NULL), 1);
  __itt_counter_set_value(__itt_counter_create("empty", NULL), NULL);
  __itt_clock_domain_create(NULL, NULL);
  __itt_event_start(-1);
  __itt_event_end(__itt_event_create(NULL, 3));
  __itt_thread_set_name(NULL);
}

static void work_around_a_pause(void) {
  const __itt_id id = {1, 0, 0};
  __itt_task_begin_overlapped(domain, id, __itt_null, S("ends in a pause"));
  __itt_pause();
  __itt_task_end_overlapped(__itt_domain_create("app"), id);
  track = __itt_track_create(NULL, S("made in a pause"), __itt_track_type_normal);
  __itt_resume();
  __itt_set_track(track);
  task("on a track");
  __itt_set_track(NULL);
}

static void* keep_busy(void* number) {
  for (const __itt_id id = {(size_t)number, 0, 0};; usleep(50)) {
    __itt_task_begin_overlapped(domain, id, __itt_null, S("busy"));
    task("busy");
    __itt_task_end_overlapped(domain, id);
  }
  return NULL;
}

static void at_thread_exit(void* unused) {
  (void)unused;
  task("at thread exit");
}

static void* leave_a_destructor(void* key) {
  task("busy");
  pthread_setspecific(*(pthread_key_t*)key, key);
  return NULL;
}

static void at_exit(void) { task("at exit"); }

static int fork_with_open_tasks(void) {
  int status;
  __itt_task_begin(domain, __itt_null, __itt_null, S("forking"));
  __itt_timestamp now = __itt_get_timestamp();
  __itt_task_begin_ex(domain, NULL, now, __itt_null, __itt_null, S("forking on a track"));
  const pid_t child = fork();
  __itt_task_end_ex(domain, NULL, now + 1);
  __itt_task_end(domain);
  if (child) return waitpid(child, &status, 0) != child || status;
  __itt_region_begin(domain, __itt_null, __itt_null, S("in a child"));
  __itt_region_end(domain, __itt_null);
  __itt_set_track(track);
  task("on a track");
  _exit(0);
}

int main(void) {
#ifdef REAL_ITT
  domain = __itt_domain_create("app");
#else
  /* Intel's library makes the first itself, so the collector's of that name is another. */
  static struct {
    int flags;
    const char *name, *rest[4];
  } early = {1, "app", {0}};
  domain = &early;
#endif
  task("first");
  atexit(at_exit);
  errno = EDOM;
  give_nothing();
  work_around_a_pause();
  if (errno != EDOM) return 1;

  pthread_t threads[4];
  pthread_key_t key;
  pthread_key_create(&key, at_thread_exit);
  pthread_create(threads, NULL, leave_a_destructor, &key);
  pthread_join(threads[0], NULL);
  for (size_t i = 1; i < 4; ++i) pthread_create(threads + i, NULL, keep_busy, (void*)(i + 1));
  for (int i = 0; i < 20; ++i) {
    if (fork_with_open_tasks()) return 2;
  }
  pthread_cancel(threads[1]);
  pthread_join(threads[1], NULL);
  puts("done");
}
