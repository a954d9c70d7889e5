// Small helpers over CPython's C API. Everything in this module runs under the GIL.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <frameobject.h>
#include <traceglass.h>

#include <memory>
#include <string>

#define TG_HAS_MONITORING (PY_VERSION_HEX >= 0x030C0000)

namespace tgpy {

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Ref = std::unique_ptr<PyObject, Release>;

inline bool is_recording() { return tg_rt_wants(TG_INFO); }

// The look-ups below pass a null on, and give null instead of an exception: they run inside the
// traced program's calls, which must not fail because of them.
inline Ref quietly(PyObject* result) {
  if (!result) PyErr_Clear();
  return Ref(result);
}

inline Ref attribute(PyObject* object, const char* name) {
  return object ? quietly(PyObject_GetAttrString(object, name)) : nullptr;
}

// Never imports. The result is borrowed.
inline PyObject* loaded_module(const char* name) {
  PyObject* modules = PySys_GetObject("modules");
  return modules && PyDict_Check(modules) ? PyDict_GetItemString(modules, name) : nullptr;
}

// UTF-8, with lone surrogates escaped; empty for what is not a str.
inline std::string text_of(PyObject* text) {
  if (!text || !PyUnicode_Check(text)) return {};
  Ref bytes = quietly(PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace"));
  if (!bytes) return {};
  return {PyBytes_AS_STRING(bytes.get()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.get()))};
}

// Borrowed: the frame keeps it alive.
inline PyCodeObject* code_of(PyFrameObject* frame) {
  PyCodeObject* code = PyFrame_GetCode(frame);
  Py_DECREF(code);
  return code;
}

inline bool can_suspend(const PyCodeObject* code) {
  return code->co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR);
}

// Hides the Python code that runs in its scope from every tracer.
class Untraced {
 public:
#if PY_VERSION_HEX >= 0x030B0000
  Untraced() { PyThreadState_EnterTracing(state_); }
  ~Untraced() { PyThreadState_LeaveTracing(state_); }
#else
  Untraced() { ++state_->tracing; }
  ~Untraced() { --state_->tracing; }
#endif

 private:
  PyThreadState* state_ = PyThreadState_Get();
};

// Calls a function of the package's Python half. Null means that an exception is set.
template <class... Objects>
Ref call_helper(const char* module_name, const char* function, Objects*... arguments) {
  Ref module(PyImport_ImportModule(module_name));
  Ref callable(module ? PyObject_GetAttrString(module.get(), function) : nullptr);
  return Ref(callable ? PyObject_CallFunctionObjArgs(callable.get(), arguments..., nullptr)
                      : nullptr);
}

// Drops a helper's failure. Returns false for the likes of KeyboardInterrupt, which stay set.
inline bool forgive_error() {
  if (!PyErr_ExceptionMatches(PyExc_Exception)) return false;
  PyErr_Clear();
  return true;
}

// For a type whose objects start with a PyObject and then their vectorcall function.
inline void describe_callable(PyTypeObject& type, const char* name, size_t size) {
  Py_SET_REFCNT(&type, 1);
  type.tp_name = name;
  type.tp_basicsize = size;
  type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL;
  type.tp_vectorcall_offset = sizeof(PyObject);
  type.tp_call = PyVectorcall_Call;
}

template <class Function>
PyCFunction as_method(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(function));
}

}  // namespace tgpy
