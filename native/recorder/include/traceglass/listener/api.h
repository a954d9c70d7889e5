/* The listener lets `traceglass capture` and `traceglass top` reach a running program.
 * TRACEGLASS_LISTEN starts it with no call; the guide is docs/live.md. */
#ifndef TRACEGLASS_LISTENER_API_H
#define TRACEGLASS_LISTENER_API_H

#include "../types.h"

TG_RT_OPEN
#if TG_RT_ENABLED

/* Listens at "PORT", "HOST" or "HOST:PORT"; NULL is 127.0.0.1:28077, and ":0" any free port there.
 * Prints one line, with the token or with what went wrong. Returns 0, or an errno value: EALREADY
 * when the process is listening already. */
TG_RT_API int tg_listen(const char* address);
/* Ends every capture and frees the port. It waits half a second at most. */
TG_RT_API void tg_stop_listening(void);
/* 0 when the process is not listening. */
TG_RT_API int tg_listening_port(void);

/* Private. A program that saves snapshots shares one nameless recording with the captures, and it
 * stays open while either wants it. Claiming opens it, paused, unless a recording is open. */
TG_RT_API int tg_rt_claim_recording(void);
TG_RT_API void tg_rt_release_recording(void);

#else

TG_RT_API int tg_listen(const char* address) {
  (void)address;
  return 0;
}
TG_RT_API void tg_stop_listening(void) {}
TG_RT_API int tg_listening_port(void) { return 0; }

#endif
TG_RT_CLOSE

#endif
