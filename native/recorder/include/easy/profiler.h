// easy_profiler's interface on the traceglass recorder, for C++11 and later. There is nothing to
// link. docs/from-easy-profiler.md says where the two differ.
//
// Programs leave out the semicolon after these macros, so each brings its own.
#ifndef TRACEGLASS_EASY_PROFILER_H
#define TRACEGLASS_EASY_PROFILER_H
#if defined(__GNUC__) && !defined(TRACEGLASS_SHOW_WARNINGS)
#pragma GCC system_header
#endif

#include "details/types.h"

// Helpers that programs build macros of their own from.
#define TG_EASY_QUOTE(...) #__VA_ARGS__
#define TG_EASY_JOIN(left, right) left##right
#define EASY_STRINGIFICATION(...) TG_EASY_QUOTE(__VA_ARGS__)
#define EASY_TOKEN_CONCATENATE(left, right) TG_EASY_JOIN(left, right)
#define EASY_UNIQUE_LINE_ID __FILE__ ":" EASY_STRINGIFICATION(__LINE__)
#define EASY_UNIQUE_DESC(line) EASY_TOKEN_CONCATENATE(tg_easy_descriptor_, line)
#define EASY_UNIQUE_BLOCK(line) EASY_TOKEN_CONCATENATE(tg_easy_block_, line)
#define EASY_LOCAL_STATIC_PTR(Pointer, variable, value) static Pointer variable = value
#define EASY_CONSTEXPR constexpr
#define EASY_CONSTEXPR_AVAILABLE
#if defined(EASY_OPTION_PRETTY_PRINT_FUNCTIONS) && EASY_OPTION_PRETTY_PRINT_FUNCTIONS
#define EASY_FUNC_NAME __PRETTY_FUNCTION__
#else
#define EASY_FUNC_NAME __func__
#endif

#ifdef USING_EASY_PROFILER

#include "details/control.h"

// clang-format off
#define TG_EASY_UNIQUE EASY_TOKEN_CONCATENATE(tg_easy_, __COUNTER__)
#define TG_EASY_IS_FIXED(name) \
  ::profiler::detail::is_fixed<decltype(name), TG_EASY_QUOTE(name)[0]>::value
#define EASY_RUNTIME_NAME(name) (TG_EASY_IS_FIXED(name) ? "" : ::profiler::detail::text_of(name))
#define EASY_COMPILETIME_NAME(name) \
  (TG_EASY_IS_FIXED(name) ? ::profiler::detail::text_of(name) : EASY_UNIQUE_LINE_ID)
// An option of no known type is ignored; the 0 that callers add keeps the list from being empty.
#define TG_EASY_SITE(type, name, ...)                                                            \
  __extension__({                                                                                \
    static const ::profiler::BaseBlockDescriptor* const tg_easy_site =                           \
        ::profiler::registerDescription(                                                         \
            ::profiler::extract_enable_flag(__VA_ARGS__), EASY_UNIQUE_LINE_ID,                   \
            EASY_COMPILETIME_NAME(name), __FILE__, __LINE__,                                     \
            ::profiler::BlockType::type, ::profiler::extract_color(__VA_ARGS__));                \
    tg_easy_site;                                                                                \
  })
#define TG_EASY_NAMED_SITE(type, name, ...) \
  TG_EASY_SITE(type, name, __VA_ARGS__), EASY_RUNTIME_NAME(name)

#define EASY_CONST_NAME(name) (::profiler::detail::FixedName{::profiler::detail::text_of(name)})
#define EASY_BLOCK(...) \
  ::profiler::Block TG_EASY_UNIQUE{::profiler::detail::BeginNow(), TG_EASY_NAMED_SITE(Block, __VA_ARGS__, 0)};
#define EASY_FUNCTION(...)                                          \
  ::profiler::Block TG_EASY_UNIQUE{::profiler::detail::BeginNow(),  \
      TG_EASY_SITE(Block, EASY_CONST_NAME(EASY_FUNC_NAME), __VA_ARGS__), ""};
#define EASY_NONSCOPED_BLOCK(...) \
  ::profiler::beginNonScopedBlock(TG_EASY_NAMED_SITE(Block, __VA_ARGS__, 0));
