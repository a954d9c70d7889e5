#include "formats/riscv/program.hpp"

#include <cinttypes>
#include <cstdio>

#include "formats/riscv/log/cursor.hpp"

namespace traceglass::riscv {
namespace {

constexpr Problem kNoElf{"no_elf", Severity::info,
                         "Functions go by their addresses; --elf gives names and source lines"};
constexpr Problem kOtherMachine{
    "elf_mismatch", Severity::warning,
    "The ELF is not a RISC-V program, so functions go by their addresses"};
constexpr Problem kMostlyOutside{
    "elf_mismatch", Severity::warning,
    "The ELF does not match the trace: most of the instructions that ran lie outside it"};
constexpr Problem kDiffers{"elf_mismatch", Severity::warning,
                           "The ELF does not match the trace: it has other instructions at the "
                           "same addresses, so names and lines may be wrong. Was it rebuilt?"};
constexpr Problem kModified{
    "modified_code", Severity::info,
    "An instruction differs from the ELF's; the program may have written it"};
constexpr Problem kOutside{"outside_elf", Severity::info,
                           "An instruction lies outside the ELF, as those of a boot ROM do"};
constexpr Problem kStripped{"no_symbols", Severity::warning,
                            "The ELF has no symbols; give the one from before it was stripped"};
constexpr Problem kNoLines{"no_debug_info", Severity::info,
                           "The ELF has no source lines or inlined functions; compile with -g"};
constexpr Problem kDamagedElf{"damaged_elf", Severity::warning,
                              "The ELF is damaged, so some names or lines may be missing"};

// A runtime may patch its vector table, but a rebuild changes more than this.
constexpr int64_t kPatchedOneIn = 200;

std::string with_single_spaces(std::string_view text) {
  std::string spaced;
  for (Cursor in(text); !in.done();) spaced.append(spaced.empty() ? "" : " ").append(in.word());
  return spaced;
}

// "main:12", or "-:0"
SourceFrame logged_frame(std::string_view source) {
  const size_t colon = source.rfind(':');
  if (colon == source.npos || source.starts_with("-:")) return {};
  const auto line = Cursor(source.substr(colon + 1)).decimal().value_or(0);
  return {std::string(source.substr(0, colon)), {}, static_cast<uint32_t>(line)};
}

}  // namespace

std::string address_text(uint64_t address) {
  char text[24];
  std::snprintf(text, sizeof text, "0x%08" PRIx64, address);
  return text;
}

Program::Program(int elf_fd, Unpack unpack) {
  functions_.intern({});  // kNoFunction
  if (elf_fd < 0) return;
  symbolizer_ = std::make_unique<Symbolizer>(elf_fd, std::move(unpack));
  is_for_another_machine_ = !symbolizer_->elf().is_riscv();
  if (is_for_another_machine_) symbolizer_.reset();
}

uint64_t Program::pc_of(const Form& form) const {
  const bool is_extended = !has_cycles(form.layout) && form.pc >> 31 == UINT64_MAX >> 31;
  return is_extended && !(symbolizer_ && symbolizer_->elf().is_64_bit()) ? form.pc & UINT32_MAX
                                                                         : form.pc;
}

int Program::xlen_of(const Form& form) const {
  if (symbolizer_) return symbolizer_->elf().is_64_bit() ? 64 : 32;
  // One encoding is a call on RV32 and an addition on RV64.
  if (form.mnemonic.ends_with("jal") || pc_of(form) != form.pc) return 32;
  return form.has_wide_pc || form.layout == Layout::cva6_dasm || form.mnemonic.ends_with("addiw")
             ? 64
             : 32;
}

std::optional<uint32_t> Program::check_against_elf(const Form& form, uint64_t pc) {
  const std::string_view bytes = symbolizer_->elf().bytes_at(pc).substr(0, 4);
  if (bytes.size() < 2) {
    if (!outside_++) first_outside_ = pc;
    return std::nullopt;
  }
  uint32_t word = load<uint16_t>(bytes.data());
  if (!is_compressed(word) && bytes.size() == 4) word = load<uint32_t>(bytes.data());
  const uint32_t expanded = expand(word, xlen_of(form));
  bool agrees = true;
  if (form.word) {
    const uint32_t logged = is_compressed(*form.word) ? *form.word & 0xffff : *form.word;
    agrees = logged == word || logged == expanded || !expanded;
  } else if (form.layout == Layout::gvsoc_long) {
    agrees = form.mnemonic.starts_with("c.") == is_compressed(word) &&
             &class_of(base_mnemonic(form.mnemonic, expanded)) ==
                 &class_of(base_mnemonic(form.mnemonic, 0));
  }
  if (agrees) return word;
  if (!differing_++) first_differing_ = pc;
  return std::nullopt;
}

Instruction Program::decode(const Form& form) {
  Instruction made{static_cast<uint32_t>(instructions_.size()), pc_of(form), form.word};
  const auto in_elf = symbolizer_ ? check_against_elf(form, made.pc) : std::nullopt;
  const auto word = in_elf ? in_elf : form.word;
  const uint32_t expanded = word ? expand(*word, xlen_of(form)) : 0;
  if (form.mnemonic.starts_with("c.") || (word && is_compressed(*word))) {
    made.length = 2;
  } else if (in_elf) {
    made.length = 4;
  }
  if (xlen_of(form) == 32) made.address_mask = UINT32_MAX;

  made.mnemonic = form.mnemonic;
  made.operands = with_single_spaces(form.operands);
  if (made.mnemonic.empty()) {
    const Assembly assembly =
        disassemble(expanded).value_or(Assembly{"unknown", word ? address_text(*word) : ""});
    made.mnemonic = assembly.mnemonic;
    made.operands = assembly.operands;
  }
  made.base_mnemonic = base_mnemonic(made.mnemonic, expanded);
  made.kind = &class_of(made.base_mnemonic);
  made.flow = expanded ? flow_of(expanded) : flow_of(made.base_mnemonic, made.operands);
  // CORE-V's branches on an immediate have a custom opcode.
  if (made.kind->name == "branch") made.flow.kind = Flow::branch;
  if (made.kind->name == "hardware_loop") made.flow.kind = Flow::loop_setup;

  made.logged = logged_frame(form.source);
  if (symbolizer_) made.location = symbolizer_->locate(made.pc);
  if (!made.location.frames.empty())
    made.function = function_named(made.location.frames[0].function);
  return made;
}

const Instruction& Program::find_or_add(const Form& form) {
  const uint64_t numbers[] = {pc_of(form), form.word ? *form.word : UINT64_MAX};
  std::string key(bytes_of(numbers));
  key.append(form.mnemonic).append(" ").append(with_single_spaces(form.operands));
  const uint32_t id = keys_.intern(key);
  if (id == instructions_.size()) instructions_.push_back(decode(form));
  return instructions_[id];
}

void Program::report(Diagnostics& diagnostics) const {
  if (instructions_.empty()) return;
  if (!symbolizer_) return diagnostics.report(is_for_another_machine_ ? kOtherMachine : kNoElf);
  const auto total = static_cast<int64_t>(instructions_.size());
  const bool is_patched = differing_ * kPatchedOneIn <= total - outside_;
  diagnostics.report(is_patched ? kModified : kDiffers, "at " + address_text(first_differing_),
                     differing_);
  diagnostics.report(2 * outside_ > total ? kMostlyOutside : kOutside,
                     "at " + address_text(first_outside_), outside_);
  if (symbolizer_->is_damaged()) {
    diagnostics.report(kDamagedElf);
  } else if (!symbolizer_->has_lines()) {
    diagnostics.report(symbolizer_->elf().has_symbols() ? kNoLines : kStripped);
  }
}

}  // namespace traceglass::riscv
