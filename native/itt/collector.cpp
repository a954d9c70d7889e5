// The ITT collector: the library that INTEL_LIBITTNOTIFY64 names. It turns a program's ITT calls
// into records of the recorder, which it shares with all else in the process. See docs/itt.md.
#define TRACEGLASS_IMPLEMENTATION

#include <traceglass.h>

#include <atomic>

#include "api.hpp"

namespace itt {
namespace {

// Before this build of ITT, the entries of its list had another layout.
constexpr unsigned long kOldestBuild = 20101002;
constexpr int kHostScope = 1;

constinit std::atomic<bool> is_detached = false;

const char* api_version() { return "traceglass"; }
void pause() { tg_set_enabled(0); }
void resume() {
  if (!is_detached) tg_set_enabled(1);
}
void detach() {
  is_detached = true;
  pause();
}
void pause_scoped(int scope) {
  if (scope & kHostScope) pause();
}
void resume_scoped(int scope) {
  if (scope & kHostScope) resume();
}

void* control_function(std::string_view name) {
  const Function functions[] = {ITT_FUNCTION(api_version),  ITT_FUNCTION(pause),
                                ITT_FUNCTION(resume),       ITT_FUNCTION(detach),
                                ITT_FUNCTION(pause_scoped), ITT_FUNCTION(resume_scoped)};
  return find_in(functions, name);
}

void* function_named(std::string_view name) {
  if (!name.starts_with("__itt_")) return nullptr;
  for (auto offer : {control_function, name_function, task_function, metadata_function,
                     interval_function, counter_function, clock_function}) {
    if (void* address = offer(name.substr(6))) return address;
  }
  return nullptr;
}

}  // namespace
}  // namespace itt

#pragma GCC visibility push(default)
extern "C" {

// Each copy of ITT in the process calls this once, before its first event.
void __itt_api_init(itt::Global* global, int /* groups */) {
  if (global->version_build < itt::kOldestBuild) return;
  for (itt::ApiEntry* entry = global->api; entry->name; ++entry) {
    void* address = itt::function_named(entry->name);
    *entry->pointer = address ? address : entry->without_collector;
  }
  // Some releases start a domain switched off, and leave it to the collector.
  for (itt::Domain* domain = global->domains; domain; domain = domain->next) domain->flags = 1;
}

// Tells the recorder not to forward its spans here, which would record them twice.
extern const char traceglass_itt_collector = 1;
}
#pragma GCC visibility pop
