// The functions with which a program marks its own code: span, instant, counter and frame.
#pragma once

#include "python.hpp"

namespace tgpy {

bool add_span(PyObject* module);
bool add_points(PyObject* module);

}  // namespace tgpy
