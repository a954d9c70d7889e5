/* With an argument, it makes a recording of its own half-way. */
#include <traceglass.h>

int main(int count, char** arguments) {
  TG_THREAD("main");
  {
    TG_SPAN_AS(outer, "outer", TG_CATEGORY("io"), TG_ARG("size", -3), TG_ARG("file", "a.png"));
    {
      TG_SPAN("site", TG_NAME("made up"));
    }
    {
      TG_SPAN("hidden", TG_CATEGORY("unwanted"));
    }
    TG_ANNOTATE(outer, TG_ARG("ratio", 0.5));
    TG_INSTANT("ready");
    TG_COUNTER("queue", 2);
    TG_FRAME("video");
    if (count > 1 && tg_start(arguments[1]) != 0) return 1;
  }
  for (int i = 0; i < 2; ++i) {
    TG_SPAN("plain");
  }
  if (count > 1) tg_stop();
  tg_configure("itt", "0");
  TG_SPAN("afterwards");
  return 0;
}
