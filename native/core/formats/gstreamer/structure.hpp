// A tracer's record in a log: a serialised GstStructure, `name, key=(type)value, ...;`.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace traceglass::gstreamer {

// Nanoseconds from H:MM:SS.nnnnnnnnn.
std::optional<int64_t> parse_clock_time(std::string_view text);
// Decimal, or hexadecimal after 0x. Values past 2^63 wrap, so GStreamer's "none" gives -1.
std::optional<int64_t> parse_integer(std::string_view text);

class Structure {
 public:
  // False if it is malformed or cut short. It refers to `text` from then on.
  bool parse(std::string_view text);

  std::string_view name() const { return name_; }
  bool has(std::string_view key) const { return find(key); }

  // A field that is absent or of another type gives nothing of use, and ok() turns false.
  std::string_view text(std::string_view key);
  int64_t integer(std::string_view key);  // also from a clock time
  double real(std::string_view key);
  int64_t buffer_flags(std::string_view key);
  int64_t integer_or(std::string_view key, int64_t absent) {
    return has(key) ? integer(key) : absent;
  }
  bool ok() const { return ok_; }

  std::string to_json() const;

 private:
  struct Field {
    std::string_view key, type, value;  // no quotes; only a string has lost its escapes
  };
  const Field* find(std::string_view key) const;

  std::string_view name_;
  std::vector<Field> fields_;
  std::deque<std::string> unescaped_;  // what some of their values point into
  bool ok_ = true;
};

}  // namespace traceglass::gstreamer
