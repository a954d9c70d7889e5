/* Turns C and C++ values into typed arguments: TG_RT_ARG_OF(key, value) and
 * TG_RT_ARRAY_OF(key, pointer, count). */
#ifndef TRACEGLASS_ARGS_H
#define TRACEGLASS_ARGS_H
#ifndef TRACEGLASS_SHOW_WARNINGS
#pragma GCC system_header
#endif

#include "types.h"

TG_RT_OPEN

TG_RT tg_rt_arg tg_rt_make_arg(const char* key, int type, const void* data, uint64_t bits) {
  tg_rt_arg arg = {key, data, bits, (uint8_t)type, 0};
  return arg;
}
TG_RT uint64_t tg_rt_double_bits(double value) {
  uint64_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}
TG_RT tg_rt_arg tg_rt_bool(const char* key, int value) {
  return tg_rt_make_arg(key, TG_RT_TYPE_BOOL, NULL, value != 0);
}
TG_RT tg_rt_arg tg_rt_int(const char* key, int64_t value) {
  return tg_rt_make_arg(key, TG_RT_TYPE_I64, NULL, (uint64_t)value);
}
TG_RT tg_rt_arg tg_rt_uint(const char* key, uint64_t value) {
  return tg_rt_make_arg(key, TG_RT_TYPE_U64, NULL, value);
}
TG_RT tg_rt_arg tg_rt_double(const char* key, double value) {
  return tg_rt_make_arg(key, TG_RT_TYPE_F64, NULL, tg_rt_double_bits(value));
}
TG_RT tg_rt_arg tg_rt_float(const char* key, float value) {
  uint32_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return tg_rt_make_arg(key, TG_RT_TYPE_F32, NULL, bits);
}
TG_RT tg_rt_arg tg_rt_pointer(const char* key, const volatile void* value) {
  return tg_rt_uint(key, (uintptr_t)value);
}
TG_RT tg_rt_arg tg_rt_text_n(const char* key, const char* text, size_t size) {
  return tg_rt_make_arg(key, text ? TG_RT_TYPE_TEXT : TG_RT_TYPE_NULL, text, text ? size : 0);
}
TG_RT tg_rt_arg tg_rt_text(const char* key, const char* text) {
  return tg_rt_text_n(key, text, text ? __builtin_strlen(text) : 0);
}
/* Makes a text argument the record's run-time name. */
TG_RT tg_rt_arg tg_rt_as_name(tg_rt_arg text) {
  return tg_rt_make_arg("", TG_RT_TYPE_NAME, text.data ? text.data : "", text.data ? text.bits : 0);
}
TG_RT tg_rt_arg tg_rt_parent(tg_span parent) {
  return tg_rt_make_arg("", TG_RT_TYPE_PARENT, NULL, parent.token);
}
TG_RT tg_rt_arg tg_rt_array(const char* key, int type, const void* elements, size_t bytes) {
  tg_rt_arg arg = {key, elements ? elements : "", elements ? bytes : 0, (uint8_t)type, 1};
  return arg;
}

TG_RT_CLOSE

#define TG_RT_CHAR_TYPE ((char)-1 < 0 ? TG_RT_TYPE_I8 : TG_RT_TYPE_U8)

/* X(C type, constructor of a scalar, type of an array's element) */
#define TG_RT_NUMBER_TYPES(X)                       \
  X(char, tg_rt_int, TG_RT_CHAR_TYPE)               \
  X(signed char, tg_rt_int, TG_RT_TYPE_I8)          \
  X(unsigned char, tg_rt_uint, TG_RT_TYPE_U8)       \
  X(short, tg_rt_int, TG_RT_TYPE_I16)               \
  X(unsigned short, tg_rt_uint, TG_RT_TYPE_U16)     \
  X(int, tg_rt_int, TG_RT_TYPE_I32)                 \
  X(unsigned, tg_rt_uint, TG_RT_TYPE_U32)           \
  X(long, tg_rt_int, TG_RT_TYPE_I64)                \
  X(unsigned long, tg_rt_uint, TG_RT_TYPE_U64)      \
  X(long long, tg_rt_int, TG_RT_TYPE_I64)           \
  X(unsigned long long, tg_rt_uint, TG_RT_TYPE_U64) \
  X(float, tg_rt_float, TG_RT_TYPE_F32)             \
  X(double, tg_rt_double, TG_RT_TYPE_F64)

