/* What the public macros expand to.
 *
 * An option is a tuple (category, tag, bits, count, argument) of code fragments, most of them
 * empty. One pass over the options per column yields constants for the static call site and a list
 * of run-time arguments, in a form that is both C and C++. */
#ifndef TRACEGLASS_EXPANSION_H
#define TRACEGLASS_EXPANSION_H
#ifndef TRACEGLASS_SHOW_WARNINGS
#pragma GCC system_header
#endif

#include "internal.h"

/* clang-format off */
#ifdef __cplusplus
#define TG_RT_CAST(Type, value) static_cast<Type>(value)
#define TG_RT_NULL nullptr
#define TG_RT_NO_SPAN tg_span()
#else
#define TG_RT_CAST(Type, value) ((Type)(value))
#define TG_RT_NULL NULL
#define TG_RT_NO_SPAN ((tg_span){0})
#endif

#define TG_RT_JOIN_NOW(a, b) a##b
#define TG_RT_JOIN(a, b) TG_RT_JOIN_NOW(a, b)
#define TG_RT_UNIQUE TG_RT_JOIN(tg_rt_scope_, __COUNTER__)

#define TG_RT_PICK(literal) 1 ? "" literal :
#define TG_RT_OPAQUE(color) (TG_RT_CAST(uint32_t, color) | ((color) >> 24 ? 0u : 0xff000000u))
#define TG_RT_STATUS_BITS(bits) (, , | TG_RT_CAST(uint64_t, bits) << 40, , )
#define TG_RT_DYNAMIC(...) (, , , +1, __VA_ARGS__, )

#define TG_RT_CATEGORY_OF(category, ...) category
#define TG_RT_TAG_OF(category, tag, ...) tag
#define TG_RT_BITS_OF(category, tag, bits, ...) bits
#define TG_RT_COUNT_OF(category, tag, bits, count, ...) count
#define TG_RT_ARGS_OF(category, tag, bits, count, ...) __VA_ARGS__

/* Anything but a tuple is left in place: nothing if it is empty, otherwise a compile error. */
#define TG_RT_SECOND_NOW(first, second, ...) second
#define TG_RT_SECOND(...) TG_RT_SECOND_NOW(__VA_ARGS__)
#define TG_RT_IF_TUPLE(...) ~, TG_RT_APPLY
#define TG_RT_APPLY(column, option) column option
#define TG_RT_KEEP(column, option) option
#define TG_RT_ONE(column, option) TG_RT_SECOND(TG_RT_IF_TUPLE option, TG_RT_KEEP, ~)(column, option)
#define TG_RT_TWELVE(m, a, b, c, d, e, f, g, h, i, j, k, l, too_many, ...)   \
  TG_RT_ONE(m, a) TG_RT_ONE(m, b) TG_RT_ONE(m, c) TG_RT_ONE(m, d) TG_RT_ONE(m, e)           \
  TG_RT_ONE(m, f) TG_RT_ONE(m, g) TG_RT_ONE(m, h) TG_RT_ONE(m, i) TG_RT_ONE(m, j)           \
  TG_RT_ONE(m, k) TG_RT_ONE(m, l) too_many
#define TG_RT_EACH(column, ...) TG_RT_TWELVE(column, __VA_ARGS__, , , , , , , , , , , , , , )

#define TG_RT_BITS(...) (UINT64_C(0) TG_RT_EACH(TG_RT_BITS_OF, __VA_ARGS__))
#define TG_RT_ARG_COUNT(...) (0 TG_RT_EACH(TG_RT_COUNT_OF, __VA_ARGS__))
#define TG_RT_ARGS(...) TG_RT_LIST(TG_RT_EACH(TG_RT_ARGS_OF, __VA_ARGS__))
#define TG_RT_LEVEL(bits) TG_RT_CAST(uint8_t, ((bits) >> 32 & 0xff) ? (bits) >> 32 & 0xff : TG_INFO)

#define TG_RT_COUNT(name, number, ...) \
  TG_RT_POINT(TG_RT_COUNTER, tg_rt_double_bits(TG_RT_CAST(double, number)), name, __VA_ARGS__)
#define TG_RT_ONE_VALUE(name, value, ...) \
  TG_RT_POINT(TG_RT_VALUE, 0, name, TG_ARG("value", value), __VA_ARGS__)
#define TG_RT_MANY_VALUES(name, elements, count, ...) \
  TG_RT_POINT(TG_RT_VALUE, 0, name, TG_ARRAY("value", elements, count), __VA_ARGS__)
#define TG_RT_FLOW(kind, name, id, ...) \
  TG_RT_POINT(kind, TG_RT_CAST(uint64_t, id), name, __VA_ARGS__)

#if TG_RT_ENABLED

/* GCC makes a static of an inline function or a template a "unique" symbol, and a library that
 * has one can never be unloaded. Only a hidden type prevents that. */
#ifdef __cplusplus
struct __attribute__((visibility("hidden"))) tg_rt_own_site { tg_rt_site site; };
#else
struct tg_rt_own_site { tg_rt_site site; };
#endif

