/* Forwards records to the ITT collector that INTEL_LIBITTNOTIFY64 names, as VTune sets it. This
 * plays the part of ITT's static library for the few calls that it makes. Only the general path
 * comes here: forwarding shuts the fast one. */

typedef struct tg_rt_itt_id {
  uint64_t words[3];
} tg_rt_itt_id;

/* A domain, as ITT lays it out. A string handle lacks the first field. */
typedef struct tg_rt_itt_domain {
  int is_enabled;
  const char* name;
  void* collectors[3];
  struct tg_rt_itt_domain* next;
} tg_rt_itt_domain;

typedef struct tg_rt_itt_string {
  const char* text;
  void* collectors[3];
  struct tg_rt_itt_string* next;
} tg_rt_itt_string;

/* In the order of their names in tg_rt_itt_connect. The collector may clear any at any time. */
typedef struct tg_rt_itt_functions {
  tg_rt_itt_domain* (*domain_create)(const char*);
  tg_rt_itt_string* (*string_handle_create)(const char*);
  void (*task_begin)(const void* domain, tg_rt_itt_id, tg_rt_itt_id parent, void* name);
  void (*task_end)(const void* domain);
  void (*metadata_add)(const void* domain, tg_rt_itt_id, void* key, int type, size_t, const void*);
  void (*metadata_str_add)(const void* domain, tg_rt_itt_id, void* key, const char*, size_t);
  void (*marker)(const void* domain, tg_rt_itt_id, void* name, int scope);
  void (*frame_begin_v3)(const void* domain, void* id);
  void (*frame_end_v3)(const void* domain, void* id);
  void* (*counter_create_typed)(const char* name, const char* domain, int type);
  void (*counter_set_value)(void* counter, const void* value);
  void (*thread_set_name)(const char*);
} tg_rt_itt_functions;

enum {
  TG_RT_ITT_FUNCTIONS = sizeof(tg_rt_itt_functions) / sizeof(void*),
  TG_RT_ITT_U64 = 1,
  TG_RT_ITT_S64 = 2,
  TG_RT_ITT_FLOAT = 7,
  TG_RT_ITT_DOUBLE = 8,
  TG_RT_ITT_THREAD_SCOPE = 3,
  TG_RT_ITT_RING = 4 << 20
};

typedef struct tg_rt_itt_api_entry {
  const char* name;
  void* pointer;
  void* fallbacks[2];
  int groups;
} tg_rt_itt_api_entry;

/* Up to `spare`, this is the state that ITT hands to a collector. */
typedef struct tg_rt_itt {
  uint64_t magic, version[3];
  long is_initialised, has_mutex, mutex_users;
  uint64_t mutex[TG_RT_BY_CPU(5, 6)];
  void *library, *error_handler, *library_path;
  tg_rt_itt_api_entry* api;
  void *next, *threads;
  tg_rt_itt_domain* domains;
  tg_rt_itt_string* strings;
  int state;
  uint64_t spare[32];
  tg_rt_itt_functions functions;
  tg_rt_itt_api_entry entries[TG_RT_ITT_FUNCTIONS + 1];
  char path_bytes[4096];
} tg_rt_itt;

TG_RT_COLD void tg_rt_itt_connect(tg_rt_shared* shared, tg_rt_itt* itt) {
  static const char* const names[TG_RT_ITT_FUNCTIONS] = {"__itt_domain_create",
                                                         "__itt_string_handle_create",
                                                         "__itt_task_begin",
                                                         "__itt_task_end",
                                                         "__itt_metadata_add",
                                                         "__itt_metadata_str_add",
                                                         "__itt_marker",
                                                         "__itt_frame_begin_v3",
                                                         "__itt_frame_end_v3",
                                                         "__itt_counter_create_typed",
                                                         "__itt_counter_set_value",
                                                         "__itt_thread_set_name"};
  void (*initialise)(tg_rt_itt*, int groups) = NULL;
  void* symbol = tg_os_symbol(itt->library, "__itt_api_init");
  __builtin_memcpy(&initialise, &symbol, sizeof initialise);
  tg_rt_lock(shared);
  for (int i = 0; i < TG_RT_ITT_FUNCTIONS; ++i) {
    itt->entries[i].name = tg_rt_keep_text(shared, names[i]);
    itt->entries[i].pointer = (char*)&itt->functions + i * sizeof(void*);
    itt->entries[i].groups = -1;
  }
  tg_rt_unlock(shared);
  itt->magic = UINT64_C(0x30daee0decababed);
  itt->version[0] = 3;
  itt->version[2] = 20230630;
  tg_os_make_recursive_mutex(itt->mutex);
  itt->has_mutex = 1;
  itt->library_path = itt->path_bytes;
  itt->api = itt->entries;
  itt->state = 4; /* initialised with success */
  if (initialise) initialise(itt, -1);
  /* An older collector just exports the functions. */
  for (int i = 0; !initialise && i < TG_RT_ITT_FUNCTIONS; ++i) {
    symbol = tg_os_symbol(itt->library, names[i]);
    __builtin_memcpy(itt->entries[i].pointer, &symbol, sizeof symbol);
  }
  itt->is_initialised = 1;
}

