#include "formats/ftrace/event_table.hpp"

#include "json/compact.hpp"

namespace traceglass::ftrace {
namespace {

std::string column_name(bool is_number, size_t ordinal) {
  return std::string(is_number ? "n" : "t").append(std::to_string(ordinal));
}

}  // namespace

EventTable::EventTable(Builder& builder) : builder_(builder) {
  using enum Type;
  const std::vector<Column> fixed{
      {"cpu", int32}, {"pid", int32}, {"comm", int32}, {"flags", int32}};
  table_ = builder.declare_table("kernel_events", fixed, Drawing::instants);
  fixed_columns_ = typed_table({}, fixed, Drawing::instants).columns.size();
}

size_t EventTable::column_of(bool is_number, size_t ordinal) {
  const std::string name = column_name(is_number, ordinal);
  const auto& columns = builder_.tables()[table_].columns;
  const auto at =
      static_cast<size_t>(std::ranges::find(columns, name, &Column::name) - columns.begin());
  if (at == columns.size())
    builder_.add_column(table_, {name, is_number ? Type::int64 : Type::text});
  return at - fixed_columns_;
}

void EventTable::place(Layout& layout, std::string_view buffer_name) {
  json::Writer out;
  out.open('{').key("kernel_fields").open('[');
  size_t numbers = 0, texts = 0;
  for (size_t i = 0; i < layout.fields.size(); ++i) {
    const Field& field = layout.fields[i];
    const size_t at = column_of(field.is_number(), field.is_number() ? numbers++ : texts++);
    while (layout.slots.size() <= at) {
      const Column& column =
          builder_.tables()[table_].columns[fixed_columns_ + layout.slots.size()];
      layout.slots.push_back({kUnknown, column.type == Type::int64});
    }
    layout.slots[at].field = static_cast<int32_t>(i);
    out.open('[').text(field.name).text(std::string(1, static_cast<char>(field.type))).close(']');
  }
  out.close(']').key("buffer").text(buffer_name).key("print").text(layout.print_format).close('}');
  layout.site =
      builder_.sites.intern({.name = layout.name, .category = layout.system, .file = out.view()});
}

void EventTable::add(TrackId track, const KernelRecord& record, SiteId comm) {
  row_.clear().int32(record.cpu).int32(record.pid).int32(static_cast<int32_t>(comm));
  row_.int32(record.flags);
  for (const auto [field, is_number] : record.layout->slots) {
    const Value value = field == kUnknown ? Value{} : record.values[field];
    is_number ? row_.int64(value.number) : row_.text(value.text);
  }
  builder_.add(track, row_.event(table_, record.ts, record.layout->site));
}

}  // namespace traceglass::ftrace
