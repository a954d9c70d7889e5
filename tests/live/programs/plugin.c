#include <traceglass.h>

int start_listening(void) {
  tg_listen("127.0.0.1:0");
  return tg_listening_port();
}
