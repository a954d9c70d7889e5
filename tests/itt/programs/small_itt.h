/* As much of a program's side of ITT as user.c needs. With -DREAL_ITT, that file builds against
 * Intel's ittnotify.h and static library instead. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  unsigned long long d1, d2, d3;
} __itt_id;
typedef struct {
  unsigned long long clock_freq, clock_base;
} __itt_clock_info;
typedef void __itt_domain, __itt_string_handle, __itt_clock_domain, __itt_track, *__itt_counter;
typedef unsigned long long __itt_timestamp;
typedef int __itt_event;

static const __itt_id __itt_null = {0, 0, 0};
enum { __itt_scope_global = 1, __itt_scope_track = 3, __itt_scope_task = 4 };
enum {
  __itt_metadata_u64 = 1,
  __itt_metadata_s16 = 6,
  __itt_metadata_float,
  __itt_metadata_double
};
enum { __itt_relation_is_dependent_on = 1, __itt_relation_is_child_of = 5 };
enum { __itt_track_type_normal };

#define FUNCTIONS(F)                                                                 \
  F(void*, domain_create, (const char*))                                             \
  F(void*, string_handle_create, (const char*))                                      \
  F(void, task_begin, (void*, __itt_id, __itt_id, void*))                            \
  F(void, task_begin_fn, (void*, __itt_id, __itt_id, void*))                         \
  F(void, task_end, (void*))                                                         \
  F(void, task_begin_ex, (void*, void*, __itt_timestamp, __itt_id, __itt_id, void*)) \
  F(void, task_end_ex, (void*, void*, __itt_timestamp))                              \
  F(void, task_begin_overlapped, (void*, __itt_id, __itt_id, void*))                 \
  F(void, task_end_overlapped, (void*, __itt_id))                                    \
  F(void, region_begin, (void*, __itt_id, __itt_id, void*))                          \
  F(void, region_end, (void*, __itt_id))                                             \
  F(void, relation_add_to_current, (void*, int, __itt_id))                           \
  F(void, metadata_add, (void*, __itt_id, void*, int, size_t, void*))                \
  F(void, metadata_str_add, (void*, __itt_id, void*, const char*, size_t))           \
  F(void, metadata_add_with_scope, (void*, int, void*, int, size_t, void*))          \
  F(void, marker, (void*, __itt_id, void*, int))                                     \
  F(void*, counter_create, (const char*, const char*))                               \
  F(void*, counter_create_typed, (const char*, const char*, int))                    \
  F(void, counter_inc_delta, (void*, unsigned long long))                            \
  F(void, counter_dec, (void*))                                                      \
  F(void, counter_set_value, (void*, void*))                                         \
  F(void, counter_inc_v3, (void*, void*))                                            \
  F(void, frame_begin_v3, (void*, __itt_id*))                                        \
  F(void, frame_end_v3, (void*, __itt_id*))                                          \
  F(void, frame_submit_v3, (void*, __itt_id*, __itt_timestamp, __itt_timestamp))     \
  F(__itt_timestamp, get_timestamp, (void))                                          \
  F(void*, clock_domain_create, (void (*)(__itt_clock_info*, void*), void*))         \
  F(void*, track_create, (void*, void*, int))                                        \
  F(void, set_track, (void*))                                                        \
  F(int, event_create, (const char*, int))                                           \
  F(int, event_start, (int))                                                         \
  F(int, event_end, (int))                                                           \
  F(void, thread_set_name, (const char*))                                            \
  F(void, thread_ignore, (void))                                                     \
  F(void, pause, (void))                                                             \
  F(void, detach, (void))                                                            \
  F(void, resume, (void))

#define DECLARE(result, name, parameters) static result(*__itt_##name) parameters;
FUNCTIONS(DECLARE)

__attribute__((constructor)) static void load_collector(void) {
#define LIST(result, name, parameters) {"__itt_" #name, &__itt_##name, {0}, -1},
  static struct {
    const char* name;
    void *pointer, *fallbacks[2];
    int groups;
  } api[] = {FUNCTIONS(LIST){0}};
  static struct {
    long magic, version[3], state[3];
    pthread_mutex_t mutex;
    void *loading[3], *api, *lists[16];
  } global = {.version = {3, 25, 20250113}, .api = api};
  void* collector = dlopen(getenv("INTEL_LIBITTNOTIFY64"), RTLD_LAZY);
  ((void (*)(void*, int))dlsym(collector, "__itt_api_init"))(&global, -1);
}
