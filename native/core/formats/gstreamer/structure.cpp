#include "formats/gstreamer/structure.hpp"

#include <algorithm>
#include <charconv>

#include "formats/gstreamer/pipeline.hpp"
#include "json/compact.hpp"

namespace traceglass::gstreamer {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view kNoTime = "99:99:99";

// GstBufferFlags, from bit 4 up.
constexpr std::string_view kBufferFlags[] = {
    "LIVE", "DECODE_ONLY", "DISCONT",    "RESYNC",     "CORRUPTED",  "MARKER",       "HEADER",
    "GAP",  "DROPPABLE",   "DELTA_UNIT", "TAG_MEMORY", "SYNC_AFTER", "NON_DROPPABLE"};

std::optional<uint64_t> parse_digits(std::string_view text, int base = 10) {
  uint64_t value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// A decimal comma has no space after it, so only ", " ends a value.
size_t end_of_value(std::string_view text) {
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && (text[i] == ';' || (text[i] == ',' && text.substr(i, 2) == ", "))) {
      return i;
    }
  }
  return npos;
}

std::string unescaped(std::string_view value) {
  std::string plain;
  for (size_t i = 0; i < value.size(); ++i) {
    const bool is_escape = value[i] == '\\' && i + 1 < value.size();
    const bool may_be_octal = is_escape && i + 3 < value.size();
    if (const auto byte = may_be_octal ? parse_digits(value.substr(i + 1, 3), 8) : std::nullopt) {
      plain += static_cast<char>(*byte);
      i += 3;
    } else {
      plain += value[i += is_escape];
    }
  }
  return plain;
}

}  // namespace

std::optional<int64_t> parse_clock_time(std::string_view text) {
  if (text.size() < 17 || text.size() > 22) return std::nullopt;
  std::string_view rest = text.substr(text.size() - 16);
  if (rest[0] != ':' || rest[3] != ':' || (rest[6] != '.' && rest[6] != ',')) return std::nullopt;
  auto hours = parse_digits(text.substr(0, text.size() - 16));
  auto minutes = parse_digits(rest.substr(1, 2)), seconds = parse_digits(rest.substr(4, 2));
  auto fraction = parse_digits(rest.substr(7));
  if (!hours || !minutes || !seconds || !fraction || *minutes > 59) return std::nullopt;
  return ((*hours * 60 + *minutes) * 60 + *seconds) * 1'000'000'000 + *fraction;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  return text.starts_with("0x") ? parse_digits(text.substr(2), 16) : parse_digits(text);
}

bool Structure::parse(std::string_view text) {
  fields_.clear();
  unescaped_.clear();
  ok_ = true;
  size_t end = text.find_first_of(",; ");
  name_ = text.substr(0, end);
  while (end != npos && text[end] == ',') {
    text.remove_prefix(std::min(end + 2, text.size()));
    size_t equals = text.find("=("), close = text.find(')', equals);
    if (close == npos) return false;
    Field field{text.substr(0, equals), text.substr(equals + 2, close - equals - 2), {}};
    text.remove_prefix(close + 1);
    field.value = text.substr(0, end = end_of_value(text));
    if (field.value.size() > 1 && field.value.starts_with('"') && field.value.ends_with('"')) {
      field.value = field.value.substr(1, field.value.size() - 2);
      // After 1.28 even names are quoted and escaped.
      if (field.type == "string") field.value = unescaped_.emplace_back(unescaped(field.value));
    }
    fields_.push_back(field);
  }
  return end != npos && text[end] == ';' && !name_.empty();
}

const Structure::Field* Structure::find(std::string_view key) const {
  auto found = std::ranges::find(fields_, key, &Field::key);
  return found == fields_.end() ? nullptr : &*found;
}

std::string_view Structure::text(std::string_view key) {
  const Field* field = find(key);
  ok_ &= field && !field->value.empty();
  return field ? field->value : "";
}

int64_t Structure::integer(std::string_view key) {
  std::string_view value = text(key);
  if (value.starts_with(kNoTime)) return kUnset;
  auto number = value.find(':') == npos ? parse_integer(value) : parse_clock_time(value);
  // A time that went below zero is printed as some five million hours.
  if (!number && value.size() == 23 && value.starts_with("51240")) return kUnset;
  ok_ &= number.has_value();
  return number.value_or(0);
}

double Structure::real(std::string_view key) {
  std::string value(text(key));
  std::ranges::replace(value, ',', '.');
  double number = 0;
  auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  ok_ &= error == std::errc() && end == value.data() + value.size();
  return number;
}

int64_t Structure::buffer_flags(std::string_view key) {
  constexpr std::string_view kPrefix = "GST_BUFFER_FLAG_";
  int64_t flags = 0;
  for (std::string_view rest = text(key); !rest.empty();) {
    std::string_view word = rest.substr(0, rest.find_first_of("+| \\"));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (word.starts_with(kPrefix)) word.remove_prefix(kPrefix.size());
    auto bit = std::ranges::find(kBufferFlags, word) - std::begin(kBufferFlags);
    flags |= bit < std::ssize(kBufferFlags) ? int64_t{16} << bit : parse_integer(word).value_or(0);
  }
  return flags;
}

std::string Structure::to_json() const {
  json::Writer out;
  out.open('{');
  for (const Field& field : fields_) {
    out.key(field.key);
    if (field.type == "string") {
      out.text(field.value);
    } else if (auto number = parse_digits(field.value)) {
      out.unsigned_integer(*number);
    } else {
      out.text(unescaped(field.value));
    }
  }
  return std::string(out.close('}').view());
}

}  // namespace traceglass::gstreamer
