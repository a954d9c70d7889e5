// easy_profiler's values on the traceglass recorder. One number becomes a counter, and an array or
// a text an instant that has it as the argument "value".
#ifndef TRACEGLASS_EASY_ARBITRARY_VALUE_H
#define TRACEGLASS_EASY_ARBITRARY_VALUE_H
#if defined(__GNUC__) && !defined(TRACEGLASS_SHOW_WARNINGS)
#pragma GCC system_header
#endif

#include "profiler.h"

#ifdef USING_EASY_PROFILER

#include "details/values.h"

// clang-format off
#define TG_EASY_VALUE(function, size, name, value, ...)                                       \
  __extension__({                                                                             \
    const auto* tg_easy_value = TG_EASY_SITE(Value, EASY_CONST_NAME(name), __VA_ARGS__);      \
    ::profiler::function(tg_easy_value, value,                                                \
                         ::profiler::detail::series_of(tg_easy_value, __VA_ARGS__)            \
                         TG_EASY_UNWRAP size);                                                \
  });
#define TG_EASY_UNWRAP(...) __VA_ARGS__
#define TG_EASY_SIZED(function, name, value, size, ...) \
  TG_EASY_VALUE(function, (, static_cast<size_t>(size)), name, value, __VA_ARGS__)
// clang-format on

// EASY_VALUE(name, value, ...) and EASY_ARRAY(name, pointer, count, ...)
#define EASY_VALUE(...) TG_EASY_VALUE(setValue, (), __VA_ARGS__, 0)
#define EASY_ARRAY(...) TG_EASY_SIZED(setValue, __VA_ARGS__, 0)
// EASY_TEXT(name, text, ...) and EASY_STRING(name, text, size, ...)
#define EASY_TEXT(...) TG_EASY_VALUE(setText, (), __VA_ARGS__, 0)
#define EASY_STRING(...) TG_EASY_SIZED(setText, __VA_ARGS__, 0)

#define EASY_VIN(variable) ::profiler::ValueId(variable)
#define EASY_UNIQUE_VIN ::profiler::detail::this_call_site()
#define EASY_GLOBAL_VIN ::profiler::ValueId()

#else

#define EASY_VALUE(...)
#define EASY_ARRAY(...)
#define EASY_TEXT(...)
#define EASY_STRING(...)
#define EASY_VIN(variable)
#define EASY_UNIQUE_VIN
#define EASY_GLOBAL_VIN

#endif

#endif
