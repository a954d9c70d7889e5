// Which functions call tracing records. docs/recording-python.md describes the patterns.
#pragma once

#include <vector>

#include "python.hpp"

namespace tgpy {

struct Function {
  std::string module, qualified_name, file;
};

struct Filter {
  bool admits(const Function& function) const;

  std::vector<std::string> include, exclude;
  size_t depth = SIZE_MAX;
  int64_t shortest = 0;  // nanoseconds
  bool has_builtins = true;
};

// A function or method written in C, as "list.append" of "builtins" or "sleep" of "time".
Function describe_builtin(PyObject* callable, const PyMethodDef* definition);

}  // namespace tgpy
