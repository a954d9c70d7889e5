/* Build switches, constants and the plain types that the macros are made of. */
#ifndef TRACEGLASS_TYPES_H
#define TRACEGLASS_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* Levels, from the coarsest. A call site is at TG_INFO unless it says otherwise. */
#define TG_MAJOR 1
#define TG_INFO 2
#define TG_DETAIL 3
#define TG_DEBUG 4

/* Call sites finer than this level are compiled out. */
#ifndef TRACEGLASS_MAX_LEVEL
#define TRACEGLASS_MAX_LEVEL TG_DEBUG
#endif

/* A call site's status: one of the first three, optionally with the fourth added. */
#define TG_STATUS_OFF 0
#define TG_STATUS_ON 1
#define TG_STATUS_FORCED 3 /* on, even inside a span that skips what is nested */
#define TG_STATUS_SKIP_NESTED 4

#if !defined(TRACEGLASS_DISABLE) && defined(__linux__) && defined(__LP64__) && \
    (defined(__x86_64__) || defined(__AARCH64EL__))
#define TG_RT_ENABLED 1
#else
#define TG_RT_ENABLED 0
#endif

/* By default every source file carries the runtime, and the C++ linker folds the copies. The
 * namespace is named for the release, so that code from two releases is never mixed. With
 * TRACEGLASS_EXTERN_RUNTIME only the file that defines TRACEGLASS_IMPLEMENTATION carries it. */
#if !TG_RT_ENABLED
#define TG_RT_NAMESPACE traceglass_disabled
#elif defined(TRACEGLASS_EXTERN_RUNTIME) || defined(TRACEGLASS_IMPLEMENTATION)
#define TG_RT_NAMESPACE traceglass_extern
#define TG_RT_EXTERN
#else
#define TG_RT_NAMESPACE traceglass_0_1
#endif

#if defined(__cplusplus) && defined(TG_RT_EXTERN)
#define TG_RT_OPEN extern "C" {
#define TG_RT_CLOSE }
#elif defined(__cplusplus)
#define TG_RT_OPEN \
  extern "C++" {   \
  inline namespace TG_RT_NAMESPACE {
#define TG_RT_CLOSE \
  }                 \
  }
#else
#define TG_RT_OPEN
#define TG_RT_CLOSE
#endif

/* TG_RT_API marks what users' code may call, TG_RT what only the runtime calls. */
#if !TG_RT_ENABLED
#define TG_RT static inline
#elif defined(__cplusplus) && !defined(TG_RT_EXTERN)
#define TG_RT inline __attribute__((visibility("hidden"), nothrow))
#else
#define TG_RT static inline __attribute__((unused))
#endif
#ifdef TG_RT_EXTERN
#define TG_RT_API __attribute__((visibility("hidden"), nothrow))
#else
#define TG_RT_API TG_RT
#endif

/* An open span. All zero stands for one that is not being recorded, and ending that does nothing.
 */
typedef struct tg_span {
  uint64_t token;
} tg_span;

/* A call site. The macros make one static constant each; `entry` starts as NULL. */
typedef struct tg_rt_site {
  struct tg_rt_entry* entry;
  const char* name;
  const char* category; /* may be NULL, as may `tag` and `file` */
  const char* tag;
  const char* file;
  uint32_t line;
  uint32_t color; /* ARGB; 0 for none */
  uint8_t level;
  uint8_t status;
} tg_rt_site;

/* Types of arguments. The numbers are part of the file format. */
enum {
  TG_RT_TYPE_NULL = 0,
  TG_RT_TYPE_BOOL = 1,
  TG_RT_TYPE_I8 = 2,
  TG_RT_TYPE_U8 = 3,
  TG_RT_TYPE_I16 = 4,
  TG_RT_TYPE_U16 = 5,
  TG_RT_TYPE_I32 = 6,
  TG_RT_TYPE_U32 = 7,
  TG_RT_TYPE_I64 = 8,
  TG_RT_TYPE_U64 = 9,
  TG_RT_TYPE_F32 = 10,
  TG_RT_TYPE_F64 = 11,
  TG_RT_TYPE_TEXT = 12,
  TG_RT_TYPE_NAME = 13,   /* text that replaces the call site's name */
  TG_RT_TYPE_PARENT = 14, /* the token of a span on another thread */
  TG_RT_TYPE_JSON = 15    /* text that holds one JSON value */
};

/* A typed argument. It borrows its key and its data for the length of one call. */
typedef struct tg_rt_arg {
  const char* key;
  const void* data; /* text or elements; NULL for a scalar, which is in `bits` */
  uint64_t bits;    /* a scalar, or the size of `data` in bytes */
  uint8_t type;
  uint8_t is_array;
} tg_rt_arg;

#endif