#define EASY_END_BLOCK ::profiler::endBlock();
#define EASY_EVENT(...) ::profiler::storeEvent(TG_EASY_NAMED_SITE(Event, __VA_ARGS__, 0));

#define EASY_THREAD(text) \
  static_cast<void>(*::profiler::detail::thread().name || ::profiler::registerThread(text));
#define EASY_THREAD_SCOPE(name) TG_EASY_GUARDED_THREAD(name, TG_EASY_UNIQUE)
#define TG_EASY_GUARDED_THREAD(name, guard) \
  ::profiler::ThreadGuard guard;            \
  ::profiler::registerThreadScoped(name, guard);
// clang-format on

#define EASY_PROFILER_ENABLE ::profiler::setEnabled(true);
#define EASY_PROFILER_DISABLE ::profiler::setEnabled(false);
#define EASY_SET_EVENT_TRACING_ENABLED(on) ::profiler::setEventTracingEnabled(on);
#define EASY_SET_LOW_PRIORITY_EVENT_TRACING(on) ::profiler::setLowPriorityEventTracing(on);
#define EASY_EVENT_TRACING_SET_LOG(path) ::profiler::setContextSwitchLogFilename(path);

#if defined(EASY_OPTION_START_LISTEN_ON_STARTUP) && EASY_OPTION_START_LISTEN_ON_STARTUP
static const bool tg_easy_is_listening = (::profiler::startListen(), true);
#endif

#else

#include "details/disabled.h"

#define EASY_CONST_NAME(name) ""
#define EASY_BLOCK(...)
#define EASY_FUNCTION(...)
#define EASY_NONSCOPED_BLOCK(...)
#define EASY_END_BLOCK
#define EASY_EVENT(...)
#define EASY_THREAD(...)
#define EASY_THREAD_SCOPE(...)
#define EASY_PROFILER_ENABLE
#define EASY_PROFILER_DISABLE
#define EASY_SET_EVENT_TRACING_ENABLED(on)
#define EASY_SET_LOW_PRIORITY_EVENT_TRACING(on)
#define EASY_EVENT_TRACING_SET_LOG(path)

#endif

#define EASY_MAIN_THREAD EASY_THREAD("Main")
#define EASY_START_CAPTURE EASY_PROFILER_ENABLE
#define EASY_STOP_CAPTURE EASY_PROFILER_DISABLE
#define EASY_EVENT_TRACING_LOG ::profiler::getContextSwitchLogFilename()

// Other names for the same functions.
namespace profiler {
inline namespace TG_EASY_NAMESPACE {

inline bool isCapturing() { return isEnabled(); }
inline void startCapture() { setEnabled(true); }
inline void stopCapture() { setEnabled(false); }
inline timestamp_t currentTime() { return now(); }

constexpr uint8_t versionMajor() { return version() >> 24; }
constexpr uint8_t versionMinor() { return version() >> 16 & 0xff; }
constexpr uint16_t versionPatch() { return version() & 0xffff; }

#define TG_EASY_ALIAS(prefix, function) \
  inline timestamp_t function(Duration unit = MICROSECONDS) { return prefix##_##function(unit); }

namespace this_thread {
TG_EASY_ALIAS(this_thread, frameTime)
TG_EASY_ALIAS(this_thread, frameTimeLocalMax)
TG_EASY_ALIAS(this_thread, frameTimeLocalAvg)
inline bool isMain() { return isMainThread(); }
inline const char* registrate(const char* name) { return registerThread(name); }
inline const char* registrate(const char* name, ThreadGuard& guard) {
  return registerThreadScoped(name, guard);
}
}  // namespace this_thread

namespace main_thread {
TG_EASY_ALIAS(main_thread, frameTime)
TG_EASY_ALIAS(main_thread, frameTimeLocalMax)
TG_EASY_ALIAS(main_thread, frameTimeLocalAvg)
constexpr bool isMain() { return true; }
}  // namespace main_thread

#undef TG_EASY_ALIAS

}  // namespace TG_EASY_NAMESPACE
}  // namespace profiler

#endif
