#include "formats/recording/item.hpp"

#include <charconv>
#include <cmath>

#include "json/scanner.hpp"

namespace traceglass::recording {
namespace {

// Calls visit(a zero of the C++ type) if the field's type is a number or a bool.
template <class Visit>
void with_number_type(uint8_t type, Visit visit) {
  switch (type) {
    case TG_RT_TYPE_I8:
      return visit(int8_t{});
    case TG_RT_TYPE_BOOL:
    case TG_RT_TYPE_U8:
      return visit(uint8_t{});
    case TG_RT_TYPE_I16:
      return visit(int16_t{});
    case TG_RT_TYPE_U16:
      return visit(uint16_t{});
    case TG_RT_TYPE_I32:
      return visit(int32_t{});
    case TG_RT_TYPE_U32:
      return visit(uint32_t{});
    case TG_RT_TYPE_I64:
      return visit(int64_t{});
    case TG_RT_TYPE_U64:
      return visit(uint64_t{});
    case TG_RT_TYPE_F32:
      return visit(float{});
    case TG_RT_TYPE_F64:
      return visit(double{});
  }
}

template <class Number>
void write_number(json::Writer& out, Number value, bool is_bool) {
  if (is_bool) {
    out.boolean(value != 0);
  } else if constexpr (std::is_unsigned_v<Number>) {
    out.unsigned_integer(value);
  } else if constexpr (std::is_integral_v<Number>) {
    out.integer(value);
  } else if (std::isfinite(value)) {
    char digits[32];  // the shortest form of its own type: 0.1f is "0.1"
    out.raw({digits, std::to_chars(digits, digits + sizeof digits, value).ptr});
  } else {
    out.real(value);
  }
}

void write_json(json::Writer& out, std::string_view text) {
  std::string padded = std::string(text) + std::string(json::Scanner::kPadding + 1, '\0'), storage;
  padded[text.size()] = ' ';  // tells the scanner that a number is whole
  json::Scanner scanner(padded.data(), padded.data() + text.size() + 1);
  std::string_view compact;
  bool is_valid = scanner.value(compact, storage);
  if (is_valid) scanner.skip_space();
  is_valid&& scanner.ran_out() ? out.raw(compact) : out.text(text);
}

}  // namespace

std::optional<double> Field::number() const {
  std::optional<double> result;
  if (is_array || data.size() != 8) return result;
  with_number_type(
      type, [&]<class Number>(Number) { result = static_cast<double>(load<Number>(data.data())); });
  return result;
}

void Field::write_value(json::Writer& out) const {
  if (type == TG_RT_TYPE_TEXT || type == TG_RT_TYPE_NAME) return void(out.text(data));
  if (type == TG_RT_TYPE_JSON) return write_json(out, data);
  bool is_written = false;
  with_number_type(type, [&]<class Number>(Number) {
    size_t count = is_array ? data.size() / sizeof(Number) : data.size() == 8;
    if (is_array) out.open('[');
    for (size_t i = 0; i < count; ++i) {
      write_number(out, load<Number>(data.data() + i * sizeof(Number)), type == TG_RT_TYPE_BOOL);
    }
    if (is_array) out.close(']');
    is_written = is_array || count;
  });
  if (!is_written) out.raw("null");
}

std::optional<Item> Item::parse(std::string_view bytes) {
  ByteReader reader(bytes);
  Item item;
  item.kind = static_cast<uint8_t>(reader.get<uint64_t>());
  item.site = reader.get<uint32_t>();
  auto flags = reader.get<uint32_t>();
  if (flags & TG_RT_HAS_TRACK) item.track = reader.get<uint64_t>();
  if (flags & TG_RT_HAS_TIME) item.time = reader.get<int64_t>();
  if (flags & TG_RT_HAS_VALUE) item.value = reader.get<uint64_t>();
  item.was_cut = flags & TG_RT_WAS_CUT;
  item.fields = reader.rest();
  if (!reader.ok() || !item.for_each_field([](const Field&) {})) return std::nullopt;
  return item;
}

Field Item::operator[](std::string_view key) const {
  Field found;
  for_each_field([&](const Field& field) {
    if (field.key == key) found = field;
  });
  return found;
}

}  // namespace traceglass::recording
