// The typed numbers of metadata and counters.
#pragma once

#include <traceglass.h>

#include "abi.hpp"

namespace itt {

// Calls visit(pointer to the first number, the recorder's type for an array of them).
// ITT takes an unknown type for u64.
template <class Visit>
auto visit_numbers(Type type, const void* data, Visit visit) {
  switch (type) {
    case Type::s64:
      return visit(static_cast<const int64_t*>(data), TG_RT_TYPE_I64);
    case Type::u32:
      return visit(static_cast<const uint32_t*>(data), TG_RT_TYPE_U32);
    case Type::s32:
      return visit(static_cast<const int32_t*>(data), TG_RT_TYPE_I32);
    case Type::u16:
      return visit(static_cast<const uint16_t*>(data), TG_RT_TYPE_U16);
    case Type::s16:
      return visit(static_cast<const int16_t*>(data), TG_RT_TYPE_I16);
    case Type::f32:
      return visit(static_cast<const float*>(data), TG_RT_TYPE_F32);
    case Type::f64:
      return visit(static_cast<const double*>(data), TG_RT_TYPE_F64);
    default:
      return visit(static_cast<const uint64_t*>(data), TG_RT_TYPE_U64);
  }
}

inline tg_rt_arg argument_of(const char* key, Type type, size_t count, const void* data) {
  return visit_numbers(type, data, [&](const auto* numbers, int element) {
    return count == 1 ? TG_RT_ARG_OF(key, *numbers)
                      : tg_rt_array(key, element, numbers, count * sizeof *numbers);
  });
}

}  // namespace itt
