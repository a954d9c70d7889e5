/* Strings, without the C library's formatting, which a signal handler may not use. */

typedef struct tg_rt_string {
  size_t size;
  char text[TG_RT_PATH_MAX];
} tg_rt_string;

/* Adds as much as fits. */
TG_RT_COLD void tg_rt_add(tg_rt_string* string, const char* text) {
  while (*text && string->size < sizeof string->text - 1) string->text[string->size++] = *text++;
  string->text[string->size] = 0;
}

TG_RT_COLD void tg_rt_assign(tg_rt_string* string, const char* text) {
  string->size = 0;
  tg_rt_add(string, text);
}

TG_RT_COLD void tg_rt_add_number(tg_rt_string* string, uint64_t number) {
  char digits[21] = {0};
  char* first = digits + 20;
  do *--first = (char)('0' + number % 10);
  while (number /= 10);
  tg_rt_add(string, first);
}

TG_RT_COLD void tg_rt_copy_text(char* to, size_t capacity, const char* text) {
  size_t size = 0;
  for (; text && text[size] && size + 1 < capacity; ++size) to[size] = text[size];
  if (capacity) to[size] = 0;
}

TG_RT_COLD int tg_rt_equal(const char* a, const char* b) {
  return a && b ? __builtin_strcmp(a, b) == 0 : a == b;
}

TG_RT_COLD uint64_t tg_rt_hash(uint64_t hash, const char* text) {
  for (; text && *text; ++text) hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
  return hash;
}

/* * stands for any run of characters and ? for any one. */
TG_RT_COLD int tg_rt_matches(const char* pattern, const char* text) {
  const char *after_star = NULL, *retry = NULL;
  if (!text) return 0;
  while (*text) {
    if (*pattern == '*') {
      after_star = ++pattern;
      retry = text;
    } else if (*pattern == '?' || *pattern == *text) {
      ++pattern;
      ++text;
    } else if (after_star) {
      pattern = after_star;
      text = ++retry;
    } else {
      return 0;
    }
  }
  while (*pattern == '*') ++pattern;
  return *pattern == 0;
}

/* Prints "traceglass: PROBLEM SUBJECT: CAUSE; OUTCOME" as one line. */
TG_RT_COLD void tg_rt_complain(const char* problem, const char* subject, const char* cause,
                               const char* outcome) {
  const char* parts[] = {problem, " ", subject, ": ", cause, "; ", outcome};
  tg_rt_string line;
  tg_rt_assign(&line, "traceglass: ");
  for (size_t i = 0; i < sizeof parts / sizeof *parts; ++i) tg_rt_add(&line, parts[i]);
  line.text[line.size] = '\n';
  tg_os_print(line.text, line.size + 1);
}
