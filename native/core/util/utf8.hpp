#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace traceglass {

inline constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

// The length of the character that `text` starts with, or 0 if that is not valid UTF-8.
inline size_t utf8_length(std::string_view text) {
  auto byte = [&](size_t i) { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  int first = byte(0);
  if (first < 0x80) return 1;
  if (first < 0xC2 || first > 0xF4) return 0;
  int low = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  int high = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < low || byte(1) > high) return 0;
  size_t length = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  for (size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  return length;
}

inline bool is_ascii(std::string_view text) {
  uint8_t bits = 0;
  for (char each : text) bits |= static_cast<uint8_t>(each);
  return bits < 0x80;
}

// `text` with U+FFFD for each invalid byte.
inline std::string valid_utf8(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    size_t length = utf8_length(text);
    valid += length ? text.substr(0, length) : kReplacementCharacter;
    text.remove_prefix(length ? length : 1);
  }
  return valid;
}

inline void append_utf8(std::string& out, uint32_t code) {
  static constexpr uint8_t kLead[] = {0x00, 0xC0, 0xE0, 0xF0};
  int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(kLead[following] | code >> (6 * following));
  while (following--) out += static_cast<char>(0x80 | (code >> (6 * following) & 0x3F));
}

}  // namespace traceglass
