#include "formats/riscv/symbols/dwarf_unit.hpp"

namespace traceglass::riscv::dwarf {
namespace {

// clang-format off
enum Form : uint64_t {
  kAddr = 0x01, kBlock2 = 0x03, kBlock4, kData2, kData4, kData8, kString, kBlock, kBlock1, kData1,
  kFlag, kSdata, kStrp, kUdata, kRefAddr, kRef1, kRef2, kRef4, kRef8, kRefUdata, kIndirect,
  kSecOffset, kExprloc, kFlagPresent, kStrx, kAddrx, kRefSup4, kStrpSup, kData16, kLineStrp,
  kRefSig8, kImplicitConst, kLoclistx, kRnglistx, kRefSup8, kStrx1, kStrx2, kStrx3, kStrx4,
  kAddrx1, kAddrx2, kAddrx3, kAddrx4,
  kGnuAddrIndex = 0x1f01, kGnuStrIndex, kGnuRefAlt = 0x1f20, kGnuStrpAlt,
};
enum RangeKind : uint8_t {
  kEndOfList, kBaseAddressx, kStartxEndx, kStartxLength, kOffsetPair, kBaseAddress, kStartEnd,
  kStartLength,
};
enum UnitType : uint8_t { kCompileUnit = 1, kPartialUnit = 3, kSkeletonUnit = 4 };

Value* field_of(Entry& entry, uint64_t attribute) {
  switch (attribute) {
    case 0x03: return &entry.name;
    case 0x10: return &entry.lines;
    case 0x11: return &entry.low_pc;
    case 0x12: return &entry.high_pc;
    case 0x1b: return &entry.directory;
    case 0x31: case 0x47: return &entry.origin;  // the abstract origin, or the specification
    case 0x55: return &entry.ranges;
    case 0x58: return &entry.call_file;
    case 0x59: return &entry.call_line;
    case 0x6e: case 0x2007: return &entry.linkage_name;
    case 0x72: return &entry.str_offsets_base;
    case 0x73: return &entry.addr_base;
    case 0x74: return &entry.rnglists_base;
    default: return nullptr;
  }
}
// clang-format on

constexpr size_t kMaxAttributes = 256;

bool is_address_index(uint64_t form) {
  return form == kAddrx || (form >= kAddrx1 && form <= kAddrx4);
}

}  // namespace

Sections::Sections(ElfFile& elf)
    : info(elf.section(".debug_info")),
      abbrev(elf.section(".debug_abbrev")),
      line(elf.section(".debug_line")),
      str(elf.section(".debug_str")),
      line_str(elf.section(".debug_line_str")),
      str_offsets(elf.section(".debug_str_offsets")),
      addr(elf.section(".debug_addr")),
      ranges(elf.section(".debug_ranges")),
      rnglists(elf.section(".debug_rnglists")) {
  // An item takes a byte at least, and few are read twice.
  const size_t bytes = abbrev.size() + line.size() + ranges.size() + rnglists.size();
  items_left = std::min(items_left, static_cast<int64_t>(1'000'000 + 4 * bytes));
}

ByteReader reader_at(std::string_view section, uint64_t offset) {
  ByteReader in(section);
  in.take(offset);
  return in;
}

uint64_t take_number(ByteReader& in, size_t bytes) {
  uint64_t number = 0;
  std::string_view taken = in.take(bytes);
  if (!taken.empty()) std::memcpy(&number, taken.data(), std::min<size_t>(bytes, 8));
  return number;
}

int64_t take_signed(ByteReader& in) {
  const size_t before = in.rest().size();
  const uint64_t bits = in.varint();
  const size_t width = 7 * (before - in.rest().size());
  if (width == 0 || width >= 64) return static_cast<int64_t>(bits);
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

std::string_view take_string(ByteReader& in) {
  std::string_view text = string_at(in.rest(), 0);
  in.take(text.size() + 1);
  return text;
}

ByteReader take_with_length(ByteReader& in, uint8_t& offset_size) {
  uint64_t length = in.get<uint32_t>();
  offset_size = length == UINT32_MAX ? 8 : 4;
  return ByteReader(in.take(offset_size == 8 ? in.get<uint64_t>() : length));
}

Unit::Unit(Sections& sections, ByteReader& all)
    : sections_(&sections), offset_(sections.info.size() - all.rest().size()) {
  ByteReader in = take_with_length(all, offset_size_);
  version_ = in.get<uint16_t>();
  const uint8_t type = version_ >= 5 ? in.get<uint8_t>() : uint8_t{kCompileUnit};
  if (version_ >= 5) address_size_ = in.get<uint8_t>();
  const uint64_t abbreviations = take_number(in, offset_size_);
  if (version_ < 5) address_size_ = in.get<uint8_t>();
  if (type == kSkeletonUnit) in.take(8);
  if (!in.ok() || version_ < 2 || version_ > 5 || (address_size_ != 4 && address_size_ != 8)) {
    sections.is_damaged = true;
  } else if (type == kCompileUnit || type == kPartialUnit || type == kSkeletonUnit) {
    read_abbreviations(abbreviations);
    root_ = take_entry(in);
    if (root_.has_children) children_ = in;
  }
}

void Unit::read_abbreviations(uint64_t offset) {
  auto [table, is_new] = sections_->abbreviations.try_emplace(offset);
  abbreviations_ = &table->second;
  ByteReader in = reader_at(sections_->abbrev, offset);
  while (uint64_t code = is_new ? in.varint() : 0) {
    Abbreviation& entry = table->second[code] = {in.varint(), in.get<uint8_t>() != 0, {}};
    while (true) {
      const uint64_t name = in.varint(), form = in.varint();
      if (!sections_->may_read_item() || entry.attributes.size() > kMaxAttributes) in.fail();
      if (!name && !form) break;
      entry.attributes.push_back({name, form, form == kImplicitConst ? take_signed(in) : 0});
    }
  }
}

Entry Unit::take_entry(ByteReader& in) const {
  Entry entry;
  const uint64_t code = in.varint();
  if (code == 0 || !abbreviations_) return entry;
  auto found = abbreviations_->find(code);
  if (found == abbreviations_->end()) {
    in.fail();
  } else {
    entry.tag = found->second.tag;
    entry.has_children = found->second.has_children;
    for (const auto& [name, form, constant] : found->second.attributes) {
      Value value = take_value(in, form, offset_size_);
      if (form == kImplicitConst) value.number = static_cast<uint64_t>(constant);
      if (Value* field = field_of(entry, name)) *field = value;
    }
  }
  sections_->is_damaged |= !in.ok();
  return in.ok() ? entry : Entry{};
}

Value Unit::take_value(ByteReader& in, uint64_t form, uint8_t offset_size) const {
  if (form == kIndirect) form = in.varint();
  auto number = [&](size_t bytes) { return Value{form, take_number(in, bytes)}; };
  auto block = [&](uint64_t bytes) { return in.take(bytes), Value{form}; };
  // clang-format off
  switch (form) {
    case kFlagPresent: case kImplicitConst: return {form};
    case kData1: case kFlag: case kRef1: case kStrx1: case kAddrx1: return number(1);
    case kData2: case kRef2: case kStrx2: case kAddrx2: return number(2);
    case kStrx3: case kAddrx3: return number(3);
    case kData4: case kRef4: case kRefSup4: case kStrx4: case kAddrx4: return number(4);
    case kData8: case kRef8: case kRefSig8: case kRefSup8: return number(8);
    case kData16: return number(16);
    case kAddr: return number(address_size_);
    case kRefAddr: return number(version_ == 2 ? address_size_ : offset_size);
    case kStrp: case kLineStrp: case kSecOffset: case kStrpSup: case kGnuRefAlt: case kGnuStrpAlt:
      return number(offset_size);
    case kUdata: case kRefUdata: case kStrx: case kAddrx: case kLoclistx: case kRnglistx:
    case kGnuAddrIndex: case kGnuStrIndex:
      return {form, in.varint()};
    case kSdata: return {form, static_cast<uint64_t>(take_signed(in))};
    case kString: return {form, 0, take_string(in)};
    case kBlock1: return block(take_number(in, 1));
    case kBlock2: return block(take_number(in, 2));
    case kBlock4: return block(take_number(in, 4));
    case kBlock: case kExprloc: return block(in.varint());
    default: return in.fail(), Value{};
  }
  // clang-format on
}

std::string_view Unit::text(const Value& value) const {
  if (value.form == kStrp) return string_at(sections_->str, value.number);
  if (value.form == kLineStrp) return string_at(sections_->line_str, value.number);
  if (value.form != kStrx && (value.form < kStrx1 || value.form > kStrx4)) return value.text;
  ByteReader in = reader_at(sections_->str_offsets,
                            root_.str_offsets_base.number + value.number * offset_size_);
  return string_at(sections_->str, take_number(in, offset_size_));
}

std::optional<uint64_t> Unit::target(const Value& value) const {
  if (value.form == kRefAddr) return value.number;
  if (value.form >= kRef1 && value.form <= kRefUdata) return offset_ + value.number;
  return std::nullopt;
}

uint64_t Unit::indexed_address(uint64_t index) const {
  ByteReader in = reader_at(sections_->addr, root_.addr_base.number + index * address_size_);
  return take_number(in, address_size_);
}

uint64_t Unit::address(const Value& value) const {
  return is_address_index(value.form) ? indexed_address(value.number) : value.number;
}

std::vector<Range> Unit::ranges(const Entry& entry) const {
  std::vector<Range> found;
  if (entry.ranges.form) {
    version_ < 5 ? read_ranges(entry.ranges.number, found) : read_range_list(entry.ranges, found);
  } else if (entry.low_pc.form && entry.high_pc.form) {
    const uint64_t start = address(entry.low_pc);
    const bool is_length = entry.high_pc.form != kAddr && !is_address_index(entry.high_pc.form);
    found.push_back({start, address(entry.high_pc) + (is_length ? start : 0)});
  }
  return found;
}

void Unit::read_ranges(uint64_t offset, std::vector<Range>& found) const {
  const uint64_t sets_base = address_size_ == 4 ? UINT32_MAX : UINT64_MAX;
  uint64_t base = address(root_.low_pc);
  for (ByteReader in = reader_at(sections_->ranges, offset); sections_->may_read_item();) {
    const uint64_t start = take_number(in, address_size_), end = take_number(in, address_size_);
    if (!start && !end) return;
    start == sets_base ? void(base = end) : found.push_back({base + start, base + end});
  }
}

void Unit::read_range_list(const Value& value, std::vector<Range>& found) const {
  uint64_t offset = value.number, base = address(root_.low_pc);
  if (value.form == kRnglistx) {
    const uint64_t table = root_.rnglists_base.number;
    ByteReader in = reader_at(sections_->rnglists, table + offset * offset_size_);
    offset = table + take_number(in, offset_size_);
  }
  ByteReader in = reader_at(sections_->rnglists, offset);
  auto direct = [&] { return take_number(in, address_size_); };
  auto indexed = [&] { return indexed_address(in.varint()); };
  auto add_length = [&](uint64_t start) { found.push_back({start, start + in.varint()}); };
  while (sections_->may_read_item()) {
    // clang-format off
    switch (in.get<uint8_t>()) {
      case kBaseAddressx: base = indexed(); break;
      case kBaseAddress: base = direct(); break;
      case kStartxEndx: found.push_back({indexed(), indexed()}); break;
      case kStartEnd: found.push_back({direct(), direct()}); break;
      case kStartxLength: add_length(indexed()); break;
      case kStartLength: add_length(direct()); break;
      case kOffsetPair: found.push_back({base + in.varint(), base + in.varint()}); break;
      default: return;
    }
    // clang-format on
  }
}

}  // namespace traceglass::riscv::dwarf
