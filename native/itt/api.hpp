// How the parts of the collector offer their functions to a program's copy of ITT.
#pragma once

#include <exception>
#include <span>
#include <string_view>

#include "abi.hpp"

namespace itt {

// Runs a function for the program, which must see no exception: without memory the call is lost.
template <auto function>
struct Guarded;

template <class Result, class... Parameters, Result (*function)(Parameters...)>
struct Guarded<function> {
  static Result call(Parameters... parameters) {
    try {
      return function(parameters...);
    } catch (const std::exception&) {
      return Result();
    }
  }
};

struct Function {
  std::string_view name;  // without __itt_
  void* address;
};

#define ITT_FUNCTION(name) \
  Function { #name, reinterpret_cast<void*>(&Guarded<name>::call) }

inline void* find_in(std::span<const Function> functions, std::string_view name) {
  for (const Function& function : functions) {
    if (function.name == name) return function.address;
  }
  return nullptr;
}

// Each gives the address of the function of that name, or null.
void* name_function(std::string_view name);
void* task_function(std::string_view name);
void* metadata_function(std::string_view name);
void* interval_function(std::string_view name);
void* counter_function(std::string_view name);
void* clock_function(std::string_view name);

}  // namespace itt
