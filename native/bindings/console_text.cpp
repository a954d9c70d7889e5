#include "formats/console_text.hpp"

#include "bindings.hpp"

namespace traceglass::bindings {
namespace {

void bind_console_text(nb::module_& module) {
  module.def("without_console_codes", [](const nb::bytes& text) {
    const std::string_view given(text.c_str(), text.size());
    Bytes plain;
    {
      nb::gil_scoped_release unlocked;
      plain = without_console_codes(given);
    }
    return nb::bytes(plain.data(), plain.size());
  });
}

const bool has_console_text = register_bindings(bind_console_text);

}  // namespace
}  // namespace traceglass::bindings
