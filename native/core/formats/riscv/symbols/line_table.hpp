#pragma once

#include "formats/riscv/symbols/dwarf_unit.hpp"

namespace traceglass::riscv::dwarf {

// The source line of each address in one unit.
class LineTable {
 public:
  struct Row {
    uint64_t address;
    uint32_t file, line;
  };

  explicit LineTable(const Unit& unit);

  // `function` is where the address belongs, if that is known. It tells its rows from those of
  // functions that the linker dropped, which all claim address 0.
  const Row* row_at(uint64_t address, Range function) const;
  std::string path(uint64_t file) const;

 private:
  struct Name {
    std::string_view text;
    uint64_t directory = 0;
  };
  struct Opcodes {
    uint8_t address_step;
    int8_t line_base;
    uint8_t line_range, first_special;
    std::string_view operand_counts;
  };

  static std::vector<Name> take_names(ByteReader& in, const Unit& unit, uint8_t offset_size);
  void run(ByteReader& program, const Opcodes& opcodes, Sections& sections);

  std::string_view unit_directory_;
  std::vector<Name> directories_, files_;
  RangeIndex<std::vector<Row>> sequences_;
};

}  // namespace traceglass::riscv::dwarf
