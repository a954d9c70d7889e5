// Tracing every call. One of monitoring.cpp and profiling.cpp, by Python's version, reports them.
#pragma once

#include "filter.hpp"

namespace tgpy {

inline bool is_tracing_calls = false;

// Returns false if calls are being traced already, or another tool has taken the interpreter's
// hook.
bool start_tracing(Filter filter);
void stop_tracing();

// --- Called by the hooks. `key` pairs a leave with its enter. ---

enum class Leaving { finally, by_yield, by_await };

// These two return false for a function that will never be of interest.
bool enter_function(PyThreadState* state, PyCodeObject* code, const void* key, bool is_resumed);
bool leave_function(PyThreadState* state, PyCodeObject* code, const void* key, Leaving leaving);
// A short cut where frames are the keys. If it returns false, call leave_function().
bool leave_innermost(const PyFrameObject* frame);
// They ignore a callable that is not written in C.
void enter_builtin(PyThreadState* state, PyCodeObject* caller, PyObject* callable);
void leave_builtin(PyThreadState* state, PyCodeObject* caller, PyObject* callable);
bool is_traced(PyCodeObject* code);

// How a suspended frame left, given what it handed out.
Leaving suspension(const PyCodeObject* code, PyObject* value);

// --- Provided by the hooks. ---

bool install_hooks(bool has_builtins);
void remove_hooks();

}  // namespace tgpy
