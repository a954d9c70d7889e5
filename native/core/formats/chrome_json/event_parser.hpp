#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ingest/tracks.hpp"
#include "json/scanner.hpp"

namespace traceglass::chrome_json {

// The fields of one event object. The texts point into the input or into the parser.
struct Fields {
  char phase = 0;
  bool is_empty = true;
  bool has_name = false;
  bool has_bad_time = false;
  bool binds_enclosing = false, flow_in = false, flow_out = false;
  bool is_container = false;  // it is the whole trace, not an event
  char instant_scope = 't';
  std::optional<int64_t> ts, dur;  // nanoseconds
  std::optional<Identity> pid, tid;
  std::string_view name, category, id, scope, bind_id, color_name;
  std::string_view id2, args, tts, tdur, frame, stack, end_frame, end_stack;  // compact JSON
};

// Microseconds as text, to exact nanoseconds. No float is involved: at today's epoch one would step
// by 250 ns. Digits beyond the nanosecond are rounded.
std::optional<int64_t> parse_microseconds(std::string_view text);

class EventParser {
 public:
  enum class Outcome { parsed, cut_short, malformed };

  // Reads the object that `scanner` is at. If that fails, the scanner's place means nothing.
  Outcome parse(json::Scanner& scanner);
  const Fields& fields() const { return fields_; }

 private:
  bool object(json::Scanner& scanner);
  bool member(json::Scanner& scanner);
  bool other_member(json::Scanner& scanner, std::string_view key);
  bool time(json::Scanner& scanner, std::optional<int64_t>& nanoseconds);
  bool identity(json::Scanner& scanner, std::optional<Identity>& identity, std::string& storage);

  Fields fields_;
  struct {
    std::string key, name, category, pid, tid, id, scope, bind_id, color_name;
    std::string id2, args, tts, tdur, frame, stack, end_frame, end_stack, other;
  } storage_;
};

}  // namespace traceglass::chrome_json
