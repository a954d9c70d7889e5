/* Who keeps the recording open. Captures use the program's own recording if it has one. Otherwise
 * they share a nameless one, which is a ring, so that no client can fill the host's disk. */

enum { TG_RT_CAPTURE_RING = 64 << 20 };

/* In tg_rt_listener_state(), so all libraries see it: the rules of runtime/state.h apply. */
typedef struct tg_rt_listening {
  struct tg_rt_listener* listener;
  uint64_t nameless; /* the generation of the recording that was opened here */
  uint64_t resumed;  /* the generation of the recording that a capture resumed */
  uint32_t captures, is_claimed;
} tg_rt_listening;

TG_RT_COLD tg_rt_listening* tg_rt_listening_in(tg_rt_shared* shared) {
  return (tg_rt_listening*)(void*)shared->listener;
}

/* This and the next three need the lock. */
TG_RT_COLD int tg_rt_open_nameless(tg_rt_shared* shared, int flags) {
  tg_rt_listening* state = tg_rt_listening_in(shared);
  int error = tg_rt_start(NULL, flags);
  if (error) return error;
  state->nameless = shared->generation;
  state->is_claimed = 0;
  return 0;
}

TG_RT_COLD void tg_rt_close_if_unwanted(tg_rt_shared* shared) {
  const tg_rt_listening* state = tg_rt_listening_in(shared);
  if (!state->captures && !state->is_claimed && state->nameless == shared->generation) tg_stop();
}

TG_RT_COLD int tg_rt_add_capture(tg_rt_shared* shared) {
  tg_rt_listening* state = tg_rt_listening_in(shared);
  if (!shared->is_open) {
    int error = tg_rt_open_nameless(shared, 0);
    if (error) return error;
    if (!shared->ring_bytes) shared->ring_bytes = TG_RT_CAPTURE_RING;
    shared->has_wrapped = 1; /* no note of it: a client that keeps up loses nothing */
  }
  if (shared->settings.paused) {
    state->resumed = shared->generation;
    tg_set_enabled(1);
  }
  ++state->captures;
  return 0;
}

TG_RT_COLD void tg_rt_remove_capture(tg_rt_shared* shared) {
  tg_rt_listening* state = tg_rt_listening_in(shared);
  if (--state->captures) return;
  if (state->resumed == shared->generation) tg_set_enabled(0);
  state->resumed = 0;
  tg_rt_close_if_unwanted(shared);
}

TG_RT_COLD_API int tg_rt_claim_recording(void) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return TG_RT_ENOMEM;
  int error = shared->is_open ? 0 : tg_rt_open_nameless(shared, TG_RT_START_PAUSED);
  tg_rt_listening_in(shared)->is_claimed = 1;
  tg_rt_listening_in(shared)->resumed = 0; /* the program decides from here on */
  tg_rt_unlock(shared);
  return error;
}

TG_RT_COLD_API void tg_rt_release_recording(void) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return;
  /* A forked child has the nameless recording, but not the note of who opened it. */
  if (shared->is_open && !shared->path.size && shared->opener != shared->pid)
    tg_rt_listening_in(shared)->nameless = shared->generation;
  tg_rt_listening_in(shared)->is_claimed = 0;
  tg_rt_close_if_unwanted(shared);
  tg_rt_unlock(shared);
}
