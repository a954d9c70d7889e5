#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "util/utf8.hpp"

namespace traceglass::easy_profiler {

// A file holds text as the program's compiler wrote it, and does not say in which encoding.
class CodePage {
 public:
  // `table` has a line for each character beyond ASCII: its one or two bytes as four hexadecimal
  // digits, and then its UTF-8. With none, text is taken to be UTF-8.
  explicit CodePage(std::string_view table) {
    for (size_t end; (end = table.find('\n')) != table.npos; table.remove_prefix(end + 1)) {
      characters_[std::stoul(std::string(table.substr(0, 4)), nullptr, 16)] =
          table.substr(4, end - 4);
    }
  }

  // The result may lie in `room`.
  std::string_view utf8(std::string_view text, std::string& room) const {
    if (characters_.empty() || is_ascii(text)) return text;
    room.clear();
    for (size_t at = 0; at < text.size(); ++at) {
      const size_t first = static_cast<uint8_t>(text[at]);
      if (first < 0x80) {
        room += text[at];
        continue;
      }
      auto found = characters_.find(first);
      if (found == characters_.end() && at + 1 < text.size()) {
        found = characters_.find(first << 8 | static_cast<uint8_t>(text[at + 1]));
        at += found != characters_.end();
      }
      // No UTF-8 has the byte 0xFF, so it is replaced and reported like any other bad text.
      room += found == characters_.end() ? std::string_view("\xFF") : found->second;
    }
    return room;
  }

 private:
  std::unordered_map<size_t, std::string> characters_;
};

}  // namespace traceglass::easy_profiler
