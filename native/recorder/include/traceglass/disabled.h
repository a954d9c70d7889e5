/* The recorder compiled out, by TRACEGLASS_DISABLE or on a platform that it does not support.
 * Arguments appear only under sizeof, which keeps their variables "used" and evaluates nothing. */
#ifndef TRACEGLASS_DISABLED_H
#define TRACEGLASS_DISABLED_H
#if defined(__GNUC__) && !defined(TRACEGLASS_SHOW_WARNINGS)
#pragma GCC system_header
#endif

#include "expansion.h"

/* clang-format off */
#ifdef __cplusplus
extern "C++" template <class... Values> char tg_rt_mention(const Values&...);
#define TG_RT_MENTION(...) static_cast<void>(sizeof(tg_rt_mention(__VA_ARGS__)))
#else
char tg_rt_mention(int, ...);
#define TG_RT_MENTION(...) ((void)sizeof(tg_rt_mention(0, __VA_ARGS__)))
#endif

#define TG_RT_LIST(...) __VA_ARGS__ 0
#define TG_RT_ARG_OF(key, value) tg_rt_mention(0, key, value)
#define TG_RT_ARRAY_OF(key, elements, count) tg_rt_mention(0, key, elements, count)
#define tg_rt_text_n(key, text, size) tg_rt_mention(0, key, text, size)
#define tg_rt_as_name(text) text
#define tg_rt_parent(span) span
#define tg_rt_double_bits(number) number

#define TG_RT_SCOPED(variable, name, ...) \
  tg_span variable; TG_RT_MENTION(variable, TG_RT_ARGS(__VA_ARGS__))
#define TG_RT_BEGIN_ANYWHERE(name, ...) (TG_RT_MENTION(TG_RT_ARGS(__VA_ARGS__)), TG_RT_NO_SPAN)
#define TG_RT_END_SPAN(span) TG_RT_MENTION(span)
#define TG_RT_NEXT_SPAN(span, name, ...) TG_RT_MENTION(span, TG_RT_ARGS(__VA_ARGS__))
#define TG_RT_ANNOTATE_SPAN(span, ...) TG_RT_MENTION(span, TG_RT_ARGS(__VA_ARGS__))
#define TG_RT_POINT(kind, value, name, ...) TG_RT_MENTION(value, TG_RT_ARGS(__VA_ARGS__))
#define TG_RT_NAME_THREAD(name) TG_RT_MENTION(name)

TG_RT_OPEN
TG_RT_API int tg_start(const char* path) { (void)path; return 0; }
TG_RT_API void tg_stop(void) {}
TG_RT_API void tg_set_enabled(int enabled) { (void)enabled; }
TG_RT_API int tg_is_recording(void) { return 0; }
TG_RT_API int tg_configure(const char* setting, const char* value) { (void)setting; (void)value; return 0; }
TG_RT_API int tg_set_site_status(const char* pattern, int status) { (void)pattern; (void)status; return 0; }
TG_RT_API int tg_snapshot(const char* path) { (void)path; return 0; }
TG_RT_API void tg_name_thread(const char* name) { (void)name; }
TG_RT_API void tg_name_process(const char* name) { (void)name; }
TG_RT_API tg_span tg_current_span(void) { return TG_RT_NO_SPAN; }
TG_RT_API int64_t tg_now(void) { return 0; }
TG_RT_CLOSE
/* clang-format on */

#endif
