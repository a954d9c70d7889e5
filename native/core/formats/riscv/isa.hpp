// What an instruction is, from its bits or from its text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace traceglass::riscv {

inline constexpr int kReturnAddress = 1, kAlternateLink = 5;  // ra and t0

inline bool is_compressed(uint32_t word) { return (word & 3) != 3; }

// The 32-bit instruction that a word stands for; 0 if it is a compressed one that is not known.
uint32_t expand(uint32_t word, int xlen);

struct Assembly {
  std::string mnemonic, operands;
};
// For RV32 and RV64 with I, M, A, F, D, Zicsr, Zba, Zbb and Zbs, and the privileged instructions.
std::optional<Assembly> disassemble(uint32_t expanded);

// x0 to x31 are 0 to 31, and f0 to f31 are 32 to 63, by either kind of name.
std::optional<int> register_number(std::string_view name);
std::string_view register_name(int number);

// How an instruction can change the PC.
struct Flow {
  enum Kind : uint8_t { none, branch, jump, indirect_jump, trap, trap_return, loop_setup };
  Kind kind = none;
  int link = 0, base = 0;              // the registers of a jump
  std::optional<int32_t> offset = {};  // from the PC, or for an indirect jump from `base`

  bool is_call() const { return link == kReturnAddress || link == kAlternateLink; }
  bool is_return() const {
    return kind == indirect_jump && link == 0 && (base == kReturnAddress || base == kAlternateLink);
  }
};
Flow flow_of(uint32_t expanded);
// For GVSOC's long lines, which have no word.
Flow flow_of(std::string_view base_mnemonic, std::string_view operands);

// The plain instruction behind a compressed one or an alias: addi for c.li, jalr for ret.
std::string base_mnemonic(std::string_view mnemonic, uint32_t expanded);

struct InstructionClass {
  std::string_view name;
  uint32_t color;
};
const InstructionClass& class_of(std::string_view base_mnemonic);

}  // namespace traceglass::riscv