#ifdef __cplusplus

extern "C++" {
inline namespace TG_RT_NAMESPACE {

#define TG_RT_OVERLOADS(Type, make, element)                                              \
  inline tg_rt_arg tg_rt_arg_of(const char* key, Type value) { return make(key, value); } \
  inline tg_rt_arg tg_rt_array_of(const char* key, const Type* elements, size_t count) {  \
    return tg_rt_array(key, element, elements, count * sizeof(Type));                     \
  }
TG_RT_NUMBER_TYPES(TG_RT_OVERLOADS)
TG_RT_OVERLOADS(bool, tg_rt_bool, TG_RT_TYPE_BOOL)
#undef TG_RT_OVERLOADS

inline tg_rt_arg tg_rt_arg_of(const char* key, long double value) {
  return tg_rt_double(key, static_cast<double>(value));
}
inline tg_rt_arg tg_rt_arg_of(const char* key, const char* text) { return tg_rt_text(key, text); }
inline tg_rt_arg tg_rt_arg_of(const char* key, const void* at) { return tg_rt_pointer(key, at); }

template <class Type>
struct tg_rt_is_enum {
  static constexpr bool value = __is_enum(Type);
};
template <class Enum, char (*)[tg_rt_is_enum<Enum>::value] = nullptr>
inline tg_rt_arg tg_rt_arg_of(const char* key, Enum value) {
  return tg_rt_int(key, static_cast<int64_t>(value));
}

inline tg_rt_arg tg_rt_run_of(const char* key, const char* text, size_t size) {
  return tg_rt_text_n(key, text ? text : "", size);
}
template <class Element>
inline tg_rt_arg tg_rt_run_of(const char* key, const Element* elements, size_t count) {
  return tg_rt_array_of(key, elements, count);
}
// Strings, views, vectors, arrays and spans, with no need for their headers.
template <class Range>
inline auto tg_rt_arg_of(const char* key, const Range& range)
    -> decltype(tg_rt_run_of(key, range.data(), range.size())) {
  return tg_rt_run_of(key, range.data(), range.size());
}

template <size_t count>
inline const tg_rt_arg* tg_rt_list(const tg_rt_arg (&args)[count]) {
  return args;
}

}  // namespace TG_RT_NAMESPACE
}

#define TG_RT_ARG_OF(key, value) ::tg_rt_arg_of(key, value)
#define TG_RT_ARRAY_OF(key, elements, count) ::tg_rt_array_of(key, elements, count)
#define TG_RT_LIST(...) ::tg_rt_list({__VA_ARGS__ tg_rt_arg()})

#else

/* clang-format off */
#define TG_RT_PICK_SCALAR(Type, make, element) Type: make,
#define TG_RT_PICK_ELEMENT(Type, make, element) Type: element,
/* The conditional widens a bit-field, whose own type would match nothing. */
#define TG_RT_ARG_OF(key, value)                                                    \
  (__extension__ _Generic((value), _Bool: tg_rt_bool, default:                      \
       _Generic(1 ? (value) : (value), TG_RT_NUMBER_TYPES(TG_RT_PICK_SCALAR)        \
           long double: tg_rt_double, char*: tg_rt_text, const char*: tg_rt_text,   \
           default: tg_rt_pointer)))(key, value)
#define TG_RT_ARRAY_OF(key, elements, count)                                        \
  tg_rt_array(key, __extension__ _Generic(*(elements),                              \
                  TG_RT_NUMBER_TYPES(TG_RT_PICK_ELEMENT) _Bool: TG_RT_TYPE_BOOL),   \
              elements, (size_t)(count) * sizeof *(elements))
#define TG_RT_LIST(...) ((const tg_rt_arg[]){__VA_ARGS__ {NULL, NULL, 0, 0, 0}})
/* clang-format on */

#endif
#endif