/* Loads the collector, once. It runs the loader, so the caller must not hold the lock. */
TG_RT_COLD void tg_rt_itt_load(tg_rt_shared* shared) {
  const char* path = tg_os_variable("INTEL_LIBITTNOTIFY64");
  if (!path || __atomic_exchange_n(&shared->has_tried_itt, 1, __ATOMIC_RELAXED)) return;
  void* library = tg_os_load_library(path);
  if (!library)
    tg_rt_complain("cannot load", path, "it is not a library", "nothing is forwarded to ITT");
  if (!library || tg_os_symbol(library, "traceglass_itt_collector")) return;
  tg_rt_itt* itt = (tg_rt_itt*)tg_os_allocate(sizeof *itt);
  if (!itt) return;
  itt->library = library;
  tg_rt_itt_connect(shared, itt);
  tg_rt_lock(shared);
  TG_RT_STORE(shared->itt, itt);
  tg_rt_announce(shared);
  tg_rt_unlock(shared);
}

/* A collector may leave domains and strings to the program, which then keeps them in lists. */
TG_RT_COLD tg_rt_itt_domain* tg_rt_itt_domain_named(tg_rt_shared* shared, const char* name) {
  tg_rt_itt* itt = shared->itt;
  tg_rt_itt_domain* (*create)(const char*) = itt->functions.domain_create;
  if (create) return create(name);
  tg_rt_lock(shared);
  tg_rt_itt_domain** link = &itt->domains;
  while (*link && !tg_rt_equal((*link)->name, name)) link = &(*link)->next;
  if (!*link && (*link = (tg_rt_itt_domain*)tg_rt_keep(shared, sizeof **link)) != NULL) {
    (*link)->is_enabled = 1;
    (*link)->name = tg_rt_keep_text(shared, name);
  }
  tg_rt_unlock(shared);
  return *link;
}

TG_RT_COLD tg_rt_itt_string* tg_rt_itt_string_of(tg_rt_shared* shared, const char* text) {
  tg_rt_itt* itt = shared->itt;
  tg_rt_itt_string* (*create)(const char*) = itt->functions.string_handle_create;
  if (create) return create(text);
  tg_rt_lock(shared);
  tg_rt_itt_string** link = &itt->strings;
  while (*link && !tg_rt_equal((*link)->text, text)) link = &(*link)->next;
  if (!*link && (*link = (tg_rt_itt_string*)tg_rt_keep(shared, sizeof **link)) != NULL)
    (*link)->text = tg_rt_keep_text(shared, text);
  tg_rt_unlock(shared);
  return *link;
}

/* A site's domain is its category. NULL while the collector has that switched off. */
TG_RT_COLD const tg_rt_itt_domain* tg_rt_itt_domain_of(tg_rt_shared* shared, tg_rt_entry* entry) {
  const char* category = entry->site.category;
  tg_rt_itt_domain* domain = (tg_rt_itt_domain*)TG_RT_LOAD(entry->itt_domain);
  if (!domain) {
    TG_RT_STORE(entry->itt_name, (void*)tg_rt_itt_string_of(shared, entry->site.name));
    domain = tg_rt_itt_domain_named(shared, category && *category ? category : "traceglass");
    TG_RT_STORE(entry->itt_domain, (void*)domain);
  }
  return domain && TG_RT_LOAD(domain->is_enabled) ? domain : NULL;
}

/* The name that was given at run time, or else the site's. */
TG_RT_COLD tg_rt_itt_string* tg_rt_itt_name(tg_rt_shared* shared, tg_rt_entry* entry,
                                            const tg_rt_arg* args, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (args[i].type != TG_RT_TYPE_NAME || !args[i].bits) continue;
    char name[256] = {0};
    __builtin_memcpy(name, args[i].data, args[i].bits < 255 ? args[i].bits : 255);
    return tg_rt_itt_string_of(shared, name);
  }
  return (tg_rt_itt_string*)TG_RT_LOAD(entry->itt_name);
}

