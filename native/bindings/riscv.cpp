// What instruction logs need beside their decoder: detection, and the tracevis converter.

#include <nanobind/stl/string.h>

#include "bindings.hpp"
#include "formats/riscv/tracevis.hpp"

namespace traceglass::bindings {
namespace {

using riscv::TracevisWriter;

std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <class Make>
nb::object made_without_gil(Make make) {
  Bytes output;
  {
    nb::gil_scoped_release unlocked;
    output = make();
  }
  return to_python(std::move(output));
}

void make_writer(TracevisWriter* self, int elf_fd, nb::bytes trace_name, nb::bytes text_core,
                 bool uses_enclosing, bool labels_by_pc, bool writes_text, unsigned threads,
                 nb::handle unpack) {
  // It is called only while the ELF is opened, which is now.
  auto call_unpack = [unpack](std::string_view codec,
                              std::string_view packed) -> std::optional<std::string> {
    nb::object plain = unpack(std::string(codec), nb::bytes(packed.data(), packed.size()));
    return plain.is_none() ? std::nullopt : std::optional(text_of(nb::cast<nb::bytes>(plain)));
  };
  new (self) TracevisWriter({elf_fd, text_of(trace_name), text_of(text_core), uses_enclosing,
                             labels_by_pc, writes_text, threads},
                            call_unpack);
}

nb::list warnings_of(const TracevisWriter& writer) {
  nb::list warnings;
  for (const auto& [code, entry] : writer.diagnostics().entries()) {
    if (entry.severity == Severity::info) continue;
    warnings.append(nb::make_tuple(code, entry.count, entry.message, entry.first_place));
  }
  return warnings;
}

void bind_riscv(nb::module_& module) {
  module.def("is_instruction_log",
             [](const Array<uint8_t>& head) { return riscv::looks_like_log(view_of(head)); });
  nb::class_<TracevisWriter>(module, "TracevisWriter")
      .def("__init__", make_writer)
      .def("feed",
           [](TracevisWriter& self, const Array<uint8_t>& bytes) {
             return made_without_gil([&] { return self.feed(view_of(bytes)); });
           })
      .def("finish",
           [](TracevisWriter& self) { return made_without_gil([&] { return self.finish(); }); })
      .def("warnings", warnings_of);
}

const bool has_riscv = register_bindings(bind_riscv);

}  // namespace
}  // namespace traceglass::bindings
