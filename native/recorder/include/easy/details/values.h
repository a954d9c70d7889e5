// Numbers, arrays and text.
#ifndef TRACEGLASS_EASY_VALUES_H
#define TRACEGLASS_EASY_VALUES_H

#include "blocks.h"

namespace profiler {
inline namespace TG_EASY_NAMESPACE {
namespace detail {

enum { MAX_SERIES = 1000 };

struct Series {
  const void* id;
  Series* next;
};

struct ValueName {
  const char* name;  // the runtime's copy, which lasts
  Series* series;
  uint32_t count;
  ValueName* next;
};

TG_EASY_SHARED ValueName*& value_names() {
  static ValueName* names;
  return names;
}

// Numbers the ids that a name is used with from 1, as they appear. Past the limit they share one.
inline uint32_t series_number(const char* name, const void* id) {
  ValueName* known = find_or_add(value_names(), ValueName{name, nullptr, 0, nullptr},
                                 [=](const ValueName& each) { return !strcmp(each.name, name); });
  if (!known) return 1;
  Series* found = __atomic_load_n(&known->series, __ATOMIC_ACQUIRE);
  while (found && found->id != id) found = found->next;
  if (!found) {
    if (__atomic_load_n(&known->count, __ATOMIC_RELAXED) >= MAX_SERIES) return 0;
    __atomic_add_fetch(&known->count, 1, __ATOMIC_RELAXED);
    found = find_or_add(known->series, Series{id, nullptr},
                        [=](const Series& each) { return each.id == id; });
  }
  uint32_t number = 0;
  for (; found; found = found->next) ++number;
  return number;
}

inline void emit_value(const BaseBlockDescriptor* descriptor, tg_rt_arg value, ValueId id) {
  const char* name = descriptor->site->name;
  uint32_t number = id.address() ? series_number(name, id.address()) : 1;
  std::string numbered;
  if (number != 1) numbered = name + (number ? " #" + std::to_string(number) : " #other");
  tg_rt_arg args[] = {value, Naming(numbered.c_str()).arg};
  tg_rt_emit(TG_RT_VALUE, descriptor->site, 0, args, number == 1 ? 1 : 2);
}

inline tg_rt_arg text_value(const char* text, size_t capacity) {
  const void* end = text ? memchr(text, 0, capacity) : nullptr;
  return tg_rt_text_n("value", text,
                      end ? static_cast<size_t>(static_cast<const char*>(end) - text) : capacity);
}

template <class Number>
tg_rt_arg numbers_value(const void* data, size_t bytes, bool is_array) {
  if (is_array)
    return tg_rt_array_of("value", static_cast<const Number*>(data), bytes / sizeof(Number));
  Number number = Number();
  memcpy(&number, data, bytes < sizeof number ? bytes : sizeof number);
  return tg_rt_arg_of("value", number);
}

// EASY_UNIQUE_VIN stands for this address until the call site is known.
TG_EASY_SHARED ValueId this_call_site() {
  static char mark;
  return ValueId(mark);
}

template <class... Options>
ValueId series_of(const BaseBlockDescriptor* descriptor, Options... options) {
  ValueId id = pick(ValueId(), options...);
  if (id.address() != this_call_site().address()) return id;
  return ValueId(static_cast<const void*>(descriptor));
}

}  // namespace detail

template <class Number>
void setValue(const BaseBlockDescriptor* descriptor, const Number& value, ValueId id) {
  static_assert(!std::is_pointer<Number>::value, "for a pointer, use EASY_ARRAY or EASY_TEXT");
  if (detail::is_wanted(descriptor))
    detail::emit_value(descriptor, tg_rt_arg_of("value", value), id);
}

template <class Number>
void setValue(const BaseBlockDescriptor* descriptor, const Number* values, ValueId id,
              size_t count) {
  if (detail::is_wanted(descriptor))
    detail::emit_value(descriptor, tg_rt_array_of("value", values, count), id);
}

template <class Number, size_t count>
void setValue(const BaseBlockDescriptor* descriptor, const Number (&values)[count], ValueId id) {
  setValue(descriptor, &values[0], id, count);
}

inline void setText(const BaseBlockDescriptor* descriptor, const char* text, ValueId id,
                    size_t size) {
  if (detail::is_wanted(descriptor))
    detail::emit_value(descriptor, detail::text_value(text, size), id);
}

inline void setText(const BaseBlockDescriptor* descriptor, const char* text, ValueId id) {
  if (detail::is_wanted(descriptor)) detail::emit_value(descriptor, tg_rt_text("value", text), id);
}

inline void setText(const BaseBlockDescriptor* descriptor, const std::string& text, ValueId id) {
  setText(descriptor, text.data(), id, text.size());
}

inline void storeValue(const BaseBlockDescriptor* descriptor, DataType type, const void* data,
                       uint16_t size, bool is_array, ValueId id) {
  using detail::numbers_value;
  tg_rt_arg (*const by_type[])(const void*, size_t, bool) = {
      numbers_value<bool>,     numbers_value<char>,     numbers_value<int8_t>,
      numbers_value<uint8_t>,  numbers_value<int16_t>,  numbers_value<uint16_t>,
      numbers_value<int32_t>,  numbers_value<uint32_t>, numbers_value<int64_t>,
      numbers_value<uint64_t>, numbers_value<float>,    numbers_value<double>};
  if (type == DataType::String) {
    setText(descriptor, static_cast<const char*>(data), id, size);
  } else if (type < DataType::String && detail::is_wanted(descriptor)) {
    detail::emit_value(descriptor, by_type[static_cast<size_t>(type)](data, size, is_array), id);
  }
}

}  // namespace TG_EASY_NAMESPACE
}  // namespace profiler

#endif
