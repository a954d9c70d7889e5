#include "json/compact.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "util/utf8.hpp"

namespace traceglass::json {
namespace {

std::string_view unquoted(std::string_view value) {
  return value.size() >= 2 && value.front() == '"' ? value.substr(1, value.size() - 2) : value;
}

template <class Number>
std::optional<Number> parse_whole(std::string_view text, auto... base) {
  Number number{};
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Takes the four digits that follow a backslash and a `u`.
uint32_t take_code_unit(std::string_view& text) {
  std::string_view digits = text.substr(0, 4);
  text.remove_prefix(digits.size());
  return parse_whole<uint32_t>(digits, 16).value_or(0xFFFD);
}

std::string_view digits_of(auto number, char (&buffer)[32]) {
  return {buffer, std::to_chars(buffer, std::end(buffer), number).ptr};
}

}  // namespace

std::string_view take_value(std::string_view& text) {
  size_t at = 0;
  for (int depth = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\';
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (c == '}' || c == ']') {
      if (depth-- == 0) break;
    } else if (depth == 0 && (c == ',' || c == ':')) {
      break;
    }
  }
  std::string_view value = text.substr(0, at);
  text.remove_prefix(value.size());
  return value;
}

std::string_view member(std::string_view object, std::string_view name) {
  std::string_view found;
  for_each_member(object, [&](std::string_view key, std::string_view value) {
    if (unquoted(key) == name) found = value;
  });
  return found;
}

std::string text_of(std::string_view value) {
  if (!value.starts_with('"')) return std::string(value);
  std::string text;
  std::string_view rest = unquoted(value);
  for (size_t at; (at = rest.find('\\')) != rest.npos && at + 1 < rest.size();) {
    text += rest.substr(0, at);
    char escape = rest[at + 1];
    rest.remove_prefix(at + 2);
    if (escape != 'u') {
      size_t known = std::string_view("bfnrt").find(escape);
      text += known == rest.npos ? escape : "\b\f\n\r\t"[known];
      continue;
    }
    uint32_t code = take_code_unit(rest);
    if ((code & 0xFC00) == 0xD800 && rest.starts_with("\\u")) {
      rest.remove_prefix(2);
      code = 0x10000 + ((code & 0x3FF) << 10 | (take_code_unit(rest) & 0x3FF));
    }
    append_utf8(text, code);
  }
  return text += rest;
}

std::optional<double> number_of(std::string_view value) {
  return parse_whole<double>(unquoted(value));
}

std::optional<int64_t> integer_of(std::string_view value) {
  return parse_whole<int64_t>(unquoted(value));
}

std::string merge_objects(std::string_view earlier, std::string_view later) {
  if (later.empty()) return std::string(earlier);
  std::vector<std::string_view> winners;
  for_each_member(later, [&](std::string_view key, std::string_view) { winners.push_back(key); });
  std::sort(winners.begin(), winners.end());
  std::string merged(1, '{');
  for_each_member(earlier, [&](std::string_view key, std::string_view value) {
    if (std::binary_search(winners.begin(), winners.end(), key)) return;
    merged.append(key).append(":").append(value).append(",");
  });
  if (winners.empty() && merged.size() > 1) merged.pop_back();
  return merged.append(later.substr(1));
}

void Writer::reopen(std::string_view object) {
  out_ = object.empty() ? "{" : object.substr(0, object.size() - 1);
}

void Writer::separate() {
  if (!out_.empty() && out_.back() != '{' && out_.back() != '[' && out_.back() != ':') out_ += ',';
}

Writer& Writer::open(char bracket) { return raw({&bracket, 1}); }

Writer& Writer::close(char bracket) {
  out_ += bracket;
  return *this;
}

Writer& Writer::key(std::string_view name) { return text(name).close(':'); }

Writer& Writer::text(std::string_view value) {
  open('"');
  auto is_special = [](char c) { return c == '"' || c == '\\' || static_cast<int8_t>(c) < 0x20; };
  while (true) {
    size_t plain = std::find_if(value.begin(), value.end(), is_special) - value.begin();
    out_ += value.substr(0, plain);
    value.remove_prefix(plain);
    if (value.empty()) return close('"');
    size_t length = utf8_length(value);
    if (length != 1) {
      out_ += length ? value.substr(0, length) : kReplacementCharacter;
    } else if (value[0] >= 0x20) {
      out_ += {'\\', value[0]};
    } else {
      out_.append("\\u00") += {"01"[value[0] >> 4], "0123456789abcdef"[value[0] & 15]};
    }
    value.remove_prefix(length ? length : 1);
  }
}

Writer& Writer::integer(int64_t value) {
  char buffer[32];
  return raw(digits_of(value, buffer));
}

Writer& Writer::unsigned_integer(uint64_t value) {
  char buffer[32];
  return raw(digits_of(value, buffer));
}

Writer& Writer::real(double value) {
  if (std::isnan(value)) return text("NaN");
  if (std::isinf(value)) return text(value > 0 ? "Infinity" : "-Infinity");
  char buffer[32];
  return raw(digits_of(value, buffer));
}

Writer& Writer::raw(std::string_view compact_value) {
  separate();
  out_ += compact_value;
  return *this;
}

}  // namespace traceglass::json
