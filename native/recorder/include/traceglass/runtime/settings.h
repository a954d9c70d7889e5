/* Settings, by name and as text: the same from the environment and from tg_configure. */

typedef struct tg_rt_word {
  const char* text;
  uint64_t meaning;
} tg_rt_word;

/* `words` ends with a NULL text. Case does not matter. */
TG_RT_COLD int tg_rt_parse_word(const char* text, const tg_rt_word* words, uint64_t* meaning) {
  for (; words->text; ++words) {
    size_t i = 0;
    while (text[i] && words->text[i] && (text[i] | 32) == words->text[i]) ++i;
    if (text[i] || words->text[i]) continue;
    *meaning = words->meaning;
    return 1;
  }
  return 0;
}

/* A decimal number, then one of `units`, whose meanings are factors. */
TG_RT_COLD int tg_rt_parse_amount(const char* text, const tg_rt_word* units, uint64_t* amount) {
  uint64_t number = 0, divisor = 0, factor;
  int digits = 0;
  for (; (*text >= '0' && *text <= '9') || (*text == '.' && !divisor); ++text) {
    if (*text == '.') {
      divisor = 1;
    } else {
      number = number * 10 + (uint64_t)(*text - '0');
      divisor *= 10;
      ++digits;
    }
  }
  if (digits == 0 || digits > 9 || !tg_rt_parse_word(text, units, &factor)) return 0;
  *amount = number * factor / (divisor ? divisor : 1);
  return 1;
}

/* "50ms", or "decode=50ms" for the sites that match a pattern. */
TG_RT_COLD int tg_rt_parse_slow_span(tg_rt_shared* shared, const char* text) {
  static const tg_rt_word units[] = {
      {"ns", 1}, {"us", 1000}, {"ms", 1000000}, {"s", 1000000000}, {NULL, 0}};
  const char* equals = __builtin_strrchr(text, '=');
  char pattern[256];
  if (!tg_rt_parse_amount(equals ? equals + 1 : text, units, &shared->settings.slow_ns)) return 0;
  size_t size = equals ? (size_t)(equals - text) + 1 : 0;
  tg_rt_copy_text(pattern, size < sizeof pattern ? size : sizeof pattern, text);
  shared->settings.slow_pattern = equals ? tg_rt_keep_text(shared, pattern) : NULL;
  return 1;
}

/* "-name" switches sites off, "name" on, and "name/" also skips what is nested in them. */
TG_RT_COLD void tg_rt_parse_sites(const char* text) {
  while (*text) {
    char pattern[256];
    int status = *text == '-' ? TG_STATUS_OFF : TG_STATUS_ON;
    size_t size = 0;
    for (text += *text == '-'; *text && *text != ','; ++text)
      if (size < sizeof pattern - 1) pattern[size++] = *text;
    if (size && pattern[size - 1] == '/') --size, status |= TG_STATUS_SKIP_NESTED;
    pattern[size] = 0;
    tg_set_site_status(pattern, status);
    text += *text == ',';
  }
}

TG_RT_COLD int tg_rt_parse_signal(tg_rt_shared* shared, const char* text) {
  static const tg_rt_word names[] = {{"usr1", TG_RT_SIGUSR1},
                                     {"usr2", TG_RT_SIGUSR2},
                                     {"sigusr1", TG_RT_SIGUSR1},
                                     {"sigusr2", TG_RT_SIGUSR2},
                                     {NULL, 0}},
                          plain[] = {{"", 1}, {NULL, 0}};
  uint64_t number = 0;
  if (!tg_rt_parse_word(text, names, &number) && !tg_rt_parse_amount(text, plain, &number))
    return 0;
  if (number && tg_os_handle_signal((int)number, tg_rt_snapshot_or_complain) != 0) return 0;
  uint64_t old = shared->settings.signal;
  if (old && old != number) tg_os_handle_signal((int)old, NULL);
  shared->settings.signal = number;
  return 1;
}

