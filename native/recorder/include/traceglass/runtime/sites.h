/* The registry of call sites. Entries are found by content, so a library that is loaded again gets
 * its old ids and statuses back. */

TG_RT_COLD void tg_rt_update_entry(tg_rt_entry* entry, int status, int is_defined) {
  TG_RT_STORE(entry->status, (uint32_t)status);
  TG_RT_STORE(entry->is_defined, (uint32_t)is_defined);
  TG_RT_STORE(entry->plain_id, is_defined && status == TG_STATUS_ON ? entry->id : 0);
}

/* Each site will be defined again when it is next reached. Needs the lock. */
TG_RT_COLD void tg_rt_forget_definitions(tg_rt_shared* shared) {
  for (uint32_t i = 0; i < shared->entry_count; ++i)
    tg_rt_update_entry(shared->entries[i], (int)shared->entries[i]->status, 0);
  shared->has_unsaved_sites = 0;
}

TG_RT_COLD int tg_rt_site_matches(const char* pattern, const tg_rt_site* site) {
  return tg_rt_matches(pattern, site->name) || tg_rt_matches(pattern, site->category);
}

TG_RT_COLD int tg_rt_same_site(const tg_rt_site* a, const tg_rt_site* b) {
  return a->line == b->line && a->color == b->color && a->level == b->level &&
         a->status == b->status && tg_rt_equal(a->name, b->name) && tg_rt_equal(a->file, b->file) &&
         tg_rt_equal(a->category, b->category) && tg_rt_equal(a->tag, b->tag);
}

/* The list is whole at every step, for a child that is forked meanwhile. */
TG_RT_COLD int tg_rt_grow_entries(tg_rt_shared* shared) {
  size_t bytes = shared->entries_bytes * 2 + 1024;
  tg_rt_entry** entries = (tg_rt_entry**)tg_rt_keep(shared, bytes);
  if (!entries) return 0;
  if (shared->entries) __builtin_memcpy(entries, shared->entries, shared->entries_bytes);
  TG_RT_STORE(shared->entries, entries);
  TG_RT_STORE(shared->entries_bytes, bytes);
  return 1;
}

TG_RT_COLD tg_rt_entry* tg_rt_add_entry(tg_rt_shared* shared, const tg_rt_site* site) {
  int is_full = shared->entry_count * sizeof(tg_rt_entry*) == shared->entries_bytes;
  if (shared->entry_count == TG_RT_MAX_SITES || (is_full && !tg_rt_grow_entries(shared)))
    return NULL;
  tg_rt_entry* entry = (tg_rt_entry*)tg_rt_keep(shared, sizeof *entry);
  if (!entry) return NULL;
  tg_rt_site copy = {entry,
                     tg_rt_keep_text(shared, site->name),
                     tg_rt_keep_text(shared, site->category),
                     tg_rt_keep_text(shared, site->tag),
                     tg_rt_keep_text(shared, site->file),
                     site->line,
                     site->color,
                     site->level,
                     site->status};
  entry->site = copy;
  entry->status = site->status;
  for (const tg_rt_rule* rule = shared->rules; rule; rule = rule->next)
    if (tg_rt_site_matches(rule->pattern, site)) entry->status = (uint32_t)rule->status;
  shared->entries[shared->entry_count] = entry;
  entry->id = shared->entry_count + 1;
  TG_RT_STORE(shared->entry_count, entry->id);
  return entry;
}

TG_RT_COLD_API tg_rt_site* tg_rt_make_site(const tg_rt_site* description) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return NULL;
  uint64_t hash = tg_rt_hash(tg_rt_hash(description->line, description->name), description->file);
  tg_rt_entry** bucket = &shared->buckets[(hash >> 20 ^ hash) % (sizeof shared->buckets / 8)];
  tg_rt_entry* entry = *bucket;
  while (entry && !tg_rt_same_site(&entry->site, description)) entry = entry->next_in_bucket;
  if (!entry && (entry = tg_rt_add_entry(shared, description)) != NULL) {
    entry->next_in_bucket = *bucket;
    TG_RT_STORE(*bucket, entry);
  }
  tg_rt_unlock(shared);
  return entry ? &entry->site : NULL;
}

TG_RT tg_rt_entry* tg_rt_entry_of(tg_rt_site* site) {
  tg_rt_entry* entry = TG_RT_LOAD(site->entry);
  if (entry) return entry;
  tg_rt_site* made = tg_rt_make_site(site);
  if (made) TG_RT_STORE(site->entry, made->entry);
  return made ? made->entry : NULL;
}

TG_RT_COLD_API uint32_t tg_rt_site_id(tg_rt_site* site) {
  tg_rt_entry* entry = tg_rt_entry_of(site);
  return entry ? entry->id : 0;
}

TG_RT_COLD_API uint32_t tg_rt_site_count(void) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return 0;
  uint32_t count = shared->entry_count;
  tg_rt_unlock(shared);
  return count;
}

TG_RT_COLD_API int tg_rt_describe_site(uint32_t id, tg_rt_site* description) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return 0;
  int exists = id >= 1 && id <= shared->entry_count;
  if (exists) {
    *description = shared->entries[id - 1]->site;
    description->status = (uint8_t)shared->entries[id - 1]->status;
  }
  tg_rt_unlock(shared);
  return exists;
}

TG_RT_COLD_API int tg_rt_set_status(uint32_t id, int status) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return 0;
  int exists = id >= 1 && id <= shared->entry_count;
  if (exists) {
    tg_rt_entry* entry = shared->entries[id - 1];
    tg_rt_update_entry(entry, status & 7, (int)entry->is_defined);
  }
  tg_rt_unlock(shared);
  return exists;
}

/* Later rules win, so a pattern that is given again moves to the end of the list. */
TG_RT_COLD void tg_rt_add_rule(tg_rt_shared* shared, const char* pattern, int status) {
  tg_rt_rule *rule = NULL, **link = &shared->rules;
  while (*link) {
    if (tg_rt_equal((*link)->pattern, pattern)) {
      rule = *link;
      *link = rule->next;
    } else {
      link = &(*link)->next;
    }
  }
  if (!rule && (rule = (tg_rt_rule*)tg_rt_keep(shared, sizeof *rule)) != NULL)
    rule->pattern = tg_rt_keep_text(shared, pattern);
  if (!rule) return;
  rule->status = status;
  rule->next = NULL;
  *link = rule;
}

TG_RT_COLD_API int tg_set_site_status(const char* pattern, int status) {
  tg_rt_shared* shared = pattern ? tg_rt_attach_and_lock() : NULL;
  if (!shared) return 0;
  int matched = 0;
  tg_rt_add_rule(shared, pattern, status & 7);
  for (uint32_t i = 0; i < shared->entry_count; ++i)
    if (tg_rt_site_matches(pattern, &shared->entries[i]->site))
      matched += tg_rt_set_status(i + 1, status);
  tg_rt_unlock(shared);
  return matched;
}

/* Drops all rules, and gives each site the status that its source gives it. Needs the lock. */
TG_RT_COLD void tg_rt_restore_statuses(tg_rt_shared* shared) {
  shared->rules = NULL;
  for (uint32_t i = 0; i < shared->entry_count; ++i)
    tg_rt_set_status(i + 1, shared->entries[i]->site.status);
}
