// Undoes what a console, `script`, `grep --color` or `jq` did to a text.
#pragma once

#include <algorithm>

#include "util/bytes.hpp"

namespace traceglass {

// The length of the escape sequence that starts `text`, or 0 if it is none that consoles are sent
// between words: ESC [ numbers letter, or ESC ( B.
inline size_t escape_length(std::string_view text) {
  if (text.starts_with("\x1b(B")) return 3;
  if (!text.starts_with("\x1b[")) return 0;
  size_t last = 2;
  while (last < text.size() && text[last] >= '0' && text[last] <= '?') ++last;
  return last < text.size() && text[last] >= '@' && text[last] <= '~' ? last + 1 : 0;
}

// Leaves out colour codes, and makes a line feed of each carriage return that ends a line alone.
inline Bytes without_console_codes(std::string_view text) {
  Bytes plain;
  plain.reserve(text.size());
  for (size_t escape; (escape = text.find('\x1b')) != text.npos;) {
    const size_t length = escape_length(text.substr(escape));
    plain.append(text.substr(0, escape + !length));
    text.remove_prefix(escape + std::max<size_t>(length, 1));
  }
  plain.append(text);
  const std::string_view all = plain.view();
  for (size_t at = 0; (at = all.find('\r', at)) != all.npos;) {
    const size_t next = std::min(all.find_first_not_of('\r', at), all.size());
    if (next == all.size() || all[next] != '\n') plain.data()[next - 1] = '\n';
    at = next;
  }
  return plain;
}

}  // namespace traceglass
