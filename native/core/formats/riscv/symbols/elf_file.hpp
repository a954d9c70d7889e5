#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/riscv/symbols/range_index.hpp"

namespace traceglass::riscv {

using Unpack =
    std::function<std::optional<std::string>(std::string_view codec, std::string_view packed)>;

// The text at an offset in a table of strings that end in a zero byte.
inline std::string_view string_at(std::string_view table, uint64_t offset) {
  if (offset >= table.size()) return {};
  table.remove_prefix(offset);
  return table.substr(0, table.find('\0'));
}

struct Symbol {
  std::string_view name;
  Range range;    // a label reaches to the next symbol
  bool is_sized;  // so its range can be trusted
};

// The sections, code and code symbols of a little-endian ELF file.
class ElfFile {
 public:
  // The file is mapped, so it may be closed afterwards.
  ElfFile(int fd, Unpack unpack);

  bool is_riscv() const { return is_riscv_; }
  bool is_64_bit() const { return is_64_bit_; }
  bool is_damaged() const { return is_damaged_; }
  bool has_symbols() const { return has_symbols_; }

  // Unpacked; empty if there is none.
  std::string_view section(std::string_view name);
  // What the program holds from an address to the end of its section.
  std::string_view bytes_at(uint64_t address) const;
  const Symbol* symbol_at(uint64_t address) const;

 private:
  struct Section {
    std::string_view name, bytes;
    uint32_t type, link;
    uint64_t flags, address;
  };

  std::string_view slice(uint64_t offset, uint64_t size);
  void read_sections();
  void read_symbols(const Section& table);

  Unpack unpack_;
  std::shared_ptr<void> mapping_;
  std::string_view file_;
  bool is_riscv_ = false, is_64_bit_ = false, is_damaged_ = false, has_symbols_ = false;
  std::vector<Section> sections_;
  std::deque<std::string> unpacked_;
  RangeIndex<std::string_view> loaded_;
  RangeIndex<Symbol> sized_, labels_;
};

}  // namespace traceglass::riscv
