#include "formats/riscv/symbols/line_table.hpp"

namespace traceglass::riscv::dwarf {
namespace {

enum Opcode : uint8_t {
  kExtended = 0,
  kCopy = 1,
  kAdvancePc = 2,
  kAdvanceLine = 3,
  kSetFile = 4,
  kConstAddPc = 8,
  kFixedAdvancePc = 9,
};
constexpr uint8_t kEndSequence = 1, kSetAddress = 2;
constexpr uint64_t kPath = 1, kDirectoryIndex = 2;
constexpr size_t kMaxPathBytes = 4096;  // each frame of each instruction holds a copy

std::string joined(std::string_view directory, std::string path) {
  const bool is_absolute = path.starts_with('/') || (path.size() > 2 && path[1] == ':');
  if (is_absolute || directory.empty()) return path;
  return std::string(directory).append(directory.ends_with('/') ? "" : "/").append(path);
}

}  // namespace

LineTable::LineTable(const Unit& unit) : unit_directory_(unit.text(unit.root().directory)) {
  if (!unit.root().lines.form) return;
  ByteReader section = reader_at(unit.sections().line, unit.root().lines.number);
  uint8_t offset_size;
  ByteReader program = take_with_length(section, offset_size);
  const auto version = program.get<uint16_t>();
  if (version >= 5) program.take(2);
  ByteReader header(program.take(take_number(program, offset_size)));
  Opcodes opcodes{};
  opcodes.address_step = header.get<uint8_t>();
  header.take(version >= 4 ? 2 : 1);
  opcodes.line_base = header.get<int8_t>();
  opcodes.line_range = header.get<uint8_t>();
  opcodes.first_special = header.get<uint8_t>();
  opcodes.operand_counts = header.take(opcodes.first_special - 1u);
  if (version >= 5) {
    directories_ = take_names(header, unit, offset_size);
    files_ = take_names(header, unit, offset_size);
  } else {
    directories_ = files_ = {Name{}};  // both count from 1
    for (Name name; !(name.text = take_string(header)).empty();) directories_.push_back(name);
    for (Name name; !(name.text = take_string(header)).empty();) {
      name.directory = header.varint();
      header.varint(), header.varint();  // its time and size
      files_.push_back(name);
    }
  }
  const bool is_readable = header.ok() && opcodes.line_range;
  if (is_readable) run(program, opcodes, unit.sections());
  unit.sections().is_damaged |= !is_readable || !program.ok();
  sequences_.sort();
}

std::vector<LineTable::Name> LineTable::take_names(ByteReader& in, const Unit& unit,
                                                   uint8_t offset_size) {
  std::vector<std::pair<uint64_t, uint64_t>> fields(in.get<uint8_t>());
  for (auto& [content, form] : fields) content = in.varint(), form = in.varint();
  std::vector<Name> names;
  for (uint64_t left = std::min<uint64_t>(in.varint(), 1 << 20); left && in.ok(); --left) {
    Name& name = names.emplace_back();
    for (const auto& [content, form] : fields) {
      const Value value = unit.take_value(in, form, offset_size);
      if (content == kPath) name.text = unit.text(value);
      if (content == kDirectoryIndex) name.directory = value.number;
    }
    if (!unit.sections().may_read_item()) in.fail();
  }
  return names;
}

void LineTable::run(ByteReader& program, const Opcodes& opcodes, Sections& sections) {
  constexpr Row kStart{0, 1, 1};
  Row row = kStart;
  std::vector<Row> rows;
  auto advance = [&](uint64_t steps) { row.address += steps * opcodes.address_step; };
  while (!program.done()) {
    const auto opcode = program.get<uint8_t>();
    if (opcode >= opcodes.first_special || opcode == kCopy) {
      if (const int special = opcode - opcodes.first_special; special >= 0) {
        advance(special / opcodes.line_range);
        row.line += opcodes.line_base + special % opcodes.line_range;
      }
      if (!sections.may_read_item()) return;
      rows.push_back(row);
    } else if (opcode == kExtended) {
      ByteReader operands(program.take(program.varint()));
      const auto extended = operands.get<uint8_t>();
      if (extended == kSetAddress) row.address = take_number(operands, operands.rest().size());
      if (extended != kEndSequence) continue;
      std::ranges::stable_sort(rows, {}, &Row::address);
      const Range range{rows.empty() ? row.address : rows[0].address, row.address};
      sequences_.add(range, std::exchange(rows, {}));
      row = kStart;
    } else if (opcode == kAdvancePc) {
      advance(program.varint());
    } else if (opcode == kAdvanceLine) {
      row.line += static_cast<uint32_t>(take_signed(program));
    } else if (opcode == kSetFile) {
      row.file = static_cast<uint32_t>(program.varint());
    } else if (opcode == kConstAddPc) {
      advance((255 - opcodes.first_special) / opcodes.line_range);
    } else if (opcode == kFixedAdvancePc) {
      row.address += program.get<uint16_t>();
    } else {
      for (uint8_t left = opcodes.operand_counts[opcode - 1]; left; --left) program.varint();
    }
  }
}

const LineTable::Row* LineTable::row_at(uint64_t address, Range function) const {
  const auto found = sequences_.holding(address);
  if (found.empty()) return nullptr;
  auto own = std::ranges::find(found, function.end, [](auto* entry) { return entry->range.end; });
  const std::vector<Row>& rows = (own == found.end() ? found[0] : *own)->value;
  return &*std::prev(std::ranges::upper_bound(rows, address, {}, &Row::address));
}

std::string LineTable::path(uint64_t file) const {
  if (file >= files_.size() || files_[file].text.empty()) return {};
  const auto& [name, index] = files_[file];
  // Directory 0 is the unit's own, whether or not the table spells it out.
  std::string_view directory = index && index < directories_.size() ? directories_[index].text : "";
  auto cut = [](std::string_view part) { return part.substr(0, kMaxPathBytes); };
  return joined(cut(unit_directory_), joined(cut(directory), std::string(cut(name))));
}

}  // namespace traceglass::riscv::dwarf
