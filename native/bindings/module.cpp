#include <cerrno>
#include <system_error>

#include "bindings.hpp"
#include "util/errors.hpp"

using namespace traceglass::bindings;

NB_MODULE(_native, module) {
  // Daemon threads may still hold objects when the interpreter exits.
  nb::set_leak_warnings(false);
  static PyObject* input_error =
      nb::exception<traceglass::InputError>(module, "InputError").release().ptr();
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const traceglass::InputError& error) {
      // The message may quote the input.
      PyErr_SetString(input_error, traceglass::valid_utf8(error.what()).c_str());
    } catch (const std::system_error& error) {
      errno = error.code().value();
      PyErr_SetFromErrno(PyExc_OSError);
    }
  });
  for (Bind bind : registry()) bind(module);
}
