// The Builder as readers written in Python use it: whole arrays at a time.

#include "ingest/builder.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"

namespace traceglass::bindings {
namespace {

using namespace nb::literals;

constexpr std::string_view kSeverities[] = {"info", "warning", "error"};
constexpr std::string_view kTypes[] = {"boolean", "int32", "int64", "float64", "text", "json"};
constexpr std::string_view kDrawings[] = {"none", "spans", "instants", "samples", "losses"};
constexpr std::string_view kKinds[] = {"span", "begin", "end", "instant"};

template <class Enum>
Enum named(std::span<const std::string_view> names, std::string_view name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::invalid_argument("unknown name: " + std::string(name));
  return static_cast<Enum>(found - names.begin());
}

TrackId checked_track(const Builder& builder, int64_t track) {
  if (track < 0 || track >= builder.tracks.size()) throw std::invalid_argument("no such track");
  return static_cast<TrackId>(track);
}

SiteId checked_site(const Builder& builder, int64_t site) {
  if (site < 0 || site >= builder.sites.size()) throw std::invalid_argument("no such site");
  return static_cast<SiteId>(site);
}

void require_length(size_t length, size_t rows) {
  if (length != rows) throw std::invalid_argument("the columns differ in length");
}

void add_events(Builder& builder, std::string_view kind_name, Array<int64_t> tracks,
                Array<int64_t> ts, Array<int64_t> values, Array<int64_t> sites) {
  const Kind kind = kind_name == "counter" ? Kind::counter : named<Kind>(kKinds, kind_name);
  for (size_t length : {tracks.size(), values.size(), sites.size()})
    require_length(length, ts.size());
  for (size_t i = 0; i < ts.size(); ++i) {
    builder.add(checked_track(builder, tracks(i)),
                {kind, ts(i), values(i), checked_site(builder, sites(i))});
  }
}

// A field is its values and, for text, Arrow's offsets into them.
using FieldArrays = std::tuple<Array<uint8_t>, std::optional<Array<int32_t>>>;

void add_rows(Builder& builder, TableId table, Array<int64_t> tracks, Array<int64_t> ts,
              Array<int64_t> sites, const std::vector<FieldArrays>& fields) {
  const size_t rows = ts.size();
  if (table <= kStacks || table >= builder.tables().size())
    throw std::invalid_argument("no such table");
  for (size_t length : {tracks.size(), sites.size()}) require_length(length, rows);
  for (const auto& [values, offsets] : fields) {
    if (offsets) require_length(offsets->size(), rows + 1);
  }
  Bytes payload;
  for (size_t i = 0; i < rows; ++i) {
    payload.clear();
    for (const auto& [values, offsets] : fields) {
      size_t size = offsets ? (*offsets)(i + 1) - (*offsets)(i) : values.size() / rows;
      if (offsets) payload.put_varint(size);
      payload.append(view_of(values).substr(offsets ? (*offsets)(i) : i * size, size));
    }
    builder.add(checked_track(builder, tracks(i)),
                {Kind::row, ts(i), table, checked_site(builder, sites(i)), payload.view()});
  }
}

nb::list describe_tracks(const Builder& builder) {
  nb::list tracks;
  for (TrackId id = 0; id < builder.tracks.size(); ++id) {
    const Track& track = builder.tracks[id];
    auto parent = track.parent == kNoTrack ? std::nullopt : std::optional(track.parent);
    tracks.append(nb::make_tuple(id, parent, track.kind, text_or_none(track.name), track.pid,
                                 track.tid, track.cpu, text_or_none(track.unit),
                                 text_or_none(track.description), track.sort_index,
                                 track.is_derived));
  }
  return tracks;
}

nb::list describe_tables(const Builder& builder) {
  nb::list tables;
  for (const Table& table : builder.tables()) {
    nb::list columns;
    for (const Column& column : table.columns) {
      columns.append(nb::make_tuple(column.name, kTypes[int(column.type)], column.plotted));
    }
    tables.append(nb::make_tuple(table.name, columns, kDrawings[int(table.drawing)]));
  }
  return tables;
}

nb::list describe_diagnostics(const Builder& builder) {
  nb::list diagnostics;
  for (const auto& [code, entry] : builder.diagnostics.entries()) {
    diagnostics.append(nb::make_tuple(code, kSeverities[int(entry.severity)], entry.count,
                                      valid_utf8(entry.message), valid_utf8(entry.first_place)));
  }
  return diagnostics;
}

void bind_builder(nb::module_& module) {
  using Fields = std::vector<std::tuple<std::string, std::string, bool>>;
  nb::class_<Builder>(module, "Builder")
      .def("__init__",
           [](Builder* self, nb::bytes scratch, unsigned threads, size_t sort_bytes) {
             new (self) Builder({scratch.c_str(), threads, sort_bytes});
           })
      .def("process",
           [](Builder& self, int64_t pid, std::string_view name) {
             TrackId id = self.tracks.process({pid});
             if (!name.empty()) self.tracks[id].name = name;
             return id;
           })
      .def("thread",
           [](Builder& self, int64_t process, int64_t tid, std::string_view name) {
             TrackId id = self.tracks.thread(checked_track(self, process), {tid});
             if (!name.empty()) self.tracks[id].name = name;
             return id;
           })
      .def(
          "track",
          [](Builder& self, std::optional<int64_t> parent, std::string_view kind,
             std::string_view name, std::string_view unit) {
            TrackId id =
                self.tracks.child(parent ? checked_track(self, *parent) : kNoTrack, kind, name);
            if (!unit.empty()) self.tracks[id].unit = unit;
            return id;
          },
          "parent"_a.none(), "kind"_a, "name"_a, "unit"_a)
      .def("site",
           [](Builder& self, std::string_view name, std::string_view category,
              std::string_view file, int32_t line,
              uint32_t color) { return self.sites.intern({name, category, file, line, color}); })
      .def("declare_table",
           [](Builder& self, std::string name, const Fields& fields, std::string_view drawing) {
             std::vector<Column> columns;
             for (const auto& [field, type, plotted] : fields) {
               columns.push_back({field, named<Type>(kTypes, type), plotted});
             }
             return self.declare_table(std::move(name), columns,
                                       named<Drawing>(kDrawings, drawing));
           })
      .def("add_events", add_events)
      .def("add_rows", add_rows)
      .def("report",
           [](Builder& self, std::string_view code, std::string_view severity,
              std::string_view message, std::string_view place, int64_t count) {
             self.diagnostics.report({code, named<Severity>(kSeverities, severity), message}, place,
                                     count);
           })
      .def("set_metadata",
           [](Builder& self, std::string key, std::string value) { self.metadata[key] = value; })
      .def(
          "set_clock",
          [](Builder& self, std::string domain, int64_t numerator, int64_t denominator,
             std::optional<int64_t> origin) {
            self.clock = {domain, numerator, denominator, origin};
          },
          "domain"_a, "numerator"_a, "denominator"_a, "origin"_a.none())
      .def("clock",
           [](const Builder& self) {
             const Clock& c = self.clock;
             return std::tuple(valid_utf8(c.domain), c.tick_numerator, c.tick_denominator,
                               c.origin);
           })
      .def("metadata",
           [](const Builder& self) {
             nb::list items;
             for (const auto& [key, value] : self.metadata) {
               items.append(nb::make_tuple(valid_utf8(key), valid_utf8(value)));
             }
             return items;
           })
      .def("tracks", describe_tracks)
      .def("tables", describe_tables)
      .def("diagnostics", describe_diagnostics);
}

const bool has_builder = register_bindings(bind_builder);

}  // namespace
}  // namespace traceglass::bindings
