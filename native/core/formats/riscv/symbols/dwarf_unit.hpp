// The encoding of DWARF 2 to 5: units, their entries, and the values of attributes.
#pragma once

#include <map>
#include <unordered_map>

#include "formats/riscv/symbols/elf_file.hpp"
#include "util/bytes.hpp"

namespace traceglass::riscv::dwarf {

inline constexpr uint64_t kInlinedSubroutine = 0x1d, kSubprogram = 0x2e;

struct Abbreviation {
  struct Attribute {
    uint64_t name, form;
    int64_t constant;
  };
  uint64_t tag;
  bool has_children;
  std::vector<Attribute> attributes;
};
using Abbreviations = std::unordered_map<uint64_t, Abbreviation>;

// What the units of a file share.
struct Sections {
  explicit Sections(ElfFile& elf);

  std::string_view info, abbrev, line, str, line_str, str_offsets, addr, ranges, rnglists;
  std::map<uint64_t, Abbreviations> abbreviations;  // by offset
  // Units may share their lists, so a small file could ask for any amount of work.
  int64_t items_left = 50'000'000;
  bool is_damaged = false;

  bool may_read_item() { return items_left-- > 0 || !(is_damaged = true); }
};

struct Value {
  uint64_t form = 0;  // 0 if the attribute is absent
  uint64_t number = 0;
  std::string_view text = {};
};

// The attributes that symbols need. A tag of 0 ends a list of children.
struct Entry {
  uint64_t tag = 0;
  bool has_children = false;
  Value name, linkage_name, low_pc, high_pc, ranges, origin, call_file, call_line;
  Value lines, directory, str_offsets_base, addr_base, rnglists_base;
};

ByteReader reader_at(std::string_view section, uint64_t offset);
uint64_t take_number(ByteReader& in, size_t bytes);
int64_t take_signed(ByteReader& in);
std::string_view take_string(ByteReader& in);
// The content of a unit or a line table. Its length also says how wide its offsets are.
ByteReader take_with_length(ByteReader& in, uint8_t& offset_size);

class Unit {
 public:
  // Takes one unit from `in`, which reads the section .debug_info.
  Unit(Sections& sections, ByteReader& in);

  Sections& sections() const { return *sections_; }
  uint64_t offset() const { return offset_; }
  const Entry& root() const { return root_; }
  ByteReader children() const { return children_; }

  Entry take_entry(ByteReader& in) const;
  Value take_value(ByteReader& in, uint64_t form, uint8_t offset_size) const;

  std::string_view text(const Value& value) const;
  std::vector<Range> ranges(const Entry& entry) const;
  // The offset in .debug_info of the entry that a value refers to.
  std::optional<uint64_t> target(const Value& value) const;

 private:
  void read_abbreviations(uint64_t offset);
  uint64_t address(const Value& value) const;
  uint64_t indexed_address(uint64_t index) const;
  void read_ranges(uint64_t offset, std::vector<Range>& found) const;
  void read_range_list(const Value& value, std::vector<Range>& found) const;

  Sections* sections_;
  uint64_t offset_;
  uint16_t version_ = 0;
  uint8_t offset_size_ = 4, address_size_ = 4;
  const Abbreviations* abbreviations_ = nullptr;
  Entry root_;
  ByteReader children_{{}};
};

}  // namespace traceglass::riscv::dwarf
