// One type of event, as its format file describes it: from a payload to typed values.
#pragma once

#include "formats/ftrace/dat/addresses.hpp"
#include "formats/ftrace/record.hpp"

namespace traceglass::ftrace {

class EventFormat {
 public:
  EventFormat(const FormatFile& file, ByteOrder order, size_t long_size, Addresses& addresses);

  const Layout& layout() const { return layout_; }
  // Fills in the pid, the flags and the values, which last until the next call. Gives false if a
  // field lies outside the payload; it is then zero or empty.
  bool decode(Text payload, KernelRecord& record);

 private:
  enum class Place { fixed, rest, located, relative };  // the last two: __data_loc and __rel_loc
  enum class Reading { number, text, list, symbol, symbol_and_offset, string, symbols, printk };
  struct Source {
    size_t offset = 0, size = 0, element_size = 0;
    bool is_signed = false;
    Place place = Place::fixed;
    Reading reading = Reading::number;
    std::string text = {};  // holds its value, where that has to be written out
  };

  void add_field(Text line);
  void apply_print_format();
  void apply_special_cases();
  Source* source_named(Text name);
  void read_as(Text name, Reading reading, FieldType type);
  std::optional<Text> bytes_of(const Source& source, Text payload) const;
  int64_t number(const Source& source, const char* at, size_t size) const {
    return source.is_signed ? order_.signed_number(at, size)
                            : static_cast<int64_t>(order_.number(at, size));
  }
  Text text_of(Source& source, Text bytes, size_t index);
  Text list_of(Source& source, Text bytes, size_t index);

  ByteOrder order_;
  size_t long_size_;
  Addresses& addresses_;
  Layout layout_;
  std::vector<Source> sources_;
  std::vector<Value> values_;
  Source pid_{4, 4, 0, true}, flags_{2, 1}, preempt_count_{3, 1};
  std::optional<size_t> count_field_;  // says how many callers a stack has
  bool is_message_ = false;
};

}  // namespace traceglass::ftrace
