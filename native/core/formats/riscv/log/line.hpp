// What the lines of all simulators are turned into. docs/riscv.md lists their layouts.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace traceglass::riscv {

enum class Layout : uint8_t {
  rtl,  // RI5CY, CV32E40P and Ibex
  gvsoc_long,
  gvsoc_short,
  snitch,
  cva6_dasm,
  cva6_log,
  spike,
  commit,  // Spike's and CVA6's second line for an instruction, which has its effects
};

inline bool has_cycles(Layout layout) {
  return layout != Layout::spike && layout != Layout::commit;
}
inline bool has_time(Layout layout) { return has_cycles(layout) && layout != Layout::cva6_dasm; }

// How logged times become ticks.
struct TimeScale {
  int64_t tick_fs = 1000;
  int64_t bare_unit_fs = 1000;  // of a time without a unit
};

enum class Access : uint8_t { none, read, write, address, load, store, writeback };
inline constexpr std::string_view kAccessNames[] = {"",     "read",  "write",    "address",
                                                    "load", "store", "writeback"};

// The effects that nearly all instructions fit in. Each is a column of the store.
enum Slot : uint8_t { kRead1, kWritten, kRead2, kAddress, kOther, kSlots };
using Values = std::array<uint64_t, kSlots>;

struct Effect {
  Access access = Access::none;
  std::string_view name = {};  // of the register
  bool is_known = false;       // RTL prints x for what is undriven
};

// An effect that found no slot, or is wider than 64 bits.
struct ExtraEffect {
  Access access;
  std::string name, digits;
};

// All that stays the same each time that an instruction is logged.
struct Form {
  uint32_t id = 0;
  Layout layout = Layout::rtl;
  uint64_t pc = 0;
  bool has_wide_pc = false;  // printed with more than eight digits
  bool has_trapped = false;
  std::optional<uint32_t> word = {};
  std::string_view mnemonic = {}, operands = {};  // empty if the log has only the word
  std::string_view source = {};                   // GVSOC's function:line
  std::array<Effect, kSlots> effects = {};
};

// Appends what tells the effects of two forms apart.
inline void append_effects_key(std::string& key, const Form& form) {
  for (const auto& [access, name, is_known] : form.effects) {
    key.push_back(static_cast<char>('A' + 2 * static_cast<int>(access) + is_known));
    key.append(name).push_back('\n');
  }
}

// Its views last until the next piece of the log is fed.
struct Line {
  enum Kind : uint8_t {
    instruction,
    effects,  // more effects of the core's latest instruction
    trap,     // `text` is the cause
    symbol,   // `text` names the next instruction
  };
  Kind kind = instruction;
  bool has_bare_time = false;
  uint32_t number = 0;  // within its piece
  int64_t time = 0, cycle = 0;
  std::string_view core = {};  // where the log names it
  std::string_view text = {};  // of an instruction: the line from its PC on
  const Form* form = nullptr;
  Values values = {};
  uint32_t first_extra = 0, extra_count = 0;
};

}  // namespace traceglass::riscv
