#pragma once

#include <memory>

#include "formats/riscv/symbols/line_table.hpp"

namespace traceglass::riscv {

struct SourceFrame {
  std::string function, file;
  uint32_t line = 0;  // where the next frame was inlined; for the innermost, the address's own
};

struct Location {
  std::vector<SourceFrame> frames;  // the enclosing function first; empty if it is unknown
  bool is_entry = false;            // the function starts here
};

// Names the addresses of a program from its DWARF and its symbol table. A unit of DWARF is read
// when the first address in it is asked for.
class Symbolizer {
 public:
  Symbolizer(int fd, Unpack unpack);

  const ElfFile& elf() const { return elf_; }
  bool has_lines() const { return !units_.empty(); }
  bool is_damaged() const { return elf_.is_damaged() || sections_.is_damaged; }

  Location locate(uint64_t address);

 private:
  struct Name {
    std::string text;
    bool is_qualified = false;  // it came from a linkage name
  };
  // A function, or one place where a function was inlined.
  struct Scope {
    uint64_t entry_offset;
    size_t parent, function, depth;
    uint64_t call_file, call_line;
  };
  struct Code {
    dwarf::LineTable lines;
    std::vector<Scope> scopes = {};
    RangeIndex<size_t> functions = {}, inlined = {};
  };

  const Code& code_of(size_t unit_index);
  const Name& name_of(uint64_t entry_offset);
  Location locate_in(const Code& code, const RangeIndex<size_t>::Entry& function, uint64_t address,
                     const Symbol* symbol);

  ElfFile elf_;
  dwarf::Sections sections_;
  std::vector<dwarf::Unit> units_;
  RangeIndex<size_t> unit_ranges_;
  std::vector<std::unique_ptr<Code>> code_;
  std::unordered_map<uint64_t, Name> names_;
};

}  // namespace traceglass::riscv
