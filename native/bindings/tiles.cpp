#include <nanobind/stl/optional.h>

#include <array>

#include "bindings.hpp"
#include "tiles/tree_reader.hpp"
#include "tiles/tree_writer.hpp"
#include "util/interner.hpp"

namespace traceglass::bindings {
namespace {

using namespace nb::literals;
using namespace tiles;

// The columns of a row group, kept alive.
class RowGroup {
 public:
  template <class T>
  using Optional = std::optional<Array<T>>;

  RowGroup(Array<int64_t> ts, Optional<int32_t> track, Optional<int64_t> dur, Optional<int64_t> id,
           Optional<int32_t> site, Optional<int32_t> row, Optional<uint8_t> unfinished,
           Optional<double> value, int64_t first_id) {
    rows_.first_id = first_id;
    rows_.size = ts.size();
    keep(Optional<int64_t>(ts), rows_.ts);
    keep(track, rows_.track), keep(dur, rows_.dur), keep(id, rows_.id), keep(site, rows_.site);
    keep(row, rows_.row), keep(unfinished, rows_.unfinished), keep(value, rows_.value);
  }

  template <class Summary>
  const Rows& rows_for() const {
    if (std::is_same_v<Summary, Values> && !rows_.value) throw InputError("no column of values");
    return rows_;
  }

 private:
  template <class T>
  void keep(const Optional<T>& column, const T*& pointer) {
    if (!column) return;
    if (column->size() != rows_.size) throw InputError("the columns differ in length");
    pointer = column->data();
    owners_.emplace_back(*column);
  }

  Rows rows_;
  std::vector<nb::ndarray<nb::ro>> owners_;
};

// How ticks become the nanoseconds, counted from the start of a tile, that the viewer is sent.
struct Placement {
  int64_t origin;
  double scale, shift;
  int64_t id_base;

  double time(int64_t ticks) const {
    if (ticks == tiles::kForever) return std::numeric_limits<double>::infinity();
    return static_cast<double>(wrapping_sub(ticks, origin)) * scale + shift;
  }
  double id(int64_t local) const {
    return local < 0 ? -1 : static_cast<double>(wrapping_add(local, id_base));
  }
};

// The records of docs/http.md.
struct MarkRecord {
  double start, end, id;
  uint32_t label, row, count;  // the label is a site until `Labels` has numbered it
  float covered;
  uint64_t flags;
};

MarkRecord record_of(const tiles::Mark& mark, const Placement& at) {
  auto width = static_cast<float>(wrapping_sub(mark.end, mark.start));
  return {at.time(mark.start),
          at.time(mark.end),
          at.id(mark.id),
          mark.site,
          mark.row,
          static_cast<uint32_t>(std::min<uint64_t>(mark.count, UINT32_MAX)),
          mark.count > 1 ? std::min(1.0f, static_cast<float>(mark.covered) / width) : 1.0f,
          mark.unfinished};
}

std::array<double, 8> record_of(const ValueBucket& bucket, const Placement& at) {
  return {at.time(bucket.start),
          at.time(bucket.end),
          bucket.min,
          bucket.max,
          bucket.last,
          at.id(bucket.min_id),
          at.id(bucket.max_id),
          static_cast<double>(bucket.count)};
}

// Numbers the sites that one reply shows, of whichever source.
class Labels {
 public:
  void number(nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig> records, uint32_t source) {
    for (size_t at = 0; at + sizeof(MarkRecord) <= records.size(); at += sizeof(MarkRecord)) {
      uint8_t* label = records.data() + at + offsetof(MarkRecord, label);
      const uint64_t key = uint64_t{source} << 32 | load<uint32_t>(label);
      auto& [known, number] = recent_[key % recent_.size()];
      if (known != ~key) known = ~key, number = keys_.intern(bytes_of(key));
      std::memcpy(label, &number, sizeof number);
    }
  }
  nb::list sites() const {
    nb::list sites;
    for (uint32_t number = 0; number < keys_.size(); ++number) {
      const auto key = load<uint64_t>(keys_[number].data());
      sites.append(nb::make_tuple(key >> 32, static_cast<uint32_t>(key)));
    }
    return sites;
  }

