/* A collector that prints each call. With -DOLD_STYLE it has no __itt_api_init, and leaves domains
 * and strings to the program. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  unsigned long long words[3];
} id;
typedef struct {
  int flags;
  const char* name;
  void* rest[4];
} domain;
typedef struct {
  const char* text;
  void* rest[4];
} string;

#define SAY(...) (printf(__VA_ARGS__), puts(""), (void)fflush(stdout))

void __itt_task_begin(domain* in, id own, id parent, string* name) {
  SAY("begin %s/%s", in->name, name->text);
}
void __itt_task_end(domain* in) { SAY("end %s", in->name); }
void __itt_marker(domain* in, id own, string* name, int scope) { SAY("marker %s", name->text); }
void __itt_frame_begin_v3(domain* in, id* own) { SAY("frame %s", in->name); }
void __itt_frame_end_v3(domain* in, id* own) {}
void __itt_thread_set_name(const char* name) { SAY("thread %s", name); }
void* __itt_counter_create_typed(const char* name, const char* in, int type) {
  return type == 8 ? strdup(name) : NULL;
}
void __itt_counter_set_value(char* name, double* value) { SAY("counter %s=%g", name, *value); }
void __itt_metadata_str_add(domain* in, id own, string* key, const char* text, size_t size) {
  SAY("%s='%.*s'", key->text, (int)size, text);
}
void __itt_metadata_add(domain* in, id own, string* key, int type, size_t count, void* data) {
  SAY("%s=%g", key->text, type == 8 ? *(double*)data : *(long*)data);
}

#ifndef OLD_STYLE
domain* __itt_domain_create(const char* name) {
  domain made = {strcmp(name, "unwanted") != 0, strdup(name), {0}};
  return memcpy(malloc(sizeof made), &made, sizeof made);
}
string* __itt_string_handle_create(const char* text) {
  string made = {strdup(text), {0}};
  return memcpy(malloc(sizeof made), &made, sizeof made);
}

struct global {
  unsigned char magic[8];
  long version[3], state[3];
  pthread_mutex_t mutex;
  void *library, *handler, *path;
  struct entry {
    const char* name;
    void **pointer, *fallbacks[2];
    int groups;
  }* api;
};

void __itt_api_init(struct global* global, int groups) {
  if (global->magic[0] != 0xed || global->magic[7] != 0x30) abort();
  if (pthread_mutex_lock(&global->mutex) || pthread_mutex_trylock(&global->mutex)) abort();
  for (struct entry* entry = global->api; entry->name; ++entry)
    *entry->pointer = dlsym(global->library, entry->name);
}
#endif
