// tg.instant, tg.counter and tg.frame.
#include "sites.hpp"
#include "span.hpp"
#include "thread.hpp"

namespace tgpy {
namespace {

PyObject* emit(int kind, PyObject* name, uint64_t value, PyObject* keys, PyObject* const* values) {
  if (!PyUnicode_Check(name))
    return PyErr_Format(PyExc_TypeError, "the name must be a str, not %s", Py_TYPE(name)->tp_name);
  // The listener times frames while the recording is paused, too.
  if (!(kind == TG_RT_FRAME ? tg_rt_wants(0) : is_recording())) Py_RETURN_NONE;
  bool is_named;
  tg_rt_site* site = Caller().site(name, is_named);
  if (!site) Py_RETURN_NONE;
  Arguments arguments;
  if (!arguments.add(keys, values)) return nullptr;
  if (!is_named) arguments.add_name(name);

  Thread& thread = Thread::current();
  thread.keep_names();
  if (AsyncTrack* task = kind == TG_RT_INSTANT ? thread.task(PyThreadState_Get()).get() : nullptr) {
    task->instant(site, arguments);
  } else {
    tg_rt_emit(kind, site, value, arguments.data(), arguments.size());
  }
  Py_RETURN_NONE;
}

PyObject* instant(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keys) {
  if (count != 1)
    return PyErr_Format(PyExc_TypeError, "instant() takes a name, and then only keyword arguments");
  return emit(TG_RT_INSTANT, arguments[0], 0, keys, arguments + 1);
}

PyObject* frame(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keys) {
  static PyObject* usual_name = PyUnicode_InternFromString("frame");
  if (count > 1)
    return PyErr_Format(PyExc_TypeError, "frame() takes a name, and then only keyword arguments");
  return emit(TG_RT_FRAME, count ? arguments[0] : usual_name, 0, keys, arguments + count);
}

PyObject* counter(PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keys) {
  bool has_keyword = keys && PyTuple_GET_SIZE(keys) == 1 &&
                     PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keys, 0), "value") == 0;
  if (count + has_keyword != 2 || (keys && !has_keyword))
    return PyErr_Format(PyExc_TypeError, "counter() takes a name and a value");
  double value = PyFloat_AsDouble(arguments[1]);
  if (value == -1 && PyErr_Occurred()) return nullptr;
  return emit(TG_RT_COUNTER, arguments[0], tg_rt_double_bits(value), nullptr, nullptr);
}

PyMethodDef functions[] = {
    {"instant", as_method(instant), METH_FASTCALL | METH_KEYWORDS,
     "instant(name, /, **args)\n--\n\nMark a point in time. Keywords become its arguments."},
    {"frame", as_method(frame), METH_FASTCALL | METH_KEYWORDS,
     "frame(name='frame', /, **args)\n--\n\nMark the boundary between two frames."},
    {"counter", as_method(counter), METH_FASTCALL | METH_KEYWORDS,
     "counter(name, /, value)\n--\n\nRecord the present value of a number that changes."},
    {}};

}  // namespace

bool add_points(PyObject* module) { return PyModule_AddFunctions(module, functions) == 0; }

}  // namespace tgpy