#define TG_RT_DEFINE_SITE(name, bits, ...)                                              \
  static struct tg_rt_own_site tg_rt_here = {{                                          \
      TG_RT_NULL, name, TG_RT_EACH(TG_RT_CATEGORY_OF, __VA_ARGS__) TG_RT_NULL,          \
      TG_RT_EACH(TG_RT_TAG_OF, __VA_ARGS__) TG_RT_NULL, __FILE__, __LINE__,             \
      TG_RT_CAST(uint32_t, bits), TG_RT_LEVEL(bits),                                    \
      TG_RT_CAST(uint8_t, (bits) >> 40 ^ TG_STATUS_ON)}}
#define TG_RT_PASSES(bits) \
  (TG_RT_LEVEL(bits) <= TRACEGLASS_MAX_LEVEL && __builtin_expect(tg_rt_wants(TG_RT_LEVEL(bits)), 0))

#define TG_RT_BEGIN_IF_WANTED(site, bits, count, ...) \
  (!TG_RT_PASSES(bits) ? TG_RT_NO_SPAN                \
   : count == 0        ? tg_rt_begin(site)            \
                       : tg_rt_begin_with(site, TG_RT_ARGS(__VA_ARGS__), count))
#define TG_RT_BEGIN_AT(site, ...) \
  TG_RT_BEGIN_IF_WANTED(site, TG_RT_BITS(__VA_ARGS__), TG_RT_ARG_COUNT(__VA_ARGS__), __VA_ARGS__)
#define TG_RT_BEGIN_SPAN(name, ...)                                \
  __extension__({                                                  \
    TG_RT_DEFINE_SITE(name, TG_RT_BITS(__VA_ARGS__), __VA_ARGS__); \
    TG_RT_BEGIN_AT(&tg_rt_here.site, __VA_ARGS__);                 \
  })
#ifdef __cplusplus
/* A lambda, unlike a statement expression, may initialise a member. */
#define TG_RT_BEGIN_ANYWHERE(name, ...)                               \
  TG_RT_BEGIN_AT(([] {                                                \
    TG_RT_DEFINE_SITE(name, TG_RT_BITS(__VA_ARGS__), __VA_ARGS__);    \
    return &tg_rt_here.site;                                          \
  }()), __VA_ARGS__)
#else
#define TG_RT_BEGIN_ANYWHERE TG_RT_BEGIN_SPAN
#endif

#define TG_RT_POINT(kind, value, name, ...) \
  TG_RT_POINT_SITE(kind, value, name, TG_RT_BITS(__VA_ARGS__), TG_RT_ARG_COUNT(__VA_ARGS__), __VA_ARGS__)
#define TG_RT_POINT_SITE(kind, value, name, bits, count, ...)                           \
  do {                                                                                  \
    TG_RT_DEFINE_SITE(name, bits, __VA_ARGS__);                                         \
    if (TG_RT_PASSES(bits))               \
      tg_rt_emit(kind, &tg_rt_here.site, value, count == 0 ? TG_RT_NULL : TG_RT_ARGS(__VA_ARGS__), count); \
  } while (0)

static inline __attribute__((always_inline)) void tg_rt_close(tg_span* span) {
  if (__builtin_expect(span->token != 0, 0)) tg_rt_end(*span);
  span->token = 0;
}

#define TG_RT_END_SPAN(span) tg_rt_close(&(span))
#define TG_RT_NEXT_SPAN(span, ...)                                \
  do {                                                            \
    tg_span* tg_rt_previous = &(span);                            \
    tg_rt_close(tg_rt_previous);                                  \
    *tg_rt_previous = TG_RT_BEGIN_SPAN(__VA_ARGS__);              \
  } while (0)
#define TG_RT_ANNOTATE_SPAN(span, ...)                                                  \
  do {                                                                                  \
    tg_span tg_rt_target = (span);                                                      \
    if (tg_rt_target.token != 0)                                                        \
      tg_rt_annotate(tg_rt_target, TG_RT_ARGS(__VA_ARGS__), TG_RT_ARG_COUNT(__VA_ARGS__)); \
  } while (0)
#define TG_RT_NAME_THREAD(name) tg_name_thread(name)

#ifdef __cplusplus
extern "C++" {
inline namespace TG_RT_NAMESPACE {
struct tg_rt_scope : tg_span {
  explicit tg_rt_scope(tg_span span) noexcept : tg_span(span) {}
  tg_rt_scope(const tg_rt_scope&) = delete;
  tg_rt_scope& operator=(const tg_rt_scope&) = delete;
  __attribute__((always_inline)) ~tg_rt_scope() { tg_rt_close(this); }
};
}
}
#define TG_RT_SCOPED(variable, ...) tg_rt_scope variable(TG_RT_BEGIN_SPAN(__VA_ARGS__))
#else
#define TG_RT_SCOPED(variable, ...) \
  tg_span variable __attribute__((cleanup(tg_rt_close), unused)) = TG_RT_BEGIN_SPAN(__VA_ARGS__)
#endif

#endif
/* clang-format on */
#endif
