// Decoders and segments. All long work runs without the GIL.

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>

#include "bindings.hpp"
#include "formats/decoder.hpp"
#include "ingest/segment.hpp"

namespace traceglass::bindings {
namespace {

using Unlocked = nb::call_guard<nb::gil_scoped_release>;

std::unique_ptr<Decoder> make_decoder(std::string_view name, Builder& builder,
                                      std::map<std::string, std::string> options,
                                      nb::callable unpack) {
  auto found = decoders().find(name);
  if (found == decoders().end()) throw std::invalid_argument("no decoder " + std::string(name));
  // A handle, which is safe to copy without the GIL; keep_alive below holds the reference.
  auto call_unpack = [unpack = nb::handle(unpack)](
                         std::string_view codec,
                         std::string_view packed) -> std::optional<std::string> {
    nb::gil_scoped_acquire lock;
    nb::object plain = unpack(codec, nb::bytes(packed.data(), packed.size()));
    if (plain.is_none()) return std::nullopt;
    auto bytes = nb::cast<nb::bytes>(plain);
    return std::string(bytes.c_str(), bytes.size());
  };
  return found->second({builder, std::move(options), call_unpack});
}

// Calls sink(table id, rows, [(values, offsets) for each column]).
BatchSink python_sink(nb::handle sink) {
  return [sink](TableId table, Batch&& batch, size_t rows) {
    nb::gil_scoped_acquire lock;
    nb::list columns;
    for (ColumnData& column : batch) {
      columns.append(nb::make_tuple(to_python(std::move(column.values)),
                                    to_python(std::move(column.offsets))));
    }
    sink(table, rows, columns);
  };
}

void bind_ingest(nb::module_& module) {
  module.attr("MAX_RECORD_BYTES") = kMaxRecordBytes;
  nb::class_<Decoder>(module, "Decoder")
      .def("feed",
           [](Decoder& self, const Array<uint8_t>& bytes) {
             nb::gil_scoped_release unlocked;
             self.feed(view_of(bytes));
           })
      .def("advance", &Decoder::advance, Unlocked())
      .def("finish", &Decoder::finish, Unlocked());
  module.def("make_decoder", make_decoder, nb::keep_alive<0, 2>(), nb::keep_alive<0, 4>());

  nb::class_<Segment>(module, "Segment")
      .def(nb::init<Builder&, bool>(), nb::keep_alive<1, 2>(), Unlocked())
      .def_prop_ro("part_count", &Segment::part_count)
      .def_prop_ro("event_count", &Segment::event_count)
      .def(
          "write_part",
          [](Segment& self, size_t index, nb::handle sink) {
            self.write_part(index, python_sink(sink));
          },
          Unlocked())
      .def(
          "finish", [](Segment& self, nb::handle sink) { self.finish(python_sink(sink)); },
          Unlocked())
      .def(
          "write_tail", [](Segment& self, nb::handle sink) { self.write_tail(python_sink(sink)); },
          Unlocked());
}

const bool has_ingest = register_bindings(bind_ingest);

}  // namespace
}  // namespace traceglass::bindings
