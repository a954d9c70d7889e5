// The hooks of Python 3.12 and later: sys.monitoring. What the filters leave out is switched off in
// the bytecode, and then runs at full speed.
#include "calls.hpp"

#if TG_HAS_MONITORING

namespace tgpy {
namespace {

// The ids with no set purpose, so that the program can still run cProfile, coverage or a debugger.
constexpr int kToolIds[] = {4, 3};

int tool = -1;
PyObject* disable = nullptr;
bool has_disabled = false;

PyCodeObject* code_in(PyObject* const* arguments) {
  return reinterpret_cast<PyCodeObject*>(arguments[0]);
}

PyObject* reply(bool is_wanted) {
  has_disabled |= !is_wanted;
  return Py_NewRef(is_wanted ? Py_None : disable);
}

bool enter(PyObject* const* arguments, bool is_resumed) {
  return enter_function(PyThreadState_Get(), code_in(arguments), arguments[0], is_resumed);
}

bool leave(PyObject* const* arguments, Leaving leaving) {
  return leave_function(PyThreadState_Get(), code_in(arguments), arguments[0], leaving);
}

PyObject* on_start(PyObject* const* arguments) { return reply(enter(arguments, false)); }
PyObject* on_resume(PyObject* const* arguments) { return reply(enter(arguments, true)); }
PyObject* on_return(PyObject* const* arguments) {
  return reply(leave(arguments, Leaving::finally));
}
PyObject* on_yield(PyObject* const* arguments) {
  return reply(leave(arguments, suspension(code_in(arguments), arguments[2])));
}

// The events of exceptions cannot be switched off.
PyObject* on_throw(PyObject* const* arguments) {
  enter(arguments, true);
  Py_RETURN_NONE;
}
PyObject* on_unwind(PyObject* const* arguments) {
  leave(arguments, Leaving::finally);
  Py_RETURN_NONE;
}

PyObject* on_call(PyObject* const* arguments) {
  enter_builtin(PyThreadState_Get(), code_in(arguments), arguments[2]);
  return reply(is_traced(code_in(arguments)));
}
PyObject* on_builtin_end(PyObject* const* arguments) {
  leave_builtin(PyThreadState_Get(), code_in(arguments), arguments[2]);
  Py_RETURN_NONE;
}

// A bare vectorcall object: unlike a built-in function, it adds nothing to the recursion depth.
struct Callback {
  PyObject ob_base;
  vectorcallfunc function;
};

template <PyObject* (*handler)(PyObject* const*)>
PyObject* call(PyObject*, PyObject* const* arguments, size_t, PyObject*) {
  return handler(arguments);
}

constexpr struct {
  const char* name;
  vectorcallfunc function;
  bool is_of_builtins = false;
} kEvents[] = {{"PY_START", call<on_start>},           {"PY_RESUME", call<on_resume>},
               {"PY_THROW", call<on_throw>},           {"PY_RETURN", call<on_return>},
               {"PY_YIELD", call<on_yield>},           {"PY_UNWIND", call<on_unwind>},
               {"CALL", call<on_call>, true},          {"C_RETURN", call<on_builtin_end>, true},
               {"C_RAISE", call<on_builtin_end>, true}};

Ref make_callback(vectorcallfunc function) {
  static PyTypeObject type;
  if (!type.tp_name) describe_callable(type, "traceglass._recorder.Callback", sizeof(Callback));
  Callback* callback = PyType_Ready(&type) == 0 ? PyObject_New(Callback, &type) : nullptr;
  if (callback) callback->function = function;
  return quietly(reinterpret_cast<PyObject*>(callback));
}

template <class... Values>
bool ask(const char* function, const char* format, Values... values) {
  PyObject* monitoring = PySys_GetObject("monitoring");
  return monitoring && quietly(PyObject_CallMethod(monitoring, function, format, values...));
}

}  // namespace

bool install_hooks(bool has_builtins) {
  PyObject* monitoring = PySys_GetObject("monitoring");
  if (!disable) disable = attribute(monitoring, "DISABLE").release();
  for (int id : kToolIds)
    if (tool < 0 && ask("use_tool_id", "is", id, "traceglass")) tool = id;
  if (tool < 0) return false;

  Ref events = attribute(monitoring, "events");
  long wanted = 0;
  for (const auto& event : kEvents) {
    Ref bit = attribute(events.get(), event.name), callback = make_callback(event.function);
    if (bit && callback && (has_builtins || !event.is_of_builtins) &&
        ask("register_callback", "iOO", tool, bit.get(), callback.get()))
      wanted |= PyLong_AsLong(bit.get());
  }
  // What an earlier filter left out may be wanted now.
  if (has_disabled) ask("restart_events", nullptr);
  has_disabled = false;
  return ask("set_events", "il", tool, wanted);
}

void remove_hooks() {
  ask("set_events", "ii", tool, 0);
  ask("free_tool_id", "i", tool);
  tool = -1;
}

}  // namespace tgpy

#endif
