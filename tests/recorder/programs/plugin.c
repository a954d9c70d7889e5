#include <traceglass.h>

#ifdef __cplusplus
#define INLINE inline
#define EXPORT extern "C" __attribute__((visibility("default")))
#else
#define INLINE static inline
#define EXPORT __attribute__((visibility("default")))
#endif

INLINE void around(void (*inside)(void)) {
  TG_SPAN(NAME);
  if (inside) inside();
}

EXPORT void enter(void (*inside)(void)) { around(inside); }
