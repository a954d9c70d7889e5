#include "formats/opencv/lines.hpp"

#include <charconv>

namespace traceglass::opencv {
namespace {

// Eighteen digits at most, so that no sum of two overflows.
inline bool take_number(std::string_view& text, int64_t& number) {
  size_t size = 0;
  uint64_t value = 0;
  for (unsigned digit; size < text.size() && (digit = text[size] - '0') < 10; ++size) {
    value = value * 10 + digit;
  }
  text.remove_prefix(size);
  number = static_cast<int64_t>(value);
  return size > 0 && size <= 18;
}

inline bool take(std::string_view& text, std::string_view prefix) {
  return text.starts_with(prefix) && (text.remove_prefix(prefix.size()), true);
}

inline bool take_field(std::string_view& text, int64_t& number) {
  return take(text, ",") && take_number(text, number);
}

}  // namespace

// Nothing is escaped, so the file ends at the first `",LINE,"` and the name at the last `",0x`.
std::optional<LocationLine> LocationLine::parse(std::string_view text) {
  LocationLine location{};
  if (!take(text, "l") || !take_field(text, location.id) || !take(text, ",\"")) return {};
  const size_t name_end = text.rfind("\",0x");
  if (name_end == text.npos) return {};
  auto [end, error] = std::from_chars(text.begin() + name_end + 4, text.end(), location.flags, 16);
  if (error != std::errc() || end != text.end()) return {};
  text = text.substr(0, name_end);
  for (size_t quote = 0; (quote = text.find('"', quote)) != text.npos; ++quote) {
    std::string_view rest = text.substr(quote + 1);
    if (int64_t line; take_field(rest, line) && line <= INT32_MAX && take(rest, ",\"")) {
      location.file = text.substr(0, quote);
      location.line = static_cast<int32_t>(line);
      location.name = rest;
      return location;
    }
  }
  return {};
}

bool RegionLine::parse(std::string_view text) {
  is_begin = take(text, "b");
  if (!(is_begin || take(text, "e")) || !take_field(text, region.thread) || !take_field(text, ts) ||
      !take_field(text, location) || !take_field(text, region.number) ||
      !(is_begin || take_field(text, duration))) {
    return false;
  }
  int64_t parent_thread = -1;
  while (take(text, ",")) {
    const size_t equals = text.find('=');
    if (equals == text.npos) return false;
    const std::string_view key = text.substr(0, equals);
    text.remove_prefix(equals + 1);
    // OpenCV keeps `skip` in an int, which can overflow. That must not cost the region its end.
    if (take(text, "-")) {
      int64_t ignored;
      take_number(text, ignored);
      continue;
    }
    int64_t value;
    if (!take_number(text, value)) return false;
    if (key == "skip") skipped = value;
    if (key == "tIPP") implementation_time[0] = value;
    if (key == "tOCL") implementation_time[1] = value;
    if (key == "tOVX") implementation_time[2] = value;
    if (key == "parentThread") parent_thread = value;
    if (key == "parent" && parent_thread >= 0) parent = RegionId{parent_thread, value};
  }
  return text.empty();
}

}  // namespace traceglass::opencv