 private:
  Interner keys_;
  std::array<std::pair<uint64_t, uint32_t>, 1024> recent_{};  // keys inverted, so that 0 is none
};

template <class Summary>
void bind_trees(nb::module_& module, const char* writer_name, const char* reader_name) {
  using Writer = TreeWriter<Summary>;
  nb::class_<Writer>(module, writer_name)
      .def(nb::init<>())
      .def("add",
           [](Writer& self, const RowGroup& group) {
             const Rows& rows = group.rows_for<Summary>();
             if (rows.size && !rows.track) throw InputError("no column of tracks");
             nb::gil_scoped_release unlocked;
             self.add_row_group(rows);
           })
      .def("take_output", [](Writer& self) { return to_python(self.take_output()); })
      .def("finish", [](Writer& self) {
        nb::list roots;
        for (const Root& root : self.finish()) {
          roots.append(nb::make_tuple(root.track, root.offset, root.row_count, root.start, root.end,
                                      root.drawing_rows, root.min, root.max));
        }
        return roots;
      });

  using Reader = TreeReader<Summary>;
  nb::class_<Reader>(module, reader_name)
      .def("__init__",
           [](Reader* self, int64_t start, int64_t end, int level, uint32_t first_row,
              uint32_t end_row) {
             new (self) Reader({start, end, std::clamp(level, 0, 62), first_row, end_row});
           })
      .def("add_tree",
           [](Reader& self, const Array<uint8_t>& file, uint64_t root, nb::callable load) {
             nb::object loaded;
             nb::gil_scoped_release unlocked;
             self.add_tree(view_of(file), root, [&](uint64_t row_group) {
               nb::gil_scoped_acquire lock;
               loaded = load(row_group);
               return nb::cast<const RowGroup&>(loaded).template rows_for<Summary>();
             });
           })
      .def("records",
           [](Reader& self, int64_t origin, double scale, double shift, int64_t id_base) {
             Bytes out;
             const Placement at{origin, scale, shift, id_base};
             const auto items = self.finish();
             out.reserve(items.size() * sizeof(record_of(items[0], at)));
             for (const auto& item : items) out.put(record_of(item, at));
             return to_python(std::move(out));
           })
      .def_static(
          "count_starts", [](const Array<uint8_t>& file, uint64_t root, int64_t start, int64_t end,
                             nb::ndarray<double, nb::ndim<1>, nb::c_contig> bins) {
            if (bins.size())
              count_starts<Summary>(view_of(file), root, start, end, {bins.data(), bins.size()});
          });
}

void bind_tiles(nb::module_& module) {
  using Long = RowGroup::Optional<int64_t>;
  using Int = RowGroup::Optional<int32_t>;
  nb::class_<RowGroup>(module, "RowGroup")
      .def(nb::init<Array<int64_t>, Int, Long, Long, Int, Int, RowGroup::Optional<uint8_t>,
                    RowGroup::Optional<double>, int64_t>(),
           "ts"_a, "track_id"_a = nb::none(), "dur"_a = nb::none(), "id"_a = nb::none(),
           "site"_a = nb::none(), "row"_a = nb::none(), "unfinished"_a = nb::none(),
           "value"_a = nb::none(), "first_id"_a = -1);
  nb::class_<Labels>(module, "Labels")
      .def(nb::init<>())
      .def("number", &Labels::number)
      .def("sites", &Labels::sites);
  bind_trees<Marks>(module, "MarkTreeWriter", "MarkTreeReader");
  bind_trees<Values>(module, "ValueTreeWriter", "ValueTreeReader");
}

const bool has_tiles = register_bindings(bind_tiles);

}  // namespace
}  // namespace traceglass::bindings
