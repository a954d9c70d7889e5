#include <traceglass.h>

#ifdef __cplusplus
extern "C"
#endif
    __attribute__((visibility("default"))) void enter(void (*inside)(void)) {
  TG_SPAN(NAME);
  if (inside) inside();
}
