#include "formats/riscv/symbols/symbolizer.hpp"

#include <cxxabi.h>

namespace traceglass::riscv {
namespace {

constexpr size_t kNoScope = SIZE_MAX;
constexpr size_t kMaxInlineDepth = 256;
constexpr size_t kMaxNameBytes = 4096;
constexpr double kMaxNameGrowth = 1 << 24;
constexpr int kMaxOriginSteps = 16;

// A mangled name repeats its earlier parts by references, such as S3_ and T_. Parts that repeat
// each other let a few hundred bytes stand for terabytes, and the demangler would write them all.
bool may_explode(std::string_view name) {
  std::map<std::string_view, int> uses;
  for (size_t at = 0; (at = name.find_first_of("ST", at)) != name.npos; ++at) {
    const size_t end = name.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", at);
    if (end != name.npos && name[end] == '_') ++uses[name.substr(at, end - at)];
  }
  double growth = 1;
  for (const auto& [reference, count] : uses) growth *= 1 + count;
  return growth > kMaxNameGrowth;
}

std::string demangled(std::string_view symbol) {
  std::string name(symbol.substr(0, kMaxNameBytes));
  if (!name.starts_with("_Z") || may_explode(name)) return name;
  int status = 0;
  std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, &status), &std::free);
  return plain ? std::string(plain.get()).substr(0, kMaxNameBytes) : name;
}

// The compiler's copies and pieces of a function, such as f.part.0 and f.cold, go by its name.
std::string function_of(const Symbol& symbol) {
  size_t end = symbol.name.size();
  for (const char* suffix : {".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm."}) {
    end = std::min(end, symbol.name.find(suffix, 1));
  }
  return demangled(symbol.name.substr(0, end));
}

// An assembly unit keeps its length from before the linker relaxed it, and so runs into the next
// function. A function that the linker dropped is left at address 0.
bool is_stale(Range range, const Symbol* symbol) {
  if (!symbol || !symbol->is_sized) return range.start == 0 && symbol;
  return range.start < symbol->range.start || (range.start == 0 && range.end != symbol->range.end);
}

void add_line(SourceFrame& frame, const dwarf::LineTable& lines, uint64_t address, Range function) {
  if (const auto* row = lines.row_at(address, function)) {
    frame.file = lines.path(row->file);
    frame.line = row->line;
  }
}

}  // namespace

Symbolizer::Symbolizer(int fd, Unpack unpack) : elf_(fd, std::move(unpack)), sections_(elf_) {
  for (ByteReader in(sections_.info); !in.done();) {
    dwarf::Unit unit(sections_, in);
    if (!unit.root().tag) continue;
    for (Range range : unit.ranges(unit.root())) unit_ranges_.add(range, units_.size());
    units_.push_back(unit);
  }
  unit_ranges_.sort();
  code_.resize(units_.size());
}

const Symbolizer::Code& Symbolizer::code_of(size_t unit_index) {
  if (code_[unit_index]) return *code_[unit_index];
  const dwarf::Unit& unit = units_[unit_index];
  Code& code = *(code_[unit_index] = std::make_unique<Code>(Code{dwarf::LineTable(unit)}));
  std::vector<size_t> enclosing{kNoScope};  // for each open list of children
  for (ByteReader in = unit.children(); !in.done() && !enclosing.empty();) {
    const auto offset = static_cast<uint64_t>(in.rest().data() - sections_.info.data());
    const dwarf::Entry entry = unit.take_entry(in);
    size_t scope = enclosing.back();
    const bool is_function = entry.tag == dwarf::kSubprogram;
    const bool is_inlined = entry.tag == dwarf::kInlinedSubroutine && scope != kNoScope &&
                            code.scopes[scope].depth < kMaxInlineDepth;
    if (is_function || is_inlined) {
      const size_t parent = std::exchange(scope, code.scopes.size());
      code.scopes.push_back(is_function ? Scope{offset, kNoScope, scope, 0, 0, 0}
                                        : Scope{offset, parent, code.scopes[parent].function,
                                                code.scopes[parent].depth + 1,
                                                entry.call_file.number, entry.call_line.number});
      for (Range range : unit.ranges(entry)) {
        (is_function ? code.functions : code.inlined).add(range, scope);
      }
    }
    if (entry.has_children) enclosing.push_back(scope);
    if (!entry.tag) enclosing.pop_back();
  }
  code.functions.sort();
  code.inlined.sort();
  return code;
}

const Symbolizer::Name& Symbolizer::name_of(uint64_t entry_offset) {
  auto [known, is_new] = names_.try_emplace(entry_offset);
  Name& name = known->second;
  std::optional<uint64_t> offset = entry_offset;
  // The name may be on the inline function that this is a copy of, or on its declaration.
  for (int step = 0; is_new && offset && step < kMaxOriginSteps; ++step) {
    auto unit = std::ranges::upper_bound(units_, *offset, {}, &dwarf::Unit::offset);
    if (unit == units_.begin()) break;
    --unit;
    ByteReader in = dwarf::reader_at(sections_.info, *offset);
    const dwarf::Entry entry = unit->take_entry(in);
    if (std::string_view linkage = unit->text(entry.linkage_name); !linkage.empty()) {
      return name = {demangled(linkage), true};
    }
    if (name.text.empty()) name.text = demangled(unit->text(entry.name));
    offset = unit->target(entry.origin);
  }
  return name;
}

Location Symbolizer::locate_in(const Code& code, const RangeIndex<size_t>::Entry& function,
                               uint64_t address, const Symbol* symbol) {
  const Scope* scope = &code.scopes[function.value];
  for (const auto* entry : code.inlined.holding(address)) {
    const Scope& inlined = code.scopes[entry->value];
    if (inlined.function == function.value && inlined.depth > scope->depth) scope = &inlined;
  }
  Location location{std::vector<SourceFrame>(scope->depth + 1), address == function.range.start};
  add_line(location.frames.back(), code.lines, address, function.range);
  for (; scope->depth; scope = &code.scopes[scope->parent]) {
    const std::string& name = name_of(scope->entry_offset).text;
    location.frames[scope->depth].function = name.empty() ? "(inlined)" : name;
    location.frames[scope->depth - 1].file = code.lines.path(scope->call_file);
    location.frames[scope->depth - 1].line = static_cast<uint32_t>(scope->call_line);
  }
  // DWARF leaves out the scope and the parameters of a C++ function that is local to its file.
  const Name& name = name_of(scope->entry_offset);
  const bool symbol_says_more =
      symbol && (name.text.empty() || (!name.is_qualified && symbol->name.starts_with("_Z")));
  location.frames[0].function = symbol_says_more ? function_of(*symbol) : name.text;
  return location;
}

Location Symbolizer::locate(uint64_t address) {
  if (elf_.bytes_at(address).empty()) return {};
  const Symbol* symbol = elf_.symbol_at(address);
  SourceFrame frame;
  for (const auto* unit : unit_ranges_.holding(address)) {
    const Code& code = code_of(unit->value);
    const auto functions = code.functions.holding(address);
    for (const auto* function : functions) {
      if (is_stale(function->range, symbol)) continue;
      Location location = locate_in(code, *function, address, symbol);
      if (!location.frames[0].function.empty()) return location;
    }
    // Assembly has lines, and often no functions.
    if (!frame.line && functions.empty()) add_line(frame, code.lines, address, {});
  }
  if (!symbol) return {};
  frame.function = function_of(*symbol);
  return {{frame}, address == symbol->range.start};
}

}  // namespace traceglass::riscv
