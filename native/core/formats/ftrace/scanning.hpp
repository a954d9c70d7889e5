// Taking text apart. The take_ functions remove what they return, and nothing if they fail.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace traceglass::ftrace {

using Text = std::string_view;

inline constexpr size_t kNowhere = Text::npos;

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
inline bool is_word(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
inline bool contains(Text text, Text part) { return text.find(part) != kNowhere; }

template <class Test>
Text take_while(Text& text, Test test) {
  const Text taken(text.begin(), std::find_if_not(text.begin(), text.end(), test));
  text.remove_prefix(taken.size());
  return taken;
}

template <class Test>
Text take_last_while(Text& text, Test test) {
  const Text taken(std::find_if_not(text.rbegin(), text.rend(), test).base(), text.end());
  text.remove_suffix(taken.size());
  return taken;
}

inline void skip_blanks(Text& text) { take_while(text, is_blank); }

inline Text trimmed(Text text) {
  skip_blanks(text);
  take_last_while(text, is_blank);
  return text;
}

inline bool take(Text& text, Text prefix) {
  return text.starts_with(prefix) && (text.remove_prefix(prefix.size()), true);
}

inline bool take_last(Text& text, Text suffix) {
  return text.ends_with(suffix) && (text.remove_suffix(suffix.size()), true);
}

// All of it, if there is no separator.
inline Text take_until(Text& text, char separator) {
  const Text taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

// What follows the first `label`, or nothing.
inline Text after(Text text, Text label) {
  const size_t at = text.find(label);
  return at == kNowhere ? Text() : text.substr(at + label.size());
}

template <class Number = int64_t>
std::optional<Number> take_number(Text& text, int base = 10) {
  Number value;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return value;
}

// Only if the number is all of the text.
template <class Number = int64_t>
std::optional<Number> number_in(Text text, int base = 10) {
  const auto value = take_number<Number>(text, base);
  return text.empty() ? value : std::nullopt;
}

// In decimal, or in hexadecimal after 0x.
inline std::optional<int64_t> take_literal(Text& text) {
  if (!take(text, "0x")) return take_number(text);
  const auto bits = take_number<uint64_t>(text, 16);
  return bits ? std::optional(static_cast<int64_t>(*bits)) : std::nullopt;
}

inline std::optional<int64_t> number_after(Text text, Text label) {
  text = after(text, label);
  skip_blanks(text);
  return take_number(text);
}

// "12.5" or "12,5" with 3 places is 12500.
inline std::optional<int64_t> take_decimal(Text& text, size_t places) {
  Text rest = text;
  const Text whole = take_while(rest, is_digit);
  if (whole.empty() || whole.size() + places > 19) return std::nullopt;
  const Text fraction = take(rest, ".") || take(rest, ",") ? take_while(rest, is_digit) : Text();
  uint64_t value = *number_in<uint64_t>(whole);
  for (size_t i = 0; i < places; ++i) {
    value = value * 10 + static_cast<uint64_t>(i < fraction.size() ? fraction[i] - '0' : 0);
  }
  if (value >> 62) return std::nullopt;
  text = rest;
  return static_cast<int64_t>(value);
}

inline void append_hex(std::string& out, uint64_t value) {
  char digits[16];
  out.append("0x").append(digits, std::to_chars(digits, digits + 16, value, 16).ptr);
}

}  // namespace traceglass::ftrace
