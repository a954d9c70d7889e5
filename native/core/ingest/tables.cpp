#include "ingest/tables.hpp"

#include <algorithm>

#include "util/utf8.hpp"

namespace traceglass {
namespace {

const Column kId{"id", Type::int64}, kTrack{"track_id", Type::int32}, kTs{"ts", Type::int64};
const Column kDur{"dur", Type::int64}, kSite{"site", Type::int32}, kArgs{"args", Type::json};
constexpr size_t kTypedTablePrefix = 4;

}  // namespace

// docs/store.md explains each column.
std::vector<Table> built_in_tables() {
  using enum Type;
  return {
      {"spans",
       {kId,
        kTrack,
        kTs,
        kDur,
        {"unfinished", boolean},
        {"child_dur", int64},
        {"parent_distance", int64},
        {"depth", int32},
        {"extra_rows", int32},
        kSite,
        kArgs},
       Drawing::spans},
      {"events", {kId, kTrack, kTs, kSite, kArgs}, Drawing::instants},
      {"counters", {kTrack, kTs, {"value", float64, true}}},
      {"samples", {kTrack, kTs, kSite, {"stack", int32}}, Drawing::samples},
      {"losses", {kTrack, kTs, kDur, {"count", int64}}, Drawing::losses},
      {"flows",
       {{"from_id", int64}, {"to_id", int64}, {"from_ts", int64}, {"to_ts", int64}, kSite}},
      {"parents", {kId, {"parent_id", int64}}},
      {"sites",
       {{"id", int32},
        {"line", int32},
        {"color", int64},
        {"file", text},
        {"category", text},
        {"name", text}}},
      {"stacks", {{"id", int32}, {"parent_id", int32}, kSite}},
  };
}

Table typed_table(std::string name, const std::vector<Column>& fields, Drawing drawing) {
  Table table{std::move(name), {kId, kTrack, kTs, kSite}, drawing};
  table.columns.insert(table.columns.end(), fields.begin(), fields.end());
  return table;
}

void TableWriter::add_typed(int64_t id, TrackId track, const Event& event) {
  batch_[0].put(id);
  batch_[1].put(track);
  batch_[2].put(event.ts);
  batch_[3].put(event.site);
  ByteReader fields(event.payload);
  bool is_full = false;
  for (size_t i = kTypedTablePrefix; i < batch_.size(); ++i) {
    ColumnData& column = batch_[i];
    switch (table_.columns[i].type) {
      case Type::boolean:
        column.put(fields.get<uint8_t>());
        break;
      case Type::int32:
        column.put(fields.get<int32_t>());
        break;
      case Type::int64:
      case Type::float64:
        column.put(fields.get<int64_t>());
        break;
      case Type::text:
      case Type::json: {
        std::string_view text = fields.take(fields.varint());
        is_ascii(text) ? column.put(text) : column.put(std::string_view(valid_utf8(text)));
        is_full |= column.values.size() > kBatchBytes;
      }
    }
  }
  end_row();
  if (is_full) flush();
}

void TableWriter::flush() {
  if (rows_ == 0) return;
  Batch next(batch_.size());
  for (size_t i = 0; i < next.size(); ++i) {
    next[i].values.reserve(std::min(batch_[i].values.size(), kBatchBytes));
  }
  sink_(id_, std::exchange(batch_, std::move(next)), std::exchange(rows_, 0));
}

}  // namespace traceglass
