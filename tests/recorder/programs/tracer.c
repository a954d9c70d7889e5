/* Uses the interface that the Python module and the tracers are built on. */
#include <signal.h>
#include <traceglass.h>

#include "scenarios.h"

static tg_rt_site* site(const char* name) {
  tg_rt_site description = {NULL, name, NULL, NULL, "made.py", 1, 0, TG_INFO, TG_STATUS_ON};
  return tg_rt_make_site(&description);
}

static void tracks(char** unused) {
  (void)unused;
  int64_t now = tg_now();
  uint64_t task = tg_rt_make_track("task", "async");
  tg_rt_arg args[] = {tg_rt_make_arg("good", TG_RT_TYPE_JSON, "[1, {\"a\": 2}]", 13),
                      tg_rt_make_arg("bad", TG_RT_TYPE_JSON, "1,\"x\":2", 7)};
  tg_rt_emit_at(TG_RT_BEGIN, site("await"), task, now, 0, args, 2);
  tg_rt_emit_at(TG_RT_SPAN, site("inside"), task, now + 10, 5, NULL, 0);
  tg_rt_emit_at(TG_RT_END, NULL, task, now + 100, 0, NULL, 0);
  tg_rt_emit(0x7f, site("from the future"), 1, args, 2);
  tg_rt_metadata("python", "3.13");
  tg_rt_note("mine", "info", "A note");
}

static void provisional(char** unused) {
  (void)unused;
  tg_span outer = tg_rt_begin_provisional(site("outer"));
  for (int i = 0; i < 5000; ++i) {
    tg_span call = tg_rt_begin_provisional(site("short"));
    tg_rt_end_unless_short(tg_rt_begin_provisional(site("shorter")), INT64_MAX);
    tg_rt_end_unless_short(call, INT64_MAX);
    tg_rt_end_unless_short(tg_rt_begin_provisional(site("long")), 0);
  }
  tg_rt_end_unless_short(outer, INT64_MAX);
  tg_span dropped = tg_rt_begin_provisional(site("short"));
  wait_for_test();
  tg_rt_end_unless_short(dropped, INT64_MAX);
  tg_rt_begin_provisional(site("stuck"));
  tg_rt_begin_provisional(site("deeper"));
  raise(SIGKILL);
}

int main(int argc, char** argv) {
  SCENARIO(tracks);
  SCENARIO(provisional);
  return 2;
}
