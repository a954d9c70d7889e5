#include "analysis/texts.hpp"

#include "util/errors.hpp"
#include "util/utf8.hpp"

namespace traceglass::analysis {

Bytes Texts::add(std::span<const int32_t> offsets, std::string_view bytes) {
  auto text = [&](size_t i) { return bytes.substr(offsets[i], offsets[i + 1] - offsets[i]); };
  std::vector<uint64_t> hashes;
  for (size_t i = 0; i + 1 < offsets.size(); ++i) hashes.push_back(hash_bytes(text(i)));
  Bytes numbers;
  for (size_t i = 0; i < hashes.size(); ++i) {
    if (i + 12 < hashes.size()) texts_.expect(hashes[i + 12]);
    numbers.put(texts_.intern(text(i), hashes[i]));
  }
  return numbers;
}

std::string_view Texts::at(int64_t number) const {
  if (number < 0 || number >= size()) throw std::out_of_range("there is no such text");
  return texts_[static_cast<uint32_t>(number)];
}

ColumnData Texts::take(std::span<const int64_t> numbers) const {
  ColumnData column;
  column.offsets.put<int32_t>(0);
  for (int64_t number : numbers) {
    if (column.values.size() + at(number).size() > INT32_MAX) {
      throw InputError("the names would take more than 2 GB");
    }
    column.put(at(number));
  }
  return column;
}

Bytes Texts::containing(std::string_view lower_case) const {
  Bytes matches;
  std::string lowered;
  for (uint32_t number = 0; number < size(); ++number) {
    lowered = texts_[number];
    for (char& each : lowered) each += each >= 'A' && each <= 'Z' ? 'a' - 'A' : 0;
    const bool holds = lowered.find(lower_case) != std::string::npos;
    matches.put(!is_ascii(lowered) ? not_ascii : holds ? yes : no);
  }
  return matches;
}

Bytes Texts::first(std::span<const int64_t> numbers, size_t count) const {
  std::vector<int64_t> chosen(std::min(count, numbers.size()));
  auto text = [this](int64_t number) { return at(number); };
  std::ranges::partial_sort_copy(numbers, chosen, {}, text, text);
  Bytes bytes;
  for (int64_t number : chosen) bytes.put(number);
  return bytes;
}

}  // namespace traceglass::analysis
