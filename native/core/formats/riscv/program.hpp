#pragma once

#include <deque>
#include <unordered_map>

#include "formats/riscv/isa.hpp"
#include "formats/riscv/log/line.hpp"
#include "formats/riscv/symbols/symbolizer.hpp"
#include "ingest/diagnostics.hpp"
#include "util/interner.hpp"

namespace traceglass::riscv {

using FunctionId = uint32_t;
inline constexpr FunctionId kNoFunction = 0;

// What is known of an instruction before it runs.
struct Instruction {
  uint32_t id;
  uint64_t pc;
  std::optional<uint32_t> word;  // as logged
  uint8_t length = 0;            // 0 if it may be 2 or 4: some logs expand compressed words
  std::string mnemonic = {}, operands = {}, base_mnemonic = {};
  const InstructionClass* kind = nullptr;
  Flow flow = {};
  Location location = {};
  FunctionId function = kNoFunction;  // if the ELF names it
  SourceFrame logged = {};            // the innermost function, if the log names it
  uint64_t address_mask = UINT64_MAX;

  bool is_followed_by(uint64_t next) const {
    return length ? next == pc + length : next == pc + 2 || next == pc + 4;
  }
};

// The instructions of a log, each looked up once, and how well they agree with the ELF.
class Program {
 public:
  // `elf_fd` is -1 if there is no ELF.
  Program(int elf_fd, Unpack unpack);

  const Instruction& instruction_of(const Form& form) {
    if (form.id >= by_form_.size()) by_form_.resize(form.id + 1);
    const Instruction*& known = by_form_[form.id];
    return *(known ? known : known = &find_or_add(form));
  }
  // A PC as the ELF has it: Spike extends the sign of those of RV32.
  uint64_t pc_of(const Form& form) const;

  FunctionId function_named(std::string_view name) { return functions_.intern(name); }
  // Valid until the next new name.
  std::string_view name_of(FunctionId function) const { return functions_[function]; }

  void report(Diagnostics& diagnostics) const;

 private:
  const Instruction& find_or_add(const Form& form);
  Instruction decode(const Form& form);
  int xlen_of(const Form& form) const;
  // Gives the ELF's word for an instruction, unless the log has another there.
  std::optional<uint32_t> check_against_elf(const Form& form, uint64_t pc);

  std::unique_ptr<Symbolizer> symbolizer_;
  bool is_for_another_machine_ = false;
  std::vector<const Instruction*> by_form_;
  Interner keys_, functions_;
  std::deque<Instruction> instructions_;
  int64_t outside_ = 0, differing_ = 0;
  uint64_t first_outside_ = 0, first_differing_ = 0;
};

// As in 0x1c008080.
std::string address_text(uint64_t address);

}  // namespace traceglass::riscv
