/* Switches, levels, limits and mistakes. */
#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <traceglass.h>
#include <unistd.h>

#include "scenarios.h"

static void leaf(void) { TG_SPAN("leaf", TG_CATEGORY("small")); }
static void branch(void) {
  TG_SPAN("branch");
  leaf();
  leaf();
}
static void tree(char** unused) {
  (void)unused;
  TG_SPAN("root");
  for (int i = 0; i < 3; ++i) branch();
}

static int evaluated;
static void levels(char** unused) {
  (void)unused;
  {
    TG_SPAN("major", TG_LEVEL(TG_MAJOR));
  }
  {
    TG_SPAN("info");
  }
  {
    TG_SPAN("debug", TG_LEVEL(TG_DEBUG), TG_ARG("n", ++evaluated));
  }
  printf("%d", evaluated);
}

static void muting(char** unused) {
  (void)unused;
  TG_SPAN("quiet", TG_SKIP_NESTED);
  branch();
  {
    TG_SPAN("forced", TG_FORCED);
  }
  {
    TG_SPAN("optional", TG_OFF_BY_DEFAULT);
  }
}

static void switches(char** unused) {
  (void)unused;
  TG_SPAN_AS(first, "open at the pause");
  tg_set_enabled(0);
  CHECK(!tg_is_recording());
  TG_END(first);
  TG_SPAN_AS(second, "begun while paused");
  tg_set_enabled(1);
  branch();
  TG_END(second);
  CHECK(tg_set_site_status("le?f", TG_STATUS_OFF) == 1);
  branch();
  CHECK(tg_configure("sites", NULL) == 0);
  leaf();
  CHECK(tg_configure("max_depth", "deep") == EINVAL && tg_configure("nothing", "1") == EINVAL);
}

static void restarts(char** paths) {
  CHECK(tg_snapshot(NULL) == EINVAL);
  CHECK(tg_start(paths[0]) == 0 && tg_start(paths[1]) == EBUSY);
  TG_SPAN_AS(stale, "stale");
  leaf();
  tg_stop();
  CHECK(!getenv("TRACEGLASS_RECORD"));
  leaf();
  CHECK(tg_start(paths[1]) == 0);
  TG_SPAN("second");
  TG_END(stale);
  leaf();
}

static void* end_it(void* span) {
  TG_END(*(tg_span*)span);
  return NULL;
}
static void mistakes(char** unused) {
  (void)unused;
  static char huge[300000];
  TG_SPAN_AS(outer, "outer");
  tg_span forgotten = TG_BEGIN("forgotten");
  pthread_t thread;
  pthread_create(&thread, NULL, end_it, &forgotten);
  pthread_join(thread, NULL);
  TG_END(outer);
  memset(huge, 'x', sizeof huge - 1);
  TG_SPAN("after", TG_ARG("huge", huge));
}

static void recurse(int depth) {
  TG_SPAN("level");
  if (depth > 1) recurse(depth - 1);
}
static void deep(char** arguments) { recurse(atoi(arguments[0])); }

static int64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}
static void clocks(char** unused) {
  (void)unused;
  for (int i = 0; i < 3000; ++i) {
    int64_t before = read_clock(CLOCK_MONOTONIC);
    TG_SPAN_AS(span, "timed");
    if (i % 100 == 0) usleep((unsigned)i * 5);
    TG_ANNOTATE(span, TG_ARG("before", before), TG_ARG("after", read_clock(CLOCK_MONOTONIC)));
  }
}

static void waits(char** unused) {
  (void)unused;
  {
    TG_SPAN("sleep");
    usleep(30000);
  }
  TG_SPAN("spin");
  for (int64_t from = read_clock(CLOCK_THREAD_CPUTIME_ID);
       read_clock(CLOCK_THREAD_CPUTIME_ID) - from < 10000000;)
    continue;
}

static void nothing(char** unused) { (void)unused; }

int main(int argc, char** argv) {
  SCENARIO(tree);
  SCENARIO(levels);
  SCENARIO(muting);
  SCENARIO(switches);
  SCENARIO(restarts);
  SCENARIO(mistakes);
  SCENARIO(deep);
  SCENARIO(clocks);
  SCENARIO(waits);
  SCENARIO(nothing);
  return 2;
}
