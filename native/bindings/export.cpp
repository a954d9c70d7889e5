#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>

#include "bindings.hpp"
#include "export/writer.hpp"
#include "util/errors.hpp"

namespace traceglass::bindings {
namespace {

std::unique_ptr<exporting::Writer> make_export_writer(const std::string& format, nb::callable sink,
                                                      nb::bytes scratch, int64_t spare_tid) {
  auto make = format == "chrome-json"     ? exporting::make_chrome_writer
              : format == "perfetto"      ? exporting::make_perfetto_writer
              : format == "ctf"           ? exporting::make_ctf_writer
              : format == "easy_profiler" ? exporting::make_easy_profiler_writer
              : format == "folded"        ? exporting::make_folded_writer
              : format == "speedscope"    ? exporting::make_speedscope_writer
                                          : throw nb::value_error("no such format");
  auto put = [sink](std::string_view bytes) {
    nb::gil_scoped_acquire held;
    sink(nb::bytes(bytes.data(), bytes.size()));
  };
  return make({put, {{scratch.c_str(), scratch.size()}, 1, size_t{32} << 20}, spare_tid});
}

// A store may be damaged, so no index in it is trusted.
void require_of_export(bool holds) {
  if (!holds) throw InputError("a row refers to something that is not there");
}

void feed_export(exporting::Writer& writer, int kind, const std::string& table,
                 Array<int64_t> track, Array<int64_t> site, Array<int64_t> id,
                 Array<int64_t> parent, Array<int64_t> ts, Array<int64_t> value,
                 Array<int32_t> args_start, Array<int32_t> args_end, Array<uint8_t> args,
                 Array<int64_t> flow_fields) {
  using exporting::FlowEnd;
  nb::gil_scoped_release released;
  for (size_t size : {track.size(), site.size(), id.size(), parent.size(), value.size(),
                      args_start.size(), args_end.size()}) {
    require_of_export(size == ts.size());
  }
  std::span flows(reinterpret_cast<const FlowEnd*>(flow_fields.data()),
                  flow_fields.size() * sizeof(int64_t) / sizeof(FlowEnd));
  const auto row_kind = static_cast<exporting::RowKind>(kind);
  for (size_t i = 0; i < ts.size(); ++i) {
    size_t own = 0;
    for (; own < flows.size() && size_t(flows[own].row) == i; ++own) {
      require_of_export(size_t(flows[own].site) < writer.sites.size());
    }
    const size_t from = args_start(i), to = args_end(i);
    require_of_export(size_t(track(i)) < writer.tracks.size() &&
                      size_t(site(i)) < writer.sites.size() && from <= to && to <= args.size());
    require_of_export(row_kind != exporting::RowKind::sample ||
                      size_t(value(i)) < writer.frames.size());
    writer.add({row_kind, uint32_t(track(i)), uint32_t(site(i)), id(i), parent(i), ts(i), value(i),
                view_of(args).substr(from, to - from), table, flows.first(own)});
    flows = flows.subspan(own);
  }
}

void bind_export(nb::module_& module) {
  using exporting::Writer;
  using std::string;
  module.def("export_writer", make_export_writer);
  nb::class_<Writer>(module, "ExportWriter")
      .def("add_track",
           [](Writer& writer, int kind, string name, string label, string process, string unit,
              int64_t pid, int64_t tid) {
             writer.tracks.push_back(
                 {exporting::TrackKind(kind), name, label, process, unit, pid, tid});
             return writer.tracks.size() - 1;
           })
      .def("add_site",
           [](Writer& writer, string name, string category, string file, int32_t line,
              int64_t color) {
             writer.sites.push_back({name, category, file, line, uint32_t(color)});
           })
      .def("add_frames",
           [](Writer& writer, Array<int64_t> caller, Array<int64_t> site) {
             for (size_t i = 0; i < caller.size(); ++i) {
               require_of_export(i < site.size() && size_t(site(i)) < writer.sites.size() &&
                                 (!caller(i) || size_t(caller(i)) < writer.frames.size()));
               writer.frames.push_back({uint32_t(caller(i)), uint32_t(site(i))});
             }
           })
      .def("feed", feed_export)
      .def("finish", [](Writer& writer) {
        string apart;
        {
          nb::gil_scoped_release released;
          apart = writer.finish();
        }
        nb::dict omissions;
        for (const auto& [code, count] : writer.omissions) omissions[code.c_str()] = count;
        return nb::make_tuple(apart, omissions);
      });
}

const bool has_export = register_bindings(bind_export);

}  // namespace
}  // namespace traceglass::bindings
