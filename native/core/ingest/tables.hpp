// The tables of the store, and batches of their rows in Arrow's layout.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ingest/event.hpp"

namespace traceglass {

enum class Type { boolean, int32, int64, float64, text, json };

struct Column {
  std::string name;
  Type type;
  bool plotted = false;  // drawn as a line of values
};

// How the rows of a table are drawn. A typed table drawn as spans needs an int64 column `dur`.
enum class Drawing { none, spans, instants, samples, losses };

struct Table {
  std::string name;
  std::vector<Column> columns;
  Drawing drawing = Drawing::none;
};

enum BuiltInTable : TableId {
  kSpans,
  kEvents,
  kCounters,
  kSamples,
  kLosses,
  kFlows,
  kParents,
  kSites,
  kStacks,
};
std::vector<Table> built_in_tables();

// Every typed table starts with these columns: id, track_id, ts, site.
Table typed_table(std::string name, const std::vector<Column>& fields, Drawing drawing);

// The payload of a Kind::row event: the fields in their order, each of its declared type.
class RowPayload {
 public:
  RowPayload& clear() { return bytes_.clear(), *this; }
  RowPayload& boolean(bool value) { return bytes_.put(value), *this; }
  RowPayload& int32(int32_t value) { return bytes_.put(value), *this; }
  RowPayload& int64(int64_t value) { return bytes_.put(value), *this; }
  RowPayload& float64(double value) { return bytes_.put(value), *this; }
  RowPayload& text(std::string_view value) {
    bytes_.put_varint(value.size());
    return bytes_.append(value), *this;
  }
  Event event(TableId table, int64_t ts, SiteId site = kNoSite) const {
    return {.kind = Kind::row, .ts = ts, .value = table, .site = site, .payload = bytes_.view()};
  }

 private:
  Bytes bytes_;
};

// One column of a batch. Booleans take a byte each; only text has offsets.
struct ColumnData {
  Bytes values;
  Bytes offsets;

  template <class T>
  void put(T value) {
    values.put(value);
  }
  void put(std::string_view text) {
    if (offsets.empty()) offsets.put<int32_t>(0);
    values.append(text);
    offsets.put(static_cast<int32_t>(values.size()));
  }
};

using Batch = std::vector<ColumnData>;
using BatchSink = std::function<void(TableId, Batch&&, size_t rows)>;

// Collects rows and hands them on a batch at a time. Each batch becomes one Parquet row group.
class TableWriter {
 public:
  static constexpr size_t kBatchRows = 16384;

  TableWriter(TableId id, const Table& table, const BatchSink& sink)
      : id_(id), table_(table), sink_(sink), batch_(table.columns.size()) {}

  // The values must have the exact types of the columns.
  template <class... Values>
  void add(const Values&... values) {
    size_t column = 0;
    (batch_[column++].put(values), ...);
    end_row();
  }
  void add_typed(int64_t id, TrackId track, const Event& event);
  void flush();

 private:
  void end_row() {
    // Long texts end a batch early. Where a table has one, it is the last column.
    if (++rows_ == kBatchRows || batch_.back().values.size() > kBatchBytes) flush();
  }

  static constexpr size_t kBatchBytes = 16 << 20;

  TableId id_;
  const Table& table_;
  const BatchSink& sink_;
  Batch batch_;
  size_t rows_ = 0;
};

}  // namespace traceglass
