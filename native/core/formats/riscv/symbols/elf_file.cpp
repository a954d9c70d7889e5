#include "formats/riscv/symbols/elf_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>
#include <tuple>

#include "util/bytes.hpp"

namespace traceglass::riscv {
namespace {

constexpr size_t kHeaderBytes = 64;
constexpr uint16_t kMachineRiscv = 243;
constexpr uint32_t kSymbolTable = 2, kNoBits = 8, kDynamicSymbols = 11;
constexpr uint64_t kAllocated = 2, kExecutable = 4, kCompressed = 0x800;
constexpr uint8_t kNoType = 0, kFunction = 2;
constexpr uint8_t kLocal = 0, kGlobal = 1;

uint64_t take_address(ByteReader& in, bool is_64_bit) {
  return is_64_bit ? in.get<uint64_t>() : in.get<uint32_t>();
}

}  // namespace

ElfFile::ElfFile(int fd, Unpack unpack) : unpack_(std::move(unpack)) {
  struct stat status = {};
  const auto size = static_cast<size_t>(::fstat(fd, &status) == 0 ? status.st_size : 0);
  if (size < kHeaderBytes) return;
  void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (address == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  mapping_.reset(address, [size](void* mapped) { ::munmap(mapped, size); });
  file_ = {static_cast<const char*>(address), size};
  is_64_bit_ = file_[4] == 2;
  is_riscv_ = file_[5] == 1 && load<uint16_t>(&file_[18]) == kMachineRiscv;
  if (!is_riscv_) return;
  read_sections();
  auto table = std::ranges::find(sections_, kSymbolTable, &Section::type);
  if (table == sections_.end())
    table = std::ranges::find(sections_, kDynamicSymbols, &Section::type);
  if (table != sections_.end()) read_symbols(*table);
}

std::string_view ElfFile::slice(uint64_t offset, uint64_t size) {
  is_damaged_ |= offset > file_.size() || size > file_.size() - offset;
  return offset < file_.size() ? file_.substr(offset, size) : std::string_view();
}

void ElfFile::read_sections() {
  ByteReader header(file_.substr(is_64_bit_ ? 40 : 32));
  const uint64_t table_offset = take_address(header, is_64_bit_);
  header.take(12);
  const uint16_t count = header.get<uint16_t>(), names_index = header.get<uint16_t>();
  ByteReader table(slice(table_offset, uint64_t{count} * (is_64_bit_ ? 64 : 40)));
  std::vector<uint32_t> name_offsets;
  while (!table.done()) {
    Section section{};
    const auto name = table.get<uint32_t>();
    section.type = table.get<uint32_t>();
    section.flags = take_address(table, is_64_bit_);
    section.address = take_address(table, is_64_bit_);
    const uint64_t offset = take_address(table, is_64_bit_), size = take_address(table, is_64_bit_);
    section.link = table.get<uint32_t>();
    table.take(is_64_bit_ ? 20 : 12);
    if (!table.ok()) break;
    if (section.type != kNoBits) section.bytes = slice(offset, size);
    if (section.flags & kAllocated) {
      loaded_.add({section.address, section.address + section.bytes.size()}, section.bytes);
    }
    sections_.push_back(section);
    name_offsets.push_back(name);
  }
  loaded_.sort();
  for (size_t i = 0; i < sections_.size() && names_index < sections_.size(); ++i) {
    sections_[i].name = string_at(sections_[names_index].bytes, name_offsets[i]);
  }
}

void ElfFile::read_symbols(const Section& table) {
  struct Found {
    uint64_t address, size, section_end;
    int rank;  // among the names of one address
    std::string_view name;
  };
  if (table.link >= sections_.size()) return void(is_damaged_ = true);
  std::vector<Found> found;
  for (ByteReader in(table.bytes); !in.done();) {
    const std::string_view name = string_at(sections_[table.link].bytes, in.get<uint32_t>());
    uint64_t address = 0, size = 0;
    if (!is_64_bit_) address = in.get<uint32_t>(), size = in.get<uint32_t>();
    const auto info = static_cast<uint8_t>(in.get<uint16_t>());
    const auto index = in.get<uint16_t>();
    if (is_64_bit_) address = in.get<uint64_t>(), size = in.get<uint64_t>();
    const uint8_t type = info & 0xf, binding = info >> 4;
    // "$x" marks where code starts, and ".L" labels belong to the assembler.
    if (index >= sections_.size() || name.empty() || name[0] == '$' || name.starts_with(".L")) {
      continue;
    }
    const Section& section = sections_[index];
    if (!(section.flags & kAllocated) || address - section.address >= section.bytes.size())
      continue;
    if (type != kFunction && !(type == kNoType && section.flags & kExecutable)) continue;
    // A linker script's markers, such as _stext or __text_end, are global and name no function.
    const int rank = type == kFunction ? 2 + (binding == kGlobal) : binding == kLocal;
    found.push_back({address, size, section.address + section.bytes.size(), rank, name});
  }
  // Of the names of one address the last is used: the best, and of those the table's first.
  std::ranges::reverse(found);
  std::ranges::stable_sort(found, {}, [](const Found& f) { return std::tuple(f.address, f.rank); });
  for (size_t i = 0; i < found.size(); ++i) {
    const Found& each = found[i];
    const uint64_t next = i + 1 < found.size() ? found[i + 1].address : UINT64_MAX;
    const uint64_t end = each.size ? each.address + each.size : std::min(next, each.section_end);
    const Range range{each.address, end};
    (each.size ? sized_ : labels_).add(range, {each.name, range, each.size != 0});
  }
  sized_.sort();
  labels_.sort();
  has_symbols_ = !found.empty();
}

std::string_view ElfFile::section(std::string_view name) {
  auto found = std::ranges::find(sections_, name, &Section::name);
  // Older GNU tools mark a compressed section by its name: .zdebug_info for .debug_info.
  const bool is_renamed = found == sections_.end();
  if (is_renamed) {
    const std::string other_name = std::string(".z").append(name.substr(1));
    found = std::ranges::find(sections_, std::string_view(other_name), &Section::name);
    if (found == sections_.end()) return {};
  } else if (!(found->flags & kCompressed)) {
    return found->bytes;
  }
  ByteReader in(found->bytes);
  const bool is_zlib = in.get<uint32_t>() == 1 || is_renamed;
  in.take(is_64_bit_ && !is_renamed ? 20 : 8);
  auto plain = unpack_ ? unpack_(is_zlib ? "zlib" : "zstd", in.rest()) : std::nullopt;
  is_damaged_ |= !plain;
  return plain ? std::string_view(unpacked_.emplace_back(std::move(*plain))) : std::string_view();
}

std::string_view ElfFile::bytes_at(uint64_t address) const {
  auto found = loaded_.holding(address);
  return found.empty() ? std::string_view()
                       : found[0]->value.substr(address - found[0]->range.start);
}

const Symbol* ElfFile::symbol_at(uint64_t address) const {
  for (const auto* index : {&sized_, &labels_}) {
    if (auto found = index->holding(address); !found.empty()) return &found[0]->value;
  }
  return nullptr;
}

}  // namespace traceglass::riscv
