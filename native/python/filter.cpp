#include "filter.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>

namespace tgpy {
namespace {

// The pattern names the text itself, or something that contains it.
bool covers(const std::string& pattern, const std::string& text, char separator) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0 ||
         fnmatch((pattern + separator + '*').c_str(), text.c_str(), 0) == 0;
}

std::string after_last(char separator, const std::string& text) {
  return text.substr(text.rfind(separator) + 1);
}

bool is_standard(const Function& function) {
  PyObject* names = PySys_GetObject("stdlib_module_names");
  std::string package = function.module.substr(0, function.module.find('.'));
  Ref name = quietly(PyUnicode_FromString(package.c_str()));
  return function.file.starts_with("<frozen ") ||
         (names && name && PyAnySet_Check(names) && PySet_Contains(names, name.get()) == 1);
}

bool matches(const std::string& pattern, const Function& function) {
  if (pattern == "stdlib") return is_standard(function);
  if (std::strchr(pattern.c_str(), '/') || pattern.ends_with(".py")) {
    std::string path = pattern.substr(0, pattern.find_last_not_of('/') + 1);
    return covers(path, function.file, '/') || covers("*/" + path, function.file, '/');
  }
  const std::string& name = function.qualified_name;
  if (covers(pattern, name, '.') || covers(pattern, after_last('.', name), '.') ||
      covers(pattern, function.module + '.' + name, '.'))
    return true;
  if (function.module != "__main__" && function.module != "__mp_main__") return false;
  std::string script = after_last('/', function.file);
  return covers(pattern, "__main__." + name, '.') ||
         covers(pattern, script.substr(0, script.rfind('.')) + '.' + name, '.');
}

// The type that defines a bound method, which may be a base of the object's.
PyTypeObject* defining_type(PyObject* self, const PyMethodDef* definition) {
  for (PyTypeObject* type = Py_TYPE(self); type; type = type->tp_base)
    for (const PyMethodDef* own = type->tp_methods; own && own->ml_name; ++own)
      if (own == definition) return type;
  return PyType_Check(self) ? reinterpret_cast<PyTypeObject*>(self) : Py_TYPE(self);
}

}  // namespace

bool Filter::admits(const Function& function) const {
  auto is_match = [&](const std::string& pattern) { return matches(pattern, function); };
  if (function.module == "traceglass._recorder" ||
      covers("traceglass.recorder", function.module, '.'))
    return false;
  return (include.empty() || std::ranges::any_of(include, is_match)) &&
         std::ranges::none_of(exclude, is_match);
}

Function describe_builtin(PyObject* callable, const PyMethodDef* definition) {
  PyTypeObject* type;
  if (PyCFunction_Check(callable)) {
    auto* function = reinterpret_cast<PyCFunctionObject*>(callable);
    std::string module = text_of(function->m_module);
    if (!module.empty() || !function->m_self) return {module, definition->ml_name, ""};
    type = defining_type(function->m_self, definition);
  } else {
    type = PyDescr_TYPE(callable);
  }
  std::string name = type->tp_name;
  size_t dot = name.rfind('.');
  return {dot == std::string::npos ? "builtins" : name.substr(0, dot),
          after_last('.', name) + '.' + definition->ml_name, ""};
}

}  // namespace tgpy
