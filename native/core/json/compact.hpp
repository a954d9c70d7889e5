// Walking and writing *compact* JSON: valid, and with no white space. The `args` of every event
// have this form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace traceglass::json {

// Removes the first value from `text` and returns it.
std::string_view take_value(std::string_view& text);

// Calls visit(value) for each element; does nothing if `array` is something else.
template <class Visit>
void for_each_element(std::string_view array, Visit visit) {
  if (!array.starts_with('[')) return;
  while (array.size() > 2) {
    array.remove_prefix(1);
    visit(take_value(array));
  }
}

// Calls visit(key, value) for each member. Keys keep their quotes.
template <class Visit>
void for_each_member(std::string_view object, Visit visit) {
  if (!object.starts_with('{')) return;
  while (object.size() > 2) {
    object.remove_prefix(1);
    std::string_view key = take_value(object);
    object.remove_prefix(1);
    visit(key, take_value(object));
  }
}

// The value of a member, or empty.
std::string_view member(std::string_view object, std::string_view name);

// The characters of a string; any other value as it is written.
std::string text_of(std::string_view value);

// The number that a value, or a string, holds.
std::optional<double> number_of(std::string_view value);
std::optional<int64_t> integer_of(std::string_view value);

// One object with the members of both; those of `later` win.
std::string merge_objects(std::string_view earlier, std::string_view later);

// Builds compact JSON. Any bytes are accepted as text; NaN and the infinities become strings.
class Writer {
 public:
  void clear() { out_.clear(); }
  // Goes on adding members to a finished object, which may be empty.
  void reopen(std::string_view object);
  std::string_view view() const { return out_; }

  Writer& open(char bracket);
  Writer& close(char bracket);
  Writer& key(std::string_view name);
  Writer& text(std::string_view value);
  Writer& integer(int64_t value);
  Writer& unsigned_integer(uint64_t value);
  Writer& real(double value);
  Writer& boolean(bool value) { return raw(value ? "true" : "false"); }
  Writer& raw(std::string_view compact_value);

 private:
  void separate();

  std::string out_;
};

}  // namespace traceglass::json
