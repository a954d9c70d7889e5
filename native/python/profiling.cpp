// The hooks of Python 3.10 and 3.11: a profile function on each thread.
#include "calls.hpp"

#if !TG_HAS_MONITORING

namespace tgpy {
namespace {

bool wants_builtins = false;
PyCFunction start_thread = nullptr;

int on_event(PyObject*, PyFrameObject* frame, int event, PyObject* argument);

// Threads that have a profiler of their own keep it.
void replace_on_all_threads(Py_tracefunc old, Py_tracefunc replacement) {
  for (PyThreadState* state = PyInterpreterState_ThreadHead(PyInterpreterState_Get()); state;
       state = PyThreadState_Next(state))
    if (state->cframe && state->c_profilefunc == old &&
        _PyEval_SetProfile(state, replacement, nullptr) != 0)
      PyErr_Clear();
}

#if PY_VERSION_HEX >= 0x030B0000
bool has_started(PyFrameObject* frame) {
  return PyFrame_GetLasti(frame) / 2 > code_of(frame)->_co_firsttraceable;
}

bool is_suspended(PyFrameObject* frame) {
  constexpr int kFrameSuspended = -1;
  Ref generator(PyFrame_GetGenerator(frame));
  return generator &&
         reinterpret_cast<PyGenObject*>(generator.get())->gi_frame_state == kFrameSuspended;
}
#else
bool has_started(PyFrameObject* frame) { return frame->f_lasti >= 0; }
bool is_suspended(PyFrameObject* frame) { return frame->f_state == FRAME_SUSPENDED; }
#endif

int on_event(PyObject*, PyFrameObject* frame, int event, PyObject* argument) {
  if (event == PyTrace_RETURN && leave_innermost(frame)) return 0;
  PyThreadState* state = PyThreadState_Get();
  PyCodeObject* code = code_of(frame);
  if (event == PyTrace_CALL) {
    enter_function(state, code, frame, can_suspend(code) && has_started(frame));
  } else if (event == PyTrace_RETURN) {
    bool will_resume = can_suspend(code) && argument && is_suspended(frame);
    leave_function(state, code, frame, will_resume ? suspension(code, argument) : Leaving::finally);
  } else if (event == PyTrace_C_CALL) {
    if (wants_builtins) enter_builtin(state, code, argument);
  } else {
    // The new thread has its state by now, and cannot run before this one gives up the GIL.
    if (PyCFunction_Check(argument) && PyCFunction_GET_FUNCTION(argument) == start_thread)
      replace_on_all_threads(nullptr, on_event);
    if (wants_builtins) leave_builtin(state, code, argument);
  }
  return 0;
}

}  // namespace

bool install_hooks(bool has_builtins) {
  if (PyThreadState_Get()->c_profilefunc) return false;
  wants_builtins = has_builtins;
  Ref function = attribute(loaded_module("_thread"), "start_new_thread");
  if (function && PyCFunction_Check(function.get()))
    start_thread = PyCFunction_GET_FUNCTION(function.get());
  replace_on_all_threads(nullptr, on_event);
  return true;
}

void remove_hooks() {
  if (PyThreadState_Get()->c_profilefunc != on_event)
    tg_rt_note("call_tracing_displaced", "warning",
               "The program set a profiler of its own, which ended the tracing of its calls. From "
               "Python 3.12 on, the two can run together");
  replace_on_all_threads(on_event, nullptr);
}

}  // namespace tgpy

#endif
