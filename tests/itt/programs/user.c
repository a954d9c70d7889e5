/* A program that knows ITT and nothing of traceglass. It ends in a crash. */
#include <pthread.h>
#include <signal.h>

#ifdef REAL_ITT
#include <ittnotify.h>
#else
#include "small_itt.h"
#endif

#define S(text) __itt_string_handle_create(text)

static __itt_domain* domain;
static const __itt_id job = {1, 0, 0}, first = {2, 0, 0}, second = {3, 4, 5};

static void task(const char* name) {
  __itt_task_begin(domain, __itt_null, __itt_null, S(name));
  __itt_task_end(domain);
}

void* worker(void* unused) {
  __itt_thread_set_name("helper");
  __itt_task_begin(domain, __itt_null, job, S("child by id"));
  __itt_task_end(domain);
  __itt_task_begin(domain, __itt_null, __itt_null, S("child by relation"));
  __itt_relation_add_to_current(domain, __itt_relation_is_child_of, job);
  __itt_relation_add_to_current(domain, __itt_relation_is_dependent_on, second);
  __itt_task_end(domain);
  __itt_task_end_overlapped(domain, first);
  __itt_thread_ignore();
  task("ignored");
  return unused;
}

static void read_clock(__itt_clock_info* info, void* unused) {
  (void)unused;
  info->clock_freq = 1000;
  info->clock_base = 50;
}

static void add_metadata(void) {
  short offsets[] = {-1, 2};
  double ratio = 0.5;
  unsigned long long threads = 4;
  __itt_task_begin(domain, __itt_null, __itt_null, S("inner"));
  __itt_metadata_add(domain, job, S("offsets"), __itt_metadata_s16, 2, offsets);
  __itt_metadata_str_add(domain, __itt_null, S("file"), "a.png and more", 5);
  __itt_metadata_add_with_scope(domain, __itt_scope_task, S("ratio"), __itt_metadata_double, 1,
                                &ratio);
  __itt_metadata_add_with_scope(domain, __itt_scope_global, S("threads"), __itt_metadata_u64, 1,
                                &threads);
  __itt_task_end(domain);
}

static void count(__itt_counter queue) {
  float load = 1.5f;
  __itt_counter_inc_delta(queue, 5);
  __itt_counter_dec(queue);
  __itt_counter_inc_v3(domain, S("queue"));
  __itt_counter_inc_delta(__itt_counter_create("queue", "other"), 9);
  __itt_counter_set_value(__itt_counter_create_typed("load", "app", __itt_metadata_float), &load);
}

static void use_own_times(void) {
  __itt_clock_domain* clock = __itt_clock_domain_create(read_clock, NULL);
  __itt_task_begin_ex(domain, clock, 51, __itt_null, __itt_null, S("on the device"));
  __itt_task_end_ex(domain, clock, 54);
  __itt_set_track(__itt_track_create(NULL, S("queue 1"), __itt_track_type_normal));
  task("queued");
  __itt_set_track(NULL);
  __itt_frame_begin_v3(domain, NULL);
  __itt_frame_end_v3(domain, NULL);
  __itt_timestamp now = __itt_get_timestamp();
  __itt_frame_submit_v3(domain, NULL, now, now + 777);
}

int main(void) {
  /* Intel's library makes these itself, before it loads the collector. */
  domain = __itt_domain_create("app");
  __itt_counter queue = __itt_counter_create("queue", "app");

  __itt_task_begin(domain, job, __itt_null, S("job"));
  add_metadata();
  __itt_task_begin_overlapped(domain, first, __itt_null, S("first"));
  __itt_task_begin_overlapped(domain, second, __itt_null, S("second"));
  pthread_t thread;
  pthread_create(&thread, NULL, worker, NULL);
  pthread_join(thread, NULL);
  __itt_task_end_overlapped(domain, second);
  __itt_task_end(domain);
  __itt_task_end(domain); /* one too many */

  __itt_region_begin(domain, first, __itt_null, S("region"));
  __itt_task_begin_fn(domain, __itt_null, first, (void*)worker);
  __itt_task_end(domain);
  __itt_region_end(domain, first);
  __itt_marker(domain, __itt_null, S("marker"), __itt_scope_track);
  __itt_event event = __itt_event_create("event!", 5);
  __itt_event_start(event);
  __itt_event_end(event);
  count(queue);
  use_own_times();

  __itt_task_begin(domain, __itt_null, __itt_null, S("stuck"));
  __itt_pause();
  __itt_task_begin(domain, __itt_null, __itt_null, S("while paused"));
  __itt_resume();
  __itt_task_end(domain);
  task("resumed");
  __itt_detach();
  __itt_resume();
  task("after detaching");
  return raise(SIGKILL);
}
