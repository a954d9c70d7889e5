// Methods that are cheap to bind. A `with` statement binds two, and making and freeing ordinary
// bound methods would be a quarter of a span's cost.
#pragma once

#include "python.hpp"

namespace tgpy {

// Gives a ready type a method that ignores its arguments.
bool add_fast_method(PyTypeObject* type, const char* name, PyObject* (*function)(PyObject* self));

}  // namespace tgpy
