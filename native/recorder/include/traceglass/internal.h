/* What the macros, the Python module, the listener and the tracers call. It is private to the
 * project and may change in any release, because each caller is compiled with its own runtime.
 *
 * Any thread may call any function at any time. With no recording open they do nothing. */
#ifndef TRACEGLASS_INTERNAL_H
#define TRACEGLASS_INTERNAL_H

#include "format.h"
#include "types.h"

#if TG_RT_ENABLED

/* Takes bytes; returns 0 to go on, or an errno value to stop. */
typedef int (*tg_rt_sink)(void* context, const void* bytes, size_t size);

/* Flags of tg_rt_start. */
enum { TG_RT_START_PAUSED = 1, TG_RT_START_WITHOUT_CHILDREN = 2 };

TG_RT_OPEN

typedef struct tg_rt_cursor tg_rt_cursor;

/* Points at 1 + the finest level being recorded, or at 0 when no recording is open. */
extern __attribute__((visibility("hidden"))) const uint32_t* tg_rt_gate __asm__("tg_rt_gate_abi1");

/* The cheap test to make before any other call. Level 0 passes while paused, too. */
static inline __attribute__((always_inline)) int tg_rt_wants(uint32_t level) {
  return __atomic_load_n(__atomic_load_n(&tg_rt_gate, __ATOMIC_ACQUIRE), __ATOMIC_RELAXED) > level;
}

/* --- Recordings --- */

/* As tg_start. A NULL path records to a temporary file that has no name. Unless told otherwise it
 * exports TRACEGLASS_RECORD and TRACEGLASS_SESSION until tg_stop, so that children join. */
TG_RT_API int tg_rt_start(const char* path, int flags);
/* Copies the recording's absolute path, "" if it has none. Returns whether a recording is open. */
TG_RT_API int tg_rt_path(char* path, size_t capacity);
/* Changes at each start, stop and fork. Tracks made before a change have lost their names. */
TG_RT_API uint64_t tg_rt_generation(void);
/* Adds a row to the `diagnostics` table; severity is "info", "warning" or "error". */
TG_RT_API void tg_rt_note(const char* code, const char* severity, const char* message);
/* Adds a row to the `metadata` table. */
TG_RT_API void tg_rt_metadata(const char* key, const char* value);

/* --- Call sites --- */

/* A site made at run time from a description, whose strings are copied. It is valid for the life
 * of the process, across recordings; equal descriptions give the same site. NULL without memory. */
TG_RT_API tg_rt_site* tg_rt_make_site(const tg_rt_site* description);
/* The sites that have been reached while recording, or made, have the ids 1 to this count. */
TG_RT_API uint32_t tg_rt_site_count(void);
/* Fills in a site's description and present status. Returns whether the id exists. */
TG_RT_API int tg_rt_describe_site(uint32_t id, tg_rt_site* description);
TG_RT_API int tg_rt_set_status(uint32_t id, int status);
/* The site's id, which it is given now if it has none. 0 without memory. */
TG_RT_API uint32_t tg_rt_site_id(tg_rt_site* site);

/* --- Spans on this thread. Test tg_rt_wants(site->level) before a begin. --- */

TG_RT_API tg_span tg_rt_begin(tg_rt_site* site);
TG_RT_API tg_span tg_rt_begin_with(tg_rt_site* site, const tg_rt_arg* args, size_t count);
/* Also ends whatever is still open inside the span. */
TG_RT_API void tg_rt_end(tg_span span);
TG_RT_API void tg_rt_annotate(tg_span span, const tg_rt_arg* args, size_t count);
/* A provisional span stays out of the stream that followers read, yet survives a crash. Ending it
 * within `shortest` nanoseconds drops it and counts it on its parent, unless something was
 * recorded inside it. */
TG_RT_API tg_span tg_rt_begin_provisional(tg_rt_site* site);
TG_RT_API void tg_rt_end_unless_short(tg_span span, int64_t shortest);

/* --- Everything else. These return whether the record was written. --- */

/* kind                  value                    args
 * TG_RT_INSTANT         0                        any
 * TG_RT_COUNTER         tg_rt_double_bits(x)     a run-time name at most
 * TG_RT_VALUE           0                        one with the key "value"
 * TG_RT_FRAME           0                        any
 * TG_RT_FLOW_*          the flow's id            a run-time name at most */
TG_RT_API int tg_rt_emit(int kind, tg_rt_site* site, uint64_t value, const tg_rt_arg* args,
                         size_t count);
/* The same at a given tg_now() time, on a track (0 is this thread), and with three more kinds:
 * TG_RT_SPAN            its duration             any; `time` is its start
 * TG_RT_BEGIN           0                        any; not on track 0
 * TG_RT_END             0                        any; not on track 0; `site` is NULL
 * Write an end only for a begin that was written. */
TG_RT_API int tg_rt_emit_at(int kind, tg_rt_site* site, uint64_t track, int64_t time,
                            uint64_t value, const tg_rt_arg* args, size_t count);
/* A new track of this process that is not a thread; `kind` is "async", for example. */
TG_RT_API uint64_t tg_rt_make_track(const char* name, const char* kind);
TG_RT_API void tg_rt_name_track(uint64_t track, const char* name, const char* kind);

/* --- For the listener --- */

/* A cursor turns the open recording, children included, into a stream of bytes that only grows.
 * Any prefix of the stream is a readable recording. NULL when no recording is open. It outlives
 * tg_stop, belongs to one thread, and takes no lock. */
TG_RT_API tg_rt_cursor* tg_rt_cursor_open(void);
/* Hands over what is new since the last call. `last` adds the provisional spans.
 * Returns 0, or an errno value, after which the cursor can only be closed. */
TG_RT_API int tg_rt_cursor_read(tg_rt_cursor* cursor, tg_rt_sink sink, void* context, int last);
TG_RT_API void tg_rt_cursor_close(tg_rt_cursor* cursor);
/* Keeps the calling library loaded for good. Call it before starting a thread that runs in it. */
TG_RT_API void tg_rt_pin_module(void);
/* TG_RT_LISTENER_BYTES zeroed bytes that all libraries of the process share. A forked child finds
 * them zeroed again. NULL without memory. */
enum { TG_RT_LISTENER_BYTES = 256 };
TG_RT_API void* tg_rt_listener_state(void);

TG_RT_CLOSE

#include "args.h"

#endif
#endif
