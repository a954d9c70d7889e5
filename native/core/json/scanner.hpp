#pragma once

#include <string>
#include <string_view>

#include "util/bytes.hpp"

namespace traceglass::json {

// What had to be mended to read the text.
enum Repair : unsigned {
  kBadEscape = 1,
  kControlCharacter = 2,
  kInvalidUtf8 = 4,
  kBareWord = 8,  // NaN, Infinity, None...
  kUnescapedQuote = 16,
};

// Reads JSON as producers really write it, mending what it can.
//
// The text must be followed by kPadding zero bytes, so that the loops need no bounds checks.
// When a read fails, ran_out() tells text that is cut short from text that is wrong.
class Scanner {
 public:
  static constexpr size_t kPadding = 32;
  static constexpr int kMaxDepth = 256;

  Scanner(const char* start, const char* end) : at(start), end_(end) {}

  const char* at;
  unsigned repairs = 0;
  // Takes a quote for part of its string unless JSON goes on after it. Meant for a second try.
  bool mend_quotes = false;

  bool ran_out() const { return at >= end_; }

  static bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }
  static bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }
  void skip_space() {
    while (*at <= ' ' && is_space(*at)) ++at;
  }
  bool accept(char c) {
    if (*at != c) skip_space();
    return *at == c && (++at, true);
  }

  // Reads any value as compact JSON. The result is a part of the text, or of `storage`.
  bool value(std::string_view& compact, std::string& storage, bool in_object = false);

  // Reads a string's characters; any other value as it is written, and null as nothing.
  bool text(std::string_view& characters, std::string& storage) {
    if (*at == '"') {
      const char* stop = skip_plain(at + 1);
      if (*stop == '"' && !mend_quotes) [[likely]] {
        characters = {at + 1, stop};
        at = stop + 1;
        return true;
      }
    }
    return unusual_text(characters, storage);
  }

 private:
  class Rewriter;

  // Finds the first quote, backslash, control character or byte that is not ASCII.
  static const char* skip_plain(const char* from) {
    constexpr uint64_t kOnes = 0x0101010101010101;
    for (;; from += 8) {
      auto word = load<uint64_t>(from);
      uint64_t found = (((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes) |
                        (word - kOnes * 0x20) | word) &
                       kOnes * 0x80;
      if (found) return from + std::countr_zero(found) / 8;
    }
  }

  bool unusual_text(std::string_view& characters, std::string& storage);
  bool any(Rewriter& out, int depth, bool in_object);
  bool container(Rewriter& out, int depth);
  bool string(Rewriter& out);
  bool string_special(Rewriter& out);
  bool word(Rewriter& out, bool in_object);
  void drop_space(Rewriter& out);
  bool quote_ends_string() const;

  const char* end_;
};

}  // namespace traceglass::json
