// traceglass._recorder: the marks, and thin controls for traceglass/recorder/ to build on.
#define TRACEGLASS_IMPLEMENTATION

#include <climits>

#include "calls.hpp"
#include "sites.hpp"
#include "span.hpp"

namespace tgpy {
namespace {

// Runs a function of the runtime that takes a path and gives an errno value.
template <int (*function)(const char*)>
PyObject* with_path(PyObject*, PyObject* path) {
  PyObject* converted;
  if (!PyUnicode_FSConverter(path, &converted)) return nullptr;
  Ref bytes(converted);
  PyThreadState* state = PyEval_SaveThread();
  int error = function(PyBytes_AS_STRING(converted));
  PyEval_RestoreThread(state);
  return PyLong_FromLong(error);
}

PyObject* stop(PyObject*, PyObject*) {
  tg_stop();
  Py_RETURN_NONE;
}

PyObject* path(PyObject*, PyObject*) {
  char text[PATH_MAX];
  if (!tg_rt_path(text, sizeof text)) Py_RETURN_NONE;
  return PyUnicode_DecodeFSDefault(text);
}

PyObject* is_paused(PyObject*, PyObject*) {
  return PyBool_FromLong(tg_rt_wants(0) && !tg_is_recording());
}

PyObject* configure(PyObject*, PyObject* arguments) {
  const char *setting, *value;
  if (!PyArg_ParseTuple(arguments, "sz", &setting, &value)) return nullptr;
  const char* expected = tg_rt_configure(setting, value);
  return expected ? PyUnicode_FromString(expected) : Py_NewRef(Py_None);
}

PyObject* variable(PyObject*, PyObject* name) {
  const char* value = getenv(text_of(name).c_str());
  return value ? PyUnicode_DecodeFSDefault(value) : Py_NewRef(Py_None);
}

PyObject* name_process(PyObject*, PyObject* name) {
  tg_name_process(text_of(name).c_str());
  Py_RETURN_NONE;
}

// Reads the lines "key=value" that encode_filter of settings.py writes.
Filter decode_filter(const std::string& text) {
  Filter filter;
  for (size_t start = 0, end; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    size_t equals = std::min(text.find('=', start), end - 1);
    std::string key = text.substr(start, equals - start);
    std::string value = text.substr(equals + 1, end - equals - 1);
    if (key == "include") filter.include.push_back(value);
    if (key == "exclude") filter.exclude.push_back(value);
    if (key == "depth") filter.depth = strtoull(value.c_str(), nullptr, 10);
    if (key == "shortest") filter.shortest = strtoll(value.c_str(), nullptr, 10);
    if (key == "builtins") filter.has_builtins = value != "0";
  }
  return filter;
}

PyObject* trace_calls(PyObject*, PyObject* filter) {
  if (is_tracing_calls) Py_RETURN_FALSE;
  if (start_tracing(decode_filter(text_of(filter)))) Py_RETURN_TRUE;
  tg_rt_note("call_tracing_refused", "warning",
             "Python's calls were not traced, because another profiler was running");
  Py_RETURN_FALSE;
}

PyObject* stop_tracing_calls(PyObject*, PyObject*) {
  stop_tracing();
  Py_RETURN_NONE;
}

PyMethodDef functions[] = {{"start", with_path<tg_start>, METH_O, nullptr},
                           {"snapshot", with_path<tg_snapshot>, METH_O, nullptr},
                           {"stop", stop, METH_NOARGS, nullptr},
                           {"path", path, METH_NOARGS, nullptr},
                           {"is_paused", is_paused, METH_NOARGS, nullptr},
                           {"configure", configure, METH_VARARGS, nullptr},
                           {"variable", variable, METH_O, nullptr},
                           {"name_process", name_process, METH_O, nullptr},
                           {"trace_calls", trace_calls, METH_O, nullptr},
                           {"stop_tracing_calls", stop_tracing_calls, METH_NOARGS, nullptr},
                           {}};

// The state is the process's, so the copy that the start-up hook loads and an imported one share
// it.
int execute(PyObject* module) {
  if (PyInterpreterState_Get() != PyInterpreterState_Main()) {
    PyErr_SetString(PyExc_ImportError, "the recorder runs in the main interpreter only");
    return -1;
  }
  return prepare_code_infos() && add_span(module) && add_points(module) ? 0 : -1;
}

PyModuleDef_Slot slots[] = {{Py_mod_exec, reinterpret_cast<void*>(execute)}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                          "traceglass._recorder",
                          nullptr,
                          0,
                          functions,
                          slots,
                          nullptr,
                          nullptr,
                          nullptr};

}  // namespace
}  // namespace tgpy

PyMODINIT_FUNC PyInit__recorder() { return PyModuleDef_Init(&tgpy::definition); }
