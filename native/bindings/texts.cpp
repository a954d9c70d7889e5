#include "analysis/texts.hpp"

#include <nanobind/stl/optional.h>

#include "bindings.hpp"

namespace traceglass::bindings {
namespace {

void bind_texts(nb::module_& module) {
  using analysis::Texts;
  nb::class_<Texts>(module, "Texts")
      .def(nb::init<>())
      .def("__len__", &Texts::size)
      .def("add",
           [](Texts& self, Array<int32_t> offsets, Array<uint8_t> bytes) {
             Bytes numbers;
             {
               nb::gil_scoped_release released;
               numbers = self.add({offsets.data(), offsets.size()}, view_of(bytes));
             }
             return to_python(std::move(numbers)).attr("view")("int32");
           })
      .def("at",
           [](const Texts& self, int64_t number) {
             const std::string_view text = self.at(number);
             return nb::str(text.data(), text.size());
           })
      .def("find", [](const Texts& self, Array<uint8_t> text) { return self.find(view_of(text)); })
      .def("take",
           [](const Texts& self, Array<int64_t> numbers) {
             ColumnData column = self.take({numbers.data(), numbers.size()});
             return nb::make_tuple(to_python(std::move(column.values)),
                                   to_python(std::move(column.offsets)));
           })
      .def("first",
           [](const Texts& self, Array<int64_t> numbers, size_t count) {
             return to_python(self.first({numbers.data(), numbers.size()}, count))
                 .attr("view")("int64");
           })
      .def("containing", [](const Texts& self, Array<uint8_t> lower_case) {
        return to_python(self.containing(view_of(lower_case)));
      });
}

const bool has_texts = register_bindings(bind_texts);

}  // namespace
}  // namespace traceglass::bindings
