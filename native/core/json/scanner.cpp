#include "json/scanner.hpp"

#include <cctype>
#include <charconv>

#include "json/compact.hpp"
#include "util/utf8.hpp"

namespace traceglass::json {

// Copies only when something has to change; clean text stays where it is.
class Scanner::Rewriter {
 public:
  Rewriter(const char* start, std::string& storage)
      : start_(start), kept_(start), storage_(storage) {}

  void replace(const char* from, const char* to, std::string_view with = {}) {
    if (!changed_) storage_.clear();
    changed_ = true;
    storage_.append(kept_, from).append(with);
    kept_ = to;
  }
  std::string_view finish(const char* end) {
    if (!changed_) return {start_, end};
    return storage_.append(kept_, end);
  }

 private:
  const char* start_;
  const char* kept_;
  std::string& storage_;
  bool changed_ = false;
};

namespace {

// The UTF-16 unit of a \uXXXX escape, or -1.
int code_unit(const char* at) {
  unsigned unit = 0;
  bool valid =
      at[0] == '\\' && at[1] == 'u' && std::from_chars(at + 2, at + 6, unit, 16).ptr == at + 6;
  return valid ? static_cast<int>(unit) : -1;
}

bool is_word_character(char c) {
  return Scanner::is_digit(c) || static_cast<unsigned char>((c | 0x20) - 'a') < 26 || c == '.' ||
         c == '-' || c == '+' || c == '_' || c == '#';
}

const char* skip_digits(const char* at) {
  while (Scanner::is_digit(*at)) ++at;
  return at;
}

// The end of the longest JSON number that starts here.
const char* skip_number(const char* start) {
  const char* at = start + (*start == '-');
  if (!Scanner::is_digit(*at)) return start;
  at = *at == '0' ? at + 1 : skip_digits(at);
  if (*at == '.' && Scanner::is_digit(at[1])) at = skip_digits(at + 1);
  if ((*at | 0x20) == 'e') {
    const char* digits = at + 1 + (at[1] == '+' || at[1] == '-');
    if (Scanner::is_digit(*digits)) at = skip_digits(digits);
  }
  return at;
}

}  // namespace

bool Scanner::value(std::string_view& compact, std::string& storage, bool in_object) {
  skip_space();
  Rewriter out(at, storage);
  if (!any(out, 0, in_object)) return false;
  compact = out.finish(at);
  return true;
}

bool Scanner::unusual_text(std::string_view& characters, std::string& storage) {
  if (!value(characters, storage)) return false;
  if (characters == "null") {
    characters = {};
  } else if (characters.starts_with('"')) {
    characters = storage = text_of(characters);
  }
  return true;
}

inline void Scanner::drop_space(Rewriter& out) {
  if (*at > ' ' || !is_space(*at)) [[likely]] {
    return;
  }
  const char* from = at;
  skip_space();
  out.replace(from, at);
}

inline bool Scanner::string(Rewriter& out) {
  for (++at;;) {
    at = skip_plain(at);
    if (*at == '"' && (!mend_quotes || quote_ends_string())) [[likely]] {
      ++at;
      return true;
    }
    if (!string_special(out)) return false;
  }
}

inline bool Scanner::any(Rewriter& out, int depth, bool in_object) {
  if (*at == '"') return string(out);
  if (*at == '{' || *at == '[') return depth < kMaxDepth && container(out, depth + 1);
  return word(out, in_object);
}

bool Scanner::container(Rewriter& out, int depth) {
  const bool is_object = *at++ == '{';
  const char closer = is_object ? '}' : ']';
  drop_space(out);
  while (*at != closer) {
    if (is_object) {
      if (*at != '"' || !string(out)) return false;
      drop_space(out);
      if (*at != ':') return false;
      ++at;
      drop_space(out);
    }
    if (!any(out, depth, is_object)) return false;
    drop_space(out);
    if (*at == closer) break;
    if (*at != ',') return false;
    const char* comma = at++;
    skip_space();
    if (*at == closer) {
      out.replace(comma, at);
    } else if (at != comma + 1) {
      out.replace(comma + 1, at);
    }
  }
  ++at;
  return true;
}

bool Scanner::quote_ends_string() const {
  const char* next = at + 1;
  while (is_space(*next)) ++next;
  if (*next == ',') {
    for (++next; is_space(*next);) ++next;
    return *next == '"' || next >= end_;
  }
  return *next == ':' || *next == '}' || *next == ']' || next >= end_;
}

bool Scanner::string_special(Rewriter& out) {
  // The rest of an escape or of a character may be yet to come, and so must the closing quote.
  if (end_ - at < 2) return at = end_, false;
  auto mend = [&](Repair repair, size_t length, std::string_view with) {
    repairs |= repair;
    out.replace(at, at + length, with);
    at += length;
    return true;
  };
  if (*at == '"') {
    // After a brace it opens the next event, and this one was cut.
    return at[-1] != '{' && mend(kUnescapedQuote, 1, "\\\"");
  }
  if (*at == '\\') {
    if (std::string_view("\"\\/bfnrt").find(at[1]) != std::string_view::npos) return at += 2, true;
    int unit = code_unit(at);
    if (unit < 0) return mend(kBadEscape, 1, "\\\\");
    if ((unit & 0xF800) != 0xD800) return at += 6, true;
    if (unit < 0xDC00 && (code_unit(at + 6) & ~0x3FF) == 0xDC00) return at += 12, true;
    return mend(kInvalidUtf8, 6, kReplacementCharacter);
  }
  if (static_cast<unsigned char>(*at) < 0x20) {
    if (mend_quotes && *at == '\n') return false;
    const char escape[] = {'\\', 'u', '0', '0', "01"[*at >> 4], "0123456789abcdef"[*at & 15]};
    return mend(kControlCharacter, 1, {escape, sizeof escape});
  }
  size_t length = utf8_length({at, end_});
  at += length;
  return length || mend(kInvalidUtf8, 1, kReplacementCharacter);
}

bool Scanner::word(Rewriter& out, bool in_object) {
  const char* start = at;
  at = skip_number(at);
  if (at != start && !is_word_character(*at)) [[likely]] {
    // In an object a comma is followed by a key, so one before a digit is a decimal comma.
    if (*at == ',' && in_object && is_digit(at[1]) && skip_digits(start + 1) == at) {
      out.replace(at, at + 1, ".");
      at = skip_digits(at + 1);
    }
    return !ran_out();
  }
  while (is_word_character(*at)) ++at;
  std::string_view bare(start, at);
  if (bare.empty() || ran_out()) return false;
  if (bare != "true" && bare != "false" && bare != "null") {
    repairs |= kBareWord;
    out.replace(start, start, "\"");
    out.replace(at, at, "\"");
  }
  return true;
}

}  // namespace traceglass::json