/* Returns NULL, or what the value should have been. */
TG_RT_COLD const char* tg_rt_apply_setting(tg_rt_shared* shared, const char* name,
                                           const char* text) {
  static const tg_rt_word levels[] = {{"major", 1}, {"info", 2}, {"detail", 3},
                                      {"debug", 4}, {"1", 1},    {"2", 2},
                                      {"3", 3},     {"4", 4},    {NULL, 0}},
                          switches[] = {{"0", 0}, {"1", 1}, {NULL, 0}},
                          plain[] = {{"", 1}, {NULL, 0}},
                          sizes[] = {{"", 1 << 20},   {"k", 1 << 10},  {"kb", 1 << 10},
                                     {"m", 1 << 20},  {"mb", 1 << 20}, {"g", 1 << 30},
                                     {"gb", 1 << 30}, {NULL, 0}},
                          off_cpu[] = {{"0", 0},    {"span", 1}, {"thread", 2},
                                       {"both", 3}, {"1", 3},    {NULL, 0}},
                          clocks[] = {{"counter", 0}, {"system", 1}, {NULL, 0}};
  tg_rt_settings* settings = &shared->settings;
  const char* value = text ? text : "0";
  if (tg_rt_equal(name, "level"))
    return tg_rt_parse_word(text ? text : "4", levels, &settings->level)
               ? NULL
               : "major, info, detail or debug";
  if (tg_rt_equal(name, "paused"))
    return tg_rt_parse_word(value, switches, &settings->paused) ? NULL : "0 or 1";
  if (tg_rt_equal(name, "itt"))
    return tg_rt_parse_word(value, switches, &settings->itt) ? NULL : "0 or 1";
  if (tg_rt_equal(name, "max_depth"))
    return tg_rt_parse_amount(value, plain, &settings->max_depth) ? NULL : "a number";
  if (tg_rt_equal(name, "max_children"))
    return tg_rt_parse_amount(value, plain, &settings->max_children) ? NULL : "a number";
  if (tg_rt_equal(name, "ring"))
    return tg_rt_parse_amount(value, sizes, &settings->ring_bytes) ? NULL : "a size such as 64MB";
  if (tg_rt_equal(name, "off_cpu"))
    return tg_rt_parse_word(value, off_cpu, &settings->off_cpu) ? NULL : "span, thread or both";
  if (tg_rt_equal(name, "snapshot_slower_than"))
    return tg_rt_parse_slow_span(shared, text ? text : "0s") ? NULL
                                                             : "a time such as 50ms or decode=50ms";
  if (tg_rt_equal(name, "snapshot_signal"))
    return tg_rt_parse_signal(shared, value) ? NULL : "USR1, USR2 or the number of a signal";
  if (tg_rt_equal(name, "clock")) {
    if (!text) text = tg_os_ticks_are_steady() ? "counter" : "system";
    shared->has_chosen_clock = 1;
    return tg_rt_parse_word(text, clocks, &settings->system_clock) ? NULL : "counter or system";
  }
  if (!tg_rt_equal(name, "sites")) return "the name of a setting";
  if (text) {
    tg_rt_parse_sites(text);
  } else {
    tg_rt_restore_statuses(shared);
  }
  return NULL;
}

TG_RT_COLD const char* tg_rt_configure(const char* setting, const char* value) {
  tg_rt_shared* shared = tg_rt_attach_and_lock();
  if (!shared) return NULL;
  tg_rt_settings before = shared->settings;
  const char* expected = tg_rt_apply_setting(shared, setting, value && *value ? value : NULL);
  int handles_signal = shared->settings.signal && tg_rt_equal(setting, "snapshot_signal");
  /* A reader needs these two to say why a recording is empty. Resuming matters only once. */
  if (shared->is_open && shared->writer &&
      (before.level != shared->settings.level ||
       (before.paused > shared->settings.paused && !shared->has_run)))
    tg_rt_define_process(shared);
  shared->has_run |= !shared->settings.paused;
  tg_rt_announce(shared);
  tg_rt_unlock(shared);
  if (handles_signal) tg_rt_pin_module();
  if (shared->settings.itt && tg_rt_equal(setting, "itt")) tg_rt_itt_load(shared);
  return expected;
}

TG_RT_COLD void tg_rt_configure_from_environment(void) {
  static const char* const settings[] = {
      "level", "paused", "sites",   "max_depth",       "max_children",
      "clock", "ring",   "off_cpu", "snapshot_signal", "snapshot_slower_than",
      "itt"};
  for (size_t i = 0; i < sizeof settings / sizeof *settings; ++i) {
    tg_rt_string name, advice;
    tg_rt_assign(&name, "TRACEGLASS_");
    tg_rt_add(&name, settings[i]);
    for (char* letter = name.text; *letter; ++letter)
      if (*letter >= 'a') *letter = (char)(*letter - 32);
    const char* value = tg_os_variable(name.text);
    const char* expected = value ? tg_rt_configure(settings[i], value) : NULL;
    if (!expected) continue;
    tg_rt_add(&name, "=");
    tg_rt_add(&name, value);
    tg_rt_assign(&advice, "expected ");
    tg_rt_add(&advice, expected);
    tg_rt_complain("ignoring", name.text, advice.text, "the default applies");
  }
}
