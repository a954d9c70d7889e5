#pragma once

#include <span>

#include "ingest/tables.hpp"
#include "util/interner.hpp"

namespace traceglass::analysis {

// Numbers distinct texts 0, 1, 2..., a column in Arrow's layout at a time.
class Texts {
 public:
  enum Match : uint8_t { no, yes, not_ascii };

  // Gives the int32 number of each.
  Bytes add(std::span<const int32_t> offsets, std::string_view bytes);
  ColumnData take(std::span<const int64_t> numbers) const;
  // A Match for each text: whether it holds `lower_case` in either case.
  Bytes containing(std::string_view lower_case) const;
  // The `count` of these whose texts sort first, as int64.
  Bytes first(std::span<const int64_t> numbers, size_t count) const;

  std::optional<uint32_t> find(std::string_view text) const { return texts_.find(text); }
  std::string_view at(int64_t number) const;
  uint32_t size() const { return texts_.size(); }

 private:
  Interner texts_;
};

}  // namespace traceglass::analysis
