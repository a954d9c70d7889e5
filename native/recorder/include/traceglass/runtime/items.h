/* Encodes items: the records that are longer than one word. */

enum { TG_RT_MAX_KEY = 255, TG_RT_MAX_DATA = 1 << 18, TG_RT_MAX_ITEM_WORDS = 1 << 17 };

typedef struct tg_rt_item {
  int kind;
  uint32_t site;
  uint32_t has; /* TG_RT_HAS_TIME, or 0; a track and a value are written unless they are 0 */
  uint64_t track;
  int64_t time;
  uint64_t value;
  const tg_rt_arg* args;
  size_t count;
} tg_rt_item;

TG_RT tg_rt_item tg_rt_make_item(int kind, uint32_t site, uint64_t value, const tg_rt_arg* args,
                                 size_t count) {
  tg_rt_item item = {kind, site, 0, 0, 0, value, args, count};
  return item;
}

TG_RT tg_rt_item tg_rt_timed_item(int kind, uint32_t site, int64_t time, uint64_t value) {
  tg_rt_item item = {kind, site, TG_RT_HAS_TIME, 0, time, value, NULL, 0};
  return item;
}

TG_RT uint64_t* tg_rt_put_bytes(uint64_t* out, const void* bytes, size_t size) {
  if (size == 0) return out;
  out[(size - 1) / 8] = 0;
  __builtin_memcpy(out, bytes, size);
  return out + (size + 7) / 8;
}

/* Returns the item's length in words, and writes it unless `out` is NULL. What exceeds the limits
 * is cut off, and the item is flagged. */
TG_RT __attribute__((noinline)) uint32_t tg_rt_encode(const tg_rt_item* item, uint64_t delta,
                                                      uint64_t* out) {
  uint64_t head[5], has = item->has;
  size_t words = 2;
  if (item->track) has |= TG_RT_HAS_TRACK, head[words++] = item->track;
  if (has & TG_RT_HAS_TIME) head[words++] = (uint64_t)item->time;
  if (item->value) has |= TG_RT_HAS_VALUE, head[words++] = item->value;
  for (size_t i = 2; out && i < words; ++i) out[i] = head[i];
  for (size_t i = 0; i < item->count; ++i) {
    const tg_rt_arg* arg = &item->args[i];
    size_t key_size = arg->key ? __builtin_strlen(arg->key) : 0;
    size_t size = arg->data ? arg->bits : 8;
    if (key_size > TG_RT_MAX_KEY) key_size = TG_RT_MAX_KEY, has |= TG_RT_WAS_CUT;
    if (size > TG_RT_MAX_DATA) size = TG_RT_MAX_DATA, has |= TG_RT_WAS_CUT;
    size_t field_words = 1 + (key_size + 7) / 8 + (size + 7) / 8;
    if (words + field_words > TG_RT_MAX_ITEM_WORDS) {
      has |= TG_RT_WAS_CUT;
      break;
    }
    if (out) {
      out[words] = arg->type | (uint64_t)arg->is_array << 8 | key_size << 16 | size << 32;
      uint64_t* data = tg_rt_put_bytes(out + words + 1, arg->key, key_size);
      if (arg->data) {
        tg_rt_put_bytes(data, arg->data, size);
      } else {
        *data = arg->bits;
      }
    }
    words += field_words;
  }
  if (out) {
    out[0] = (uint64_t)item->kind | words << 8 | delta << 32;
    out[1] = item->site | has << 32;
  }
  return (uint32_t)words;
}

/* Text for a definition, short enough that the definition fits the shared scratch space. */
TG_RT_COLD tg_rt_arg tg_rt_label(const char* key, const char* text) {
  tg_rt_arg arg = tg_rt_text(key, text);
  if (arg.bits > TG_RT_MAX_TEXT) arg.bits = TG_RT_MAX_TEXT;
  return arg;
}
