#include "formats/opencv/lines.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "util/bytes.hpp"

namespace traceglass::opencv {
namespace {

// Eighteen digits at most, so that no sum of two overflows.
[[gnu::always_inline]] inline bool take_number(std::string_view& text, int64_t& number) {
  size_t size = 0;
  uint64_t value = 0;
  if (text.size() >= 8) [[likely]] {
    // Up to eight digits at once, with no branch on how many there are.
    uint64_t digits = load<uint64_t>(text.data()) ^ 0x3030303030303030;
    size = std::countr_zero(((digits + 0x7676767676767676) | digits) & 0x8080808080808080) / 8;
    if (!size) return false;
    digits <<= 64 - 8 * size;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    value = (digits * 10000 + (digits >> 32)) & 0xffffffff;
  }
  for (unsigned digit; size < text.size() && (digit = text[size] - '0') < 10; ++size) {
    value = value * 10 + digit;
  }
  text.remove_prefix(size);
  number = static_cast<int64_t>(value);
  return size > 0 && size <= 18;
}

[[gnu::always_inline]] inline bool take(std::string_view& text, std::string_view prefix) {
  return text.starts_with(prefix) && (text.remove_prefix(prefix.size()), true);
}

[[gnu::always_inline]] inline bool take_field(std::string_view& text, int64_t& number) {
  return take(text, ",") && take_number(text, number);
}

inline bool ends_key(char letter) { return letter == '=' || letter == ',' || letter <= ' '; }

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

size_t RegionLine::parse_start(const std::string_view whole) {
  std::string_view text = whole;
  is_begin = take(text, "b");
  if (!(is_begin || take(text, "e")) || !take_field(text, region.thread) || !take_field(text, ts) ||
      !take_field(text, location) || !take_field(text, region.number) ||
      !(is_begin || take_field(text, duration))) {
    return 0;
  }
  int64_t parent_thread = -1;
  while (take(text, ",")) {
    const std::string_view key(text.begin(), std::ranges::find_if(text, ends_key));
    text.remove_prefix(key.size());
    if (!take(text, "=")) return 0;
    // OpenCV keeps `skip` in an int, which can overflow. That must not cost the region its end.
    if (take(text, "-")) {
      int64_t ignored;
      take_number(text, ignored);
      continue;
    }
    int64_t value;
    if (!take_number(text, value)) return 0;
    if (key == "skip") skipped = value;
    if (key == "tIPP") implementation_time[0] = value;
    if (key == "tOCL") implementation_time[1] = value;
    if (key == "tOVX") implementation_time[2] = value;
    if (key == "parentThread") parent_thread = value;
    if (key == "parent" && parent_thread >= 0) parent = RegionId{parent_thread, value};
  }
  return whole.size() - text.size();
}

}  // namespace traceglass::opencv
