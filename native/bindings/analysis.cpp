#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "analysis/folded_tree.hpp"
#include "analysis/tree_view.hpp"
#include "bindings.hpp"

namespace traceglass::bindings {
namespace {

using namespace nb::literals;
using namespace analysis;
using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

template <class T>
std::span<const T> column(const Array<T>& values, size_t rows) {
  if (values.size() != rows) throw InputError("the columns differ in length");
  return {values.data(), rows};
}

template <class To, class From>
std::vector<To> converted(const Array<From>& values) {
  std::vector<To> copy(values.size());
  for (size_t i = 0; i < copy.size(); ++i) copy[i] = static_cast<To>(values.data()[i]);
  return copy;
}

nb::dict to_dict(const Columns& columns) {
  nb::dict result;
  for (const auto& [name, values] : columns.all()) {
    Bytes bytes;
    bytes.append({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(int64_t)});
    result[text_or_none(name)] = to_python(std::move(bytes)).attr("view")("int64");
  }
  return result;
}

template <class Consumer>
void feed(Consumer& consumer, const Source& source, Array<int64_t> id, Array<int32_t> track_id,
          Array<int64_t> ts, Array<int64_t> dur, Array<uint8_t> unfinished,
          Array<int64_t> parent_distance, Array<int32_t> site,
          std::optional<Array<int64_t>> child_dur, std::optional<Array<int32_t>> args_offsets,
          std::optional<Array<uint8_t>> args) {
  const size_t size = id.size();
  SpanRows rows{column(id, size),
                column(ts, size),
                column(dur, size),
                child_dur ? column(*child_dur, size) : std::span<const int64_t>(),
                column(parent_distance, size),
                column(track_id, size),
                column(site, size),
                column(unfinished, size),
                {},
                {}};
  if (args && args_offsets)
    rows.args_offsets = column(*args_offsets, size + 1), rows.args = view_of(*args);
  nb::gil_scoped_release released;
  consumer.feed(source, rows);
}

template <class Consumer>
nb::class_<Consumer> bind_consumer(nb::module_& module, const char* name) {
  return nb::class_<Consumer>(module, name)
      .def("feed", &feed<Consumer>, "source"_a, "id"_a, "track_id"_a, "ts"_a, "dur"_a,
           "unfinished"_a, "parent_distance"_a, "site"_a, "child_dur"_a = nb::none(),
           "args_offsets"_a = nb::none(), "args"_a = nb::none())
      .def("end_pass", &Consumer::end_pass, ReleaseGil())
      .def("reach", &Consumer::reach);
}

void bind_call_tree(nb::module_& module) {
  bind_consumer<CallTree>(module, "CallTree")
      .def(nb::init<Range, bool, std::string, unsigned, unsigned>())
      .def("join", &CallTree::join, ReleaseGil())
      .def("set_far_parents",
           [](CallTree& tree, Array<int64_t> children, Array<int64_t> parents) {
             tree.set_far_parents(column(children, children.size()),
                                  column(parents, children.size()));
           })
      .def("add_switches",
           [](CallTree& tree, const Source& source, Array<int32_t> track, Array<int64_t> ts,
              Array<int64_t> dur) {
             const size_t size = ts.size();
             tree.add_switches(source, column(track, size), column(ts, size), column(dur, size));
           })
      .def("set_stacks",
           [](CallTree& tree, Array<int32_t> parents, Array<int32_t> sites) {
             tree.set_stacks(column(parents, sites.size()), column(sites, sites.size()));
           })
      .def("feed_samples",
           [](CallTree& tree, const Source& source, Array<int32_t> track, Array<int64_t> ts,
              Array<int32_t> stack) {
             const size_t size = ts.size();
             tree.feed_samples(source, column(track, size), column(ts, size), column(stack, size));
           })
      .def("end_samples", &CallTree::end_samples)
      .def("all_self", &CallTree::all_self)
      .def("path",
           [](const CallTree& tree, NodeId node) {
             std::vector<NameId> names;
             for (; node != kRoot; node = tree.nodes.at(node).parent) {
               names.push_back(tree.nodes.at(node).name);
             }
             return std::vector(names.rbegin(), names.rend());
           })
      .def("parallel_regions",
           [](const CallTree& tree) { return to_dict(tree.parallel_regions()); })
      .def("view", [](const CallTree& tree, int direction, std::optional<NameId> focus,
                      std::optional<NameId> frame, size_t max_depth, size_t max_rows,
                      Array<uint8_t> matches) {
        Columns columns;
        {
          nb::gil_scoped_release released;
          columns = analysis::view_of(
              tree, {Direction{direction}, focus.value_or(kNone), frame.value_or(kNone), max_depth,
                     max_rows, column(matches, matches.size())});
        }
        return to_dict(columns);
      });
}

void bind_analysis(nb::module_& module) {
  module.attr("MAX_PATHS") = kMaxPaths;
  nb::exception<TooManyPaths>(module, "TooManyPaths");
  nb::class_<Range>(module, "CallRange")
      .def("__init__", [](Range* range, int64_t start, int64_t end, int fit) {
        new (range) Range{start, end, Fit{fit}};
      });
  nb::class_<Source>(module, "CallSource")
      .def("__init__",
           [](Source* source, int64_t id_base, int64_t track_base, std::pair<int64_t, int64_t> tick,
              int64_t offset, Array<int32_t> site_names, Array<int32_t> track_names,
              Array<int32_t> tracks) {
             new (source) Source{id_base,
                                 track_base,
                                 tick.first,
                                 tick.second,
                                 offset,
                                 converted<NameId>(site_names),
                                 converted<NameId>(track_names),
                                 converted<TrackUse>(tracks)};
           });
  bind_call_tree(module);
  bind_consumer<FoldedTree>(module, "FoldedTree")
      .def(nb::init<Range, int64_t, size_t, std::string, unsigned>())
      .def("overflowed", &FoldedTree::overflowed)
      .def("columns", [](const FoldedTree& tree) {
        auto [rows, outliers] = tree.columns();
        return nb::make_tuple(to_dict(rows), to_dict(outliers));
      });
}

const bool has_analysis = register_bindings(bind_analysis);

}  // namespace
}  // namespace traceglass::bindings
