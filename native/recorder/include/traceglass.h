/* The traceglass recorder for C99 and C++11. Include it, mark some code, and run the program with
 * TRACEGLASS_RECORD=run.tgr. There is nothing to link and nothing to initialise.
 *
 *   void decode(int frame) {
 *     TG_SPAN("decode", TG_CATEGORY("video"), TG_ARG("frame", frame));
 *     ...
 *   }
 *
 * The macros are listed in traceglass/macros.h, the types in traceglass/types.h, and the guide is
 * docs/recording-cpp.md. Names that start with tg_rt_, tg_os_ or TG_RT are private. */
#ifndef TRACEGLASS_H
#define TRACEGLASS_H

#include "traceglass/types.h"

TG_RT_OPEN

/* Starts recording to `path`, replacing the file. Child processes join the recording.
 * Returns 0, or an errno value: EBUSY when a recording is already open. */
TG_RT_API int tg_start(const char* path);
/* Closes the recording. A program need not call it: the file is always complete. */
TG_RT_API void tg_stop(void);
/* Pauses or resumes recording. Spans that are open at a pause still get their end. */
TG_RT_API void tg_set_enabled(int enabled);
/* Whether a recording is open and not paused. */
TG_RT_API int tg_is_recording(void);
/* Changes a setting, named as its variable in lower case and without the prefix: "max_depth" for
 * TRACEGLASS_MAX_DEPTH. NULL or "" restores the default. Returns 0 or EINVAL. */
TG_RT_API int tg_configure(const char* setting, const char* value);
/* Gives a TG_STATUS_* to each call site, present or future, whose name or category matches
 * `pattern`, in which * and ? are wildcards. Returns how many sites seen so far it matched. */
TG_RT_API int tg_set_site_status(const char* pattern, int status);
/* Copies what the recording holds to `path`; NULL numbers a file beside the recording.
 * Returns 0 or an errno value. With NULL it may be called from a signal handler. */
TG_RT_API int tg_snapshot(const char* path);
TG_RT_API void tg_name_thread(const char* name);
TG_RT_API void tg_name_process(const char* name);
/* The innermost open span of this thread, for use with TG_PARENT on another. */
TG_RT_API tg_span tg_current_span(void);
/* The recording's clock: nanoseconds of CLOCK_MONOTONIC. */
TG_RT_API int64_t tg_now(void);

TG_RT_CLOSE

#include "traceglass/internal.h"
#include "traceglass/listener/api.h"
#include "traceglass/macros.h"

#if !TG_RT_ENABLED
#include "traceglass/disabled.h"
#elif !defined(TRACEGLASS_EXTERN_RUNTIME) || defined(TRACEGLASS_IMPLEMENTATION)
#include "traceglass/runtime/runtime.h"
#endif

#endif
