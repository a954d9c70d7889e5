// On a thread, each stretch that a generator or coroutine runs is a span. In an asyncio task, calls
// go on the task's track instead, where a coroutine stays open while it awaits.
#include "calls.hpp"

#include <cstring>
#include <unordered_map>

#include "sites.hpp"
#include "thread.hpp"

namespace tgpy {
namespace {

struct Builtin {
  const char* name = nullptr;  // tells a new definition from a freed one at the same address
  tg_rt_site* site = nullptr;
};

// Never destroyed: other threads may still be running when the process exits.
Filter& filter = *new Filter;
auto& builtins = *new std::unordered_map<const PyMethodDef*, Builtin>;
Recent<Builtin> recent_builtins;
uint64_t tracing = 0;
bool has_admitted = false;

bool may_rename(const Function& function, PyCodeObject* code) {
  if (function.module != "threading" && function.module != "multiprocessing.process") return false;
  std::string name = text_of(code->co_name);
  return name == "run" || name == "name" || name == "_bootstrap";
}

// The code must be that of the running frame.
[[gnu::noinline]] void judge(PyCodeObject* code, CodeInfo& info) {
  PyObject* globals = PyEval_GetGlobals();
  Function function{text_of(globals ? PyDict_GetItemString(globals, "__name__") : nullptr),
                    qualified_name(code, globals), text_of(code->co_filename)};
  bool is_admitted = filter.admits(function);
  has_admitted |= is_admitted;
  info.site = is_admitted ? make_site(function.qualified_name, "python", function.file,
                                      code->co_firstlineno)
                          : nullptr;
  info.may_rename = may_rename(function, code);
  info.tracing = tracing;
}

const CodeInfo& judged(PyCodeObject* code) {
  CodeInfo& info = info_of(code);
  if (info.tracing != tracing) judge(code, info);
  return info;
}

const PyMethodDef* definition_of(PyObject* callable) {
  if (Py_IS_TYPE(callable, &PyMethodDescr_Type))
    return reinterpret_cast<PyMethodDescrObject*>(callable)->d_method;
  if (PyCFunction_CheckExact(callable) || PyCMethod_CheckExact(callable))
    return reinterpret_cast<PyCFunctionObject*>(callable)->m_ml;
  return nullptr;
}

[[gnu::noinline]] tg_rt_site* judge_builtin(PyObject* callable, const PyMethodDef* definition) {
  const Builtin& known = recent_builtins.keep(definition, builtins[definition]);
  if (known.name == definition->ml_name) return known.site;
  Function function = describe_builtin(callable, definition);
  std::string name = function.qualified_name;
  if (name.find('.') == std::string::npos && !function.module.empty() &&
      function.module != "builtins")
    name = function.module + '.' + name;
  // Each forked worker leaves this way, and would seem to have died inside a call.
  bool is_wanted = name != "posix._exit" && filter.admits(function);
  tg_rt_site* site = is_wanted ? make_site(name, "builtin", "", 0) : nullptr;
  return (builtins[definition] = {definition->ml_name, site}).site;
}

tg_rt_site* builtin_site(PyObject* callable, const PyMethodDef* definition) {
  const Builtin* known = recent_builtins.find(definition);
  return known && known->name == definition->ml_name ? known->site
                                                     : judge_builtin(callable, definition);
}

// A call that is too deep, or comes during a pause, still takes its place on the stack.
[[gnu::always_inline]] inline void begin(Thread& thread, AsyncTrack* task, const void* key,
                                         tg_rt_site* site, bool may_rename = false) {
  if (!is_recording() || (task ? task->calls() : thread.calls.size()) >= filter.depth) {
    site = nullptr;
  } else {
    thread.keep_names();
  }
  if (task) return task->begin_call(key, site, filter.shortest);
  tg_span span{};
  if (site) span = filter.shortest ? tg_rt_begin_provisional(site) : tg_rt_begin(site);
  Thread::Call& call = thread.calls.emplace_back();
  call.key = key;
  call.span = span;
  call.may_rename = may_rename;
}

[[gnu::always_inline]] inline void pop(Thread& thread) {
  tg_span span = thread.calls.back().span;
  thread.calls.pop_back();
  if (!span.token) return;
  filter.shortest ? tg_rt_end_unless_short(span, filter.shortest) : tg_rt_end(span);
}

// A call from before the tracing began is not found. One is found further down only if stacks were
// switched, as greenlets do.
inline void end(Thread& thread, const void* key) {
  if (!thread.calls.empty() && thread.calls.back().key == key) return pop(thread);
  for (size_t i = thread.calls.size(); i-- > 0;) {
    if (thread.calls[i].key != key) continue;
    while (thread.calls.size() > i) pop(thread);
    return;
  }
}

}  // namespace

bool is_traced(PyCodeObject* code) { return judged(code).site; }

bool enter_function(PyThreadState* state, PyCodeObject* code, const void* key, bool is_resumed) {
  const CodeInfo& info = judged(code);
  if (info.may_rename) Thread::current().doubt_names();
  if (!info.site || info.has_own_span) return info.may_rename;
  Thread& thread = Thread::current();
  AsyncTrack* task = thread.task(state).get();
  if (!task && (code->co_flags & CO_COROUTINE)) {
    // Python code may have run between entering the task's context and entering the task.
    thread.doubt_task();
    task = thread.task(state).get();
  }
  // A coroutine that is resumed but not open has been running since before the tracing began.
  bool goes_on = task && is_resumed && (task->resume(key) || (code->co_flags & CO_COROUTINE));
  if (!goes_on) begin(thread, task, key, info.site, info.may_rename);
  return true;
}

bool leave_function(PyThreadState* state, PyCodeObject* code, const void* key, Leaving leaving) {
  const CodeInfo& info = judged(code);
  if (info.may_rename) Thread::current().doubt_names();
  if (!info.site || info.has_own_span) return info.may_rename;
  Thread& thread = Thread::current();
  if (info.may_rename && is_recording()) thread.keep_names();
  if (AsyncTrack* task = thread.task(state).get()) {
    if (leaving == Leaving::finally ? task->end(key)
                                    : task->suspend(key, leaving == Leaving::by_await))
      return true;
    if (thread.calls.empty() || thread.calls.back().key != key) return true;
  }
  end(thread, key);
  return true;
}

bool leave_innermost(const PyFrameObject* frame) {
  Thread& thread = Thread::current();
  if (thread.calls.empty()) return false;
  const Thread::Call& call = thread.calls.back();
  return call.key == frame && !call.may_rename && (pop(thread), true);
}

void enter_builtin(PyThreadState* state, PyCodeObject* caller, PyObject* callable) {
  const PyMethodDef* definition = definition_of(callable);
  tg_rt_site* site = definition && is_traced(caller) ? builtin_site(callable, definition) : nullptr;
  if (!site) return;
  Thread& thread = Thread::current();
  begin(thread, thread.task(state).get(), definition, site);
}

void leave_builtin(PyThreadState* state, PyCodeObject* caller, PyObject* callable) {
  const PyMethodDef* definition = definition_of(callable);
  if (!definition || !is_traced(caller)) return;
  Thread& thread = Thread::current();
  AsyncTrack* task = thread.task(state).get();
  if (task && task->end(definition)) return;
  if (!thread.calls.empty() && thread.calls.back().key == definition) pop(thread);
}

Leaving suspension(const PyCodeObject* code, PyObject* value) {
  bool is_await = (code->co_flags & CO_COROUTINE) ||
                  ((code->co_flags & CO_ASYNC_GENERATOR) &&
                   std::strcmp(Py_TYPE(value)->tp_name, "async_generator_wrapped_value") != 0);
  return is_await ? Leaving::by_await : Leaving::by_yield;
}

bool start_tracing(Filter chosen) {
  if (is_tracing_calls) return false;
  filter = std::move(chosen);
  builtins.clear();
  recent_builtins = {};
  ++tracing;
  has_admitted = false;
  is_tracing_calls = install_hooks(filter.has_builtins);
  return is_tracing_calls;
}

void stop_tracing() {
  if (!is_tracing_calls) return;
  remove_hooks();
  is_tracing_calls = false;
  for (Thread& thread = Thread::current(); !thread.calls.empty();) pop(thread);
  if (!has_admitted && !(filter.include.empty() && filter.exclude.empty()))
    tg_rt_note("no_call_matched", "info",
               "In a Python process, the include and exclude patterns left no function to trace");
}

}  // namespace tgpy
