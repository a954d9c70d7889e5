#include <cerrno>
#include <system_error>

#include "bindings.hpp"
#include "util/errors.hpp"

using namespace traceglass::bindings;

NB_MODULE(_native, module) {
  // Daemon threads may still hold objects when the interpreter exits.
  nb::set_leak_warnings(false);
  nb::exception<traceglass::InputError>(module, "InputError");
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::system_error& error) {
      errno = error.code().value();
      PyErr_SetFromErrno(PyExc_OSError);
    }
  });
  for (Bind bind : registry()) bind(module);
}
