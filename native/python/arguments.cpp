#include "arguments.hpp"

namespace tgpy {

bool Arguments::add(PyObject* keys, PyObject* const* values) {
  for (Py_ssize_t i = 0; keys && i < PyTuple_GET_SIZE(keys); ++i) {
    const auto* key = static_cast<const char*>(text("", PyTuple_GET_ITEM(keys, i)).data);
    if (!add_value(key, values[i])) return false;
  }
  return true;
}

bool Arguments::add_value(const char* key, PyObject* value) {
  if (PyBool_Check(value)) return push(tg_rt_bool(key, value == Py_True)), true;
  if (PyUnicode_Check(value)) return push(text(key, value)), true;
  if (value == Py_None) return push(tg_rt_text(key, nullptr)), true;
  if (PyLong_Check(value)) {
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow) return push(tg_rt_int(key, number)), true;
  }
  if (PyFloat_Check(value)) return push(tg_rt_double(key, PyFloat_AS_DOUBLE(value))), true;

  Untraced untraced;
  Ref json = call_helper("traceglass.recorder.values", "to_json", value);
  if (!json && !forgive_error()) return false;
  push(json ? kept(key, TG_RT_TYPE_JSON, text_of(json.get()))
            : kept(key, TG_RT_TYPE_TEXT, std::string("<") + Py_TYPE(value)->tp_name + ">"));
  return true;
}

tg_rt_arg Arguments::text(const char* key, PyObject* value) {
  Py_ssize_t size;
  if (const char* bytes = PyUnicode_AsUTF8AndSize(value, &size))
    return tg_rt_text_n(key, bytes, size);
  PyErr_Clear();
  return kept(key, TG_RT_TYPE_TEXT, text_of(value));
}

tg_rt_arg Arguments::kept(const char* key, int type, std::string text) {
  const std::string& copy = texts_.emplace_front(std::move(text));
  return tg_rt_make_arg(key, type, copy.c_str(), copy.size());
}

void Arguments::push(tg_rt_arg argument) {
  if (size_ == std::size(few_)) many_.assign(few_, few_ + size_);
  (many_.empty() ? few_[size_] : many_.emplace_back()) = argument;
  ++size_;
}

}  // namespace tgpy
