// Items, the records of a recording that are longer than one word, and their typed fields.
#pragma once

#include <traceglass/format.h>

#include <optional>

#include "json/compact.hpp"
#include "util/bytes.hpp"

namespace traceglass::recording {

struct Field {
  uint8_t type = TG_RT_TYPE_NULL;
  bool is_array = false;
  std::string_view key = {}, data = {};

  uint64_t bits() const { return data.size() == 8 ? load<uint64_t>(data.data()) : 0; }
  std::string_view text() const { return type == TG_RT_TYPE_NULL ? std::string_view() : data; }
  // The value, if it is a single number or a bool.
  std::optional<double> number() const;
  void write_value(json::Writer& out) const;
};

struct Item {
  uint8_t kind = 0;
  uint32_t site = 0;
  uint64_t track = 0, value = 0;
  std::optional<int64_t> time;
  bool was_cut = false;
  std::string_view fields;

  // Nothing if the words or the fields do not fit in `bytes`, which is the whole item.
  static std::optional<Item> parse(std::string_view bytes);

  template <class Visit>
  bool for_each_field(Visit visit) const {
    ByteReader reader(fields);
    auto take_padded = [&](uint64_t size) {
      return reader.take((size + 7) / 8 * 8).substr(0, size);
    };
    while (!reader.done()) {
      auto head = reader.get<uint64_t>();
      Field field{static_cast<uint8_t>(head), (head >> 8 & 1) != 0,
                  take_padded(head >> 16 & 0xffff), take_padded(head >> 32)};
      if (reader.ok()) visit(field);
    }
    return reader.ok();
  }

  // A null field if there is none of that key.
  Field operator[](std::string_view key) const;
};

}  // namespace traceglass::recording
