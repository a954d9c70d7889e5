#pragma once

#include <algorithm>

#include "formats/decoder.hpp"

namespace traceglass::opencv {

struct Place {
  std::string file;
  int64_t line = 0;
  bool lacks_newline = false;  // so it may be cut short
};

// Cuts a file into lines, which end with LF or CRLF.
class LineDecoder : public Decoder {
 public:
  explicit LineDecoder(std::string file) : place_{std::move(file)} {}

  void feed(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (rest_.empty()) take_usual_lines(bytes);
      const std::string_view text = bytes.substr(0, bytes.find('\n'));
      if (text.size() == bytes.size()) return keep(text);
      bytes.remove_prefix(text.size() + 1);
      if (rest_.empty()) {
        take(text);
      } else {
        keep(text);
        take(std::exchange(rest_, {}));
      }
    }
  }
  void finish() override {
    place_.lacks_newline = true;
    take(std::exchange(rest_, {}));
  }

 protected:
  // Gets each line that is not blank, without the spaces around it.
  virtual void take_line(std::string_view text) = 0;
  // May take whole lines off the front in a quicker way, counting them in place_.
  virtual void take_usual_lines(std::string_view&) {}

  Place place_;

 private:
  // A run of NUL bytes may be of any length, and a line may follow it.
  void keep(std::string_view bytes) {
    if (size_t last_nul = bytes.rfind('\0'); last_nul != bytes.npos) {
      rest_.clear();
      bytes.remove_prefix(last_nul);
    }
    rest_ += bytes.substr(0, kMaxLineBytes - rest_.size());
  }
  void take(std::string_view text) {
    ++place_.line;
    auto is_blank = [](char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; };
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    if (!text.empty()) take_line(text);
  }

  std::string rest_;
};

}  // namespace traceglass::opencv
