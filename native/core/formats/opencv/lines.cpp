#include "formats/opencv/lines.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace traceglass::opencv {
namespace {

// Eighteen digits at most, so that no sum of two overflows.
[[gnu::always_inline]] inline bool take_number(std::string_view& text, int64_t& number) {
  size_t size = 0;
  uint64_t value = 0;
  for (unsigned digit; size < text.size() && (digit = text[size] - '0') < 10; ++size) {
    value = value * 10 + digit;
  }
  text.remove_prefix(size);
  number = static_cast<int64_t>(value);
  return size > 0 && size <= 18;
}

// With its size known, comparing a prefix takes an instruction or two and no call.
template <size_t kWithNul>
[[gnu::always_inline]] inline bool take(std::string_view& text, const char (&prefix)[kWithNul]) {
  constexpr size_t kSize = kWithNul - 1;
  return text.size() >= kSize && std::memcmp(text.data(), prefix, kSize) == 0 &&
         (text.remove_prefix(kSize), true);
}

[[gnu::always_inline]] inline bool take_field(std::string_view& text, int64_t& number) {
  return take(text, ",") && take_number(text, number);
}

[[gnu::always_inline]] inline bool take_parent(std::string_view& text, RegionId& id) {
  return take_number(text, id.thread) && take(text, ",parent=") && take_number(text, id.number);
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

std::optional<RegionId> parent_at(std::string_view text) {
  RegionId id;
  return take(text, "Thread=") && take_parent(text, id) ? std::optional(id) : std::nullopt;
}

size_t RegionLine::parse_start(const std::string_view whole) {
  std::string_view text = whole;
  is_begin = take(text, "b");
  if (!(is_begin || take(text, "e")) || !take_field(text, region.thread) || !take_field(text, ts) ||
      !take_field(text, location) || !take_field(text, region.number) ||
      !(is_begin || take_field(text, duration))) {
    return 0;
  }
  while (take(text, ",")) {
    if (take(text, "parentThread=")) {
      if (!take_parent(text, parent.emplace())) return 0;
      continue;
    }
    int64_t ignored, *value = take(text, "skip=")   ? &skipped
                              : take(text, "tIPP=") ? &implementation_time[0]
                              : take(text, "tOCL=") ? &implementation_time[1]
                              : take(text, "tOVX=") ? &implementation_time[2]
                                                    : &ignored;
    if (value == &ignored) {
      text.remove_prefix(std::ranges::find_if(text, ends_key) - text.begin());
      if (!take(text, "=")) return 0;
    }
    // OpenCV keeps `skip` in an int, which can overflow. That must not cost the region its end.
    if (take(text, "-")) value = &ignored;
    if (!take_number(text, *value)) return 0;
  }
  return whole.size() - text.size();
}

}  // namespace traceglass::opencv
