/* Every macro once. It is both C and C++. */
#include <pthread.h>
#include <traceglass.h>

static tg_span loop;

static void* worker(void* unused) {
  TG_THREAD("worker");
  {
    TG_SPAN("body", TG_PARENT(loop), TG_TAG("AVX2"));
    TG_FLOW_STEP("job", 7);
  }
  TG_FLOW_END("job", 7);
  return unused;
}

static void decode(int frame) {
  TG_FUNCTION(TG_CATEGORY("video"), TG_COLOR(0x336699), TG_ARG("frame", frame));
  TG_SPAN("plain");
}

int main(void) {
  const char* made_up = "caf\xc3\xa9 \"x\"";
  short shorts[] = {-1, 2, 3};
  double reals[] = {0.5, 1.5};
  tg_name_process("demo");
  TG_THREAD("boss");
  decode(3);
  {
    TG_SPAN_AS(step, "load");
    TG_NEXT(step, "parse", TG_COLOR(0x80112233));
    tg_span manual = TG_BEGIN("manual", TG_NAME(made_up));
    TG_ANNOTATE(step, TG_ARG("rows", 12));
    TG_END(manual);
    TG_END(manual);
    TG_END(step);
    TG_INSTANT("typed", TG_ARG("int", -5), TG_ARG("big", UINT64_MAX), TG_ARG("float", 0.1f),
               TG_ARG("double", 2.5), TG_ARG("text", made_up), TG_ARG("null", (const char*)NULL),
               TG_ARRAY("shorts", shorts, 3), TG_TEXT("part", made_up, 2));
  }
  for (int i = 0; i < 2; ++i) {
    TG_FRAME("frame");
    TG_COUNTER("queue", i * 1.5);
  }
  TG_VALUE("scalar", 42);
  TG_VALUE("string", "hello");
  TG_VALUES("array", reals, 2);

  TG_SPAN("loop");
  TG_FLOW_BEGIN("job", 7);
  loop = tg_current_span();
  pthread_t thread;
  pthread_create(&thread, NULL, worker, NULL);
  return pthread_join(thread, NULL);
}
