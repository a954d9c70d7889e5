// The functions when the header is compiled out. They have a namespace of their own, so a program
// may switch single files off.
#ifndef TRACEGLASS_EASY_DISABLED_H
#define TRACEGLASS_EASY_DISABLED_H

#include "types.h"

namespace profiler {
inline namespace TG_EASY_NAMESPACE {

class BaseBlockDescriptor;
class ThreadGuard {};
class Block {
 public:
  Block(const BaseBlockDescriptor*, const char*, bool = true) noexcept {}
};

#define TG_EASY_IDLE(Result, function, result) \
  template <class... Arguments>                \
  Result function(const Arguments&...) {       \
    return result;                             \
  }
TG_EASY_IDLE(const BaseBlockDescriptor*, registerDescription, nullptr)
TG_EASY_IDLE(color_t, extract_color, colors::Default)
TG_EASY_IDLE(EasyBlockStatus, extract_enable_flag, ON)
TG_EASY_IDLE(void, beginBlock, )
TG_EASY_IDLE(void, beginNonScopedBlock, )
TG_EASY_IDLE(void, endBlock, )
TG_EASY_IDLE(void, storeEvent, )
TG_EASY_IDLE(void, storeBlock, )
TG_EASY_IDLE(void, storeValue, )
TG_EASY_IDLE(void, setValue, )
TG_EASY_IDLE(void, setText, )
TG_EASY_IDLE(timestamp_t, now, 0)
TG_EASY_IDLE(timestamp_t, toNanoseconds, 0)
TG_EASY_IDLE(timestamp_t, toMicroseconds, 0)
TG_EASY_IDLE(void, setEnabled, )
TG_EASY_IDLE(bool, isEnabled, false)
TG_EASY_IDLE(uint32_t, dumpBlocksToFile, 0)
TG_EASY_IDLE(void, startListen, )
TG_EASY_IDLE(void, stopListen, )
TG_EASY_IDLE(bool, isListening, false)
TG_EASY_IDLE(const char*, registerThread, "")
TG_EASY_IDLE(const char*, registerThreadScoped, "")
TG_EASY_IDLE(bool, isMainThread, false)
TG_EASY_IDLE(timestamp_t, this_thread_frameTime, 0)
TG_EASY_IDLE(timestamp_t, this_thread_frameTimeLocalMax, 0)
TG_EASY_IDLE(timestamp_t, this_thread_frameTimeLocalAvg, 0)
TG_EASY_IDLE(timestamp_t, main_thread_frameTime, 0)
TG_EASY_IDLE(timestamp_t, main_thread_frameTimeLocalMax, 0)
TG_EASY_IDLE(timestamp_t, main_thread_frameTimeLocalAvg, 0)
TG_EASY_IDLE(void, setEventTracingEnabled, )
TG_EASY_IDLE(bool, isEventTracingEnabled, false)
TG_EASY_IDLE(void, setLowPriorityEventTracing, )
TG_EASY_IDLE(bool, isLowPriorityEventTracing, false)
TG_EASY_IDLE(void, setContextSwitchLogFilename, )
TG_EASY_IDLE(const char*, getContextSwitchLogFilename, "")
#undef TG_EASY_IDLE

constexpr uint32_t version() { return 0; }
constexpr const char* versionName() { return "v0.0.0_disabled"; }

}  // namespace TG_EASY_NAMESPACE
}  // namespace profiler

#endif