/* Adds numbers and text to the innermost task. */
TG_RT_COLD void tg_rt_itt_annotate(tg_rt_shared* shared, const void* domain, const tg_rt_arg* args,
                                   size_t count) {
  const tg_rt_itt_functions itt = shared->itt->functions;
  const tg_rt_itt_id current = {{0, 0, 0}};
  for (const tg_rt_arg* arg = args; count--; ++arg) {
    int type = arg->type == TG_RT_TYPE_I64                                   ? TG_RT_ITT_S64
               : arg->type == TG_RT_TYPE_U64 || arg->type == TG_RT_TYPE_BOOL ? TG_RT_ITT_U64
               : arg->type == TG_RT_TYPE_F32                                 ? TG_RT_ITT_FLOAT
               : arg->type == TG_RT_TYPE_F64                                 ? TG_RT_ITT_DOUBLE
                                                                             : 0;
    int is_text = arg->type == TG_RT_TYPE_TEXT || arg->type == TG_RT_TYPE_JSON;
    if (arg->is_array || !arg->key) continue;
    if (type && itt.metadata_add) {
      itt.metadata_add(domain, current, tg_rt_itt_string_of(shared, arg->key), type, 1, &arg->bits);
    } else if (is_text && itt.metadata_str_add) {
      /* Some collectors read on to a NUL whatever the size. */
      char text[1024] = {0};
      size_t size = arg->bits < sizeof text ? arg->bits : sizeof text - 1;
      __builtin_memcpy(text, arg->data, size);
      itt.metadata_str_add(domain, current, tg_rt_itt_string_of(shared, arg->key), text, size);
    }
  }
}

/* For the span that has just been pushed. */
TG_RT_COLD void tg_rt_itt_begin(tg_rt_thread* thread, tg_rt_entry* entry, const tg_rt_arg* args,
                                size_t count) {
  tg_rt_shared* shared = thread->shared;
  const tg_rt_itt_id none = {{0, 0, 0}};
  const tg_rt_itt_domain* domain = tg_rt_itt_domain_of(shared, entry);
  void (*begin)(const void*, tg_rt_itt_id, tg_rt_itt_id, void*) = shared->itt->functions.task_begin;
  if (!domain || !begin) return;
  begin(domain, none, none, tg_rt_itt_name(shared, entry, args, count));
  thread->top->flags |= TG_RT_SCOPE_FORWARDED;
  if (count) tg_rt_itt_annotate(shared, domain, args, count);
}

TG_RT_COLD const void* tg_rt_itt_domain_of_span(tg_rt_shared* shared, const tg_rt_open_span* open) {
  return TG_RT_LOAD(shared->entries)[open->site - 1]->itt_domain;
}

TG_RT_COLD void tg_rt_itt_end(tg_rt_shared* shared, tg_rt_open_span* open) {
  void (*end)(const void*) = shared->itt->functions.task_end;
  if (end && (open->flags & TG_RT_SCOPE_FORWARDED)) end(tg_rt_itt_domain_of_span(shared, open));
  open->flags &= ~(uint32_t)TG_RT_SCOPE_FORWARDED;
}

/* For a record other than a span's. `entry` is NULL for those that have no site. */
TG_RT_COLD void tg_rt_itt_emit(tg_rt_thread* thread, tg_rt_entry* entry, const tg_rt_item* item) {
  tg_rt_shared* shared = thread->shared;
  const tg_rt_itt_functions itt = shared->itt->functions;
  const tg_rt_itt_id none = {{0, 0, 0}};
  if (item->kind == TG_RT_THREAD && itt.thread_set_name) itt.thread_set_name(thread->name);
  const tg_rt_itt_domain* domain = entry ? tg_rt_itt_domain_of(shared, entry) : NULL;
  if (!domain) return;
  if (item->kind == TG_RT_INSTANT && itt.marker) {
    itt.marker(domain, none, tg_rt_itt_name(shared, entry, item->args, item->count),
               TG_RT_ITT_THREAD_SCOPE);
  } else if (item->kind == TG_RT_COUNTER && itt.counter_create_typed && itt.counter_set_value) {
    const tg_rt_itt_string* name = tg_rt_itt_name(shared, entry, item->args, item->count);
    void* counter = item->count ? NULL : TG_RT_LOAD(entry->itt_counter);
    if (!counter && name)
      counter = itt.counter_create_typed(name->text, domain->name, TG_RT_ITT_DOUBLE);
    if (!item->count) TG_RT_STORE(entry->itt_counter, counter);
    if (counter) itt.counter_set_value(counter, &item->value);
  } else if (item->kind == TG_RT_FRAME && itt.frame_begin_v3 && itt.frame_end_v3) {
    /* ITT tells kinds of frame apart by their domain, and ignores an end that has no begin. */
    if ((domain = tg_rt_itt_domain_named(shared, entry->site.name)) == NULL) return;
    itt.frame_end_v3(domain, NULL);
    itt.frame_begin_v3(domain, NULL);
  }
}
