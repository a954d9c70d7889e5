#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "util/bytes.hpp"

namespace traceglass::riscv {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Eight hex digits at once.
inline std::optional<uint32_t> hex8(const char* digits) {
  constexpr uint64_t kOnes = 0x0101010101010101, kHigh = 0x80 * kOnes;
  const auto text = load<uint64_t>(digits);
  auto within = [](uint64_t bytes, uint64_t low, uint64_t high) {
    return (bytes + (0x80 - low) * kOnes) & ~(bytes + (0x7f - high) * kOnes) & kHigh;
  };
  const uint64_t letters = within(text | 0x20 * kOnes, 'a', 'f');
  if ((text & kHigh) || (within(text, '0', '9') | letters) != kHigh) return std::nullopt;
  uint64_t value = (text & 0x0f * kOnes) + 9 * (letters >> 7);
  value = (value << 4 | value >> 8) & 0x00ff00ff00ff00ff;
  value = (value << 8 | value >> 16) & 0x0000ffff0000ffff;
  return static_cast<uint32_t>(value << 16 | value >> 32);
}

// One to sixteen hex digits, and nothing else.
inline std::optional<uint64_t> hex_of(std::string_view digits) {
  if (digits.size() == 8) return hex8(digits.data());
  if (digits.empty() || digits.size() > 16) return std::nullopt;
  uint64_t value = 0;
  for (char c : digits) {
    const int lower = c | 0x20;
    if (!is_digit(c) && (lower < 'a' || lower > 'f')) return std::nullopt;
    value = value << 4 | static_cast<uint64_t>(is_digit(c) ? c - '0' : lower - 'a' + 10);
  }
  return value;
}

inline std::string_view without_0x(std::string_view text) {
  return text.substr(text.starts_with("0x") ? 2 : 0);
}

// Walks a line. Each method that takes something also takes the blanks after it.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {
    skip_blanks();
  }

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, end_}; }
  char peek(ptrdiff_t ahead = 0) const { return ahead < end_ - at_ ? at_[ahead] : '\0'; }

  bool take(std::string_view expected) {
    if (!rest().starts_with(expected)) return false;
    return at_ += expected.size(), skip_blanks(), true;
  }
  std::string_view word() {
    const char* start = at_;
    while (at_ < end_ && !is_blank(*at_)) ++at_;
    const std::string_view taken(start, at_);
    return skip_blanks(), taken;
  }
  // Up to 18 decimal digits. `digits` is how many.
  std::optional<int64_t> decimal(int* digits = nullptr) {
    const char* start = at_;
    uint64_t value = 0;
    while (at_ < end_ && is_digit(*at_)) value = value * 10 + static_cast<uint64_t>(*at_++ - '0');
    const auto count = at_ - start;
    if (digits) *digits = static_cast<int>(count);
    skip_blanks();
    if (count == 0 || count > 18) return std::nullopt;
    return static_cast<int64_t>(value);
  }

 private:
  void skip_blanks() {
    while (end_ - at_ >= 8 && load<uint64_t>(at_) == 0x2020202020202020) at_ += 8;
    while (at_ < end_ && is_blank(*at_)) ++at_;
  }

  const char *at_, *end_;
};

}  // namespace traceglass::riscv
