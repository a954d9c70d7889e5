#include "formats/riscv/isa.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "formats/riscv/encoding.hpp"

namespace traceglass::riscv {
namespace {

constexpr std::string_view kRegisters[64] = {
    "zero", "ra",  "sp",  "gp",  "tp",  "t0",  "t1",   "t2",   "s0",  "s1",  "a0",   "a1",  "a2",
    "a3",   "a4",  "a5",  "a6",  "a7",  "s2",  "s3",   "s4",   "s5",  "s6",  "s7",   "s8",  "s9",
    "s10",  "s11", "t3",  "t4",  "t5",  "t6",  "ft0",  "ft1",  "ft2", "ft3", "ft4",  "ft5", "ft6",
    "ft7",  "fs0", "fs1", "fa0", "fa1", "fa2", "fa3",  "fa4",  "fa5", "fa6", "fa7",  "fs2", "fs3",
    "fs4",  "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"};

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t start, end = 0; (start = text.find_first_not_of(separators, end)) != text.npos;) {
    end = std::min(text.find_first_of(separators, start), text.size());
    words.push_back(text.substr(start, end - start));
  }
  return words;
}

// `patterns` are words; one that ends in * is a prefix.
bool is_among(std::string_view name, std::string_view patterns) {
  return std::ranges::any_of(split(patterns, " "), [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

// PULP's extensions reuse encodings that the standard has since given to others.
bool is_from_pulp(std::string_view mnemonic) { return is_among(mnemonic, "p.* pv.* lp.* cv.*"); }

std::optional<int32_t> integer_of(std::string_view text) {
  int32_t value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string_view register_name(int number) { return kRegisters[number & 63]; }

std::optional<int> register_number(std::string_view name) {
  if (name.starts_with('x') || name.starts_with('f')) {
    if (auto number = integer_of(name.substr(1)); number && *number >= 0 && *number < 32) {
      return *number + (name[0] == 'f' ? 32 : 0);
    }
  }
  auto found = std::ranges::find(kRegisters, name == "fp" ? "s0" : name);
  if (found == std::end(kRegisters)) return std::nullopt;
  return static_cast<int>(found - kRegisters);
}

Flow flow_of(uint32_t expanded) {
  const Word word{expanded};
  if (word.opcode() == kJal) return {Flow::jump, word.rd(), 0, word.jump_offset()};
  if (word.opcode() == kJalr) return {Flow::indirect_jump, word.rd(), word.rs1(), word.immediate()};
  if (word.opcode() == kBranch) return {Flow::branch, 0, 0, word.branch_offset()};
  if (expanded == kEcall || expanded == kEbreak) return {Flow::trap};
  const bool returns =
      expanded == kUret || expanded == kSret || expanded == kMret || expanded == kDret;
  return {returns ? Flow::trap_return : Flow::none};
}

Flow flow_of(std::string_view mnemonic, std::string_view operands) {
  const std::vector<std::string_view> words = split(operands, ", ()");
  // GVSOC writes x0 as 0, and always names the link register first.
  auto register_at = [&](size_t i) {
    return i < words.size() ? register_number(words[i]).value_or(0) : 0;
  };
  const auto last_number = words.empty() ? std::nullopt : integer_of(words.back());
  if (mnemonic == "jal") return {Flow::jump, register_at(0), 0, last_number};
  if (mnemonic == "jalr") {
    return {Flow::indirect_jump, register_at(0), std::max(register_at(1), register_at(2))};
  }
  if (class_of(mnemonic).name == "branch") return {Flow::branch};
  if (is_among(mnemonic, "ecall ebreak")) return {Flow::trap};
  return {is_among(mnemonic, "uret sret mret dret") ? Flow::trap_return : Flow::none};
}

std::string base_mnemonic(std::string_view mnemonic, uint32_t expanded) {
  if (is_from_pulp(mnemonic)) return std::string(mnemonic);
  if (auto assembly = disassemble(expanded)) return assembly->mnemonic;
  static constexpr std::pair<const char*, const char*> kAliases[] = {
      {"addi", "li nop addi16sp addi4spn"},
      {"add", "mv"},
      {"jal", "j"},
      {"jalr", "jr ret"},
      {"beq", "beqz"},
      {"bne", "bnez"}};
  const bool is_short = mnemonic.starts_with("c.");
  if (is_short) mnemonic.remove_prefix(2);
  for (const auto& [base, aliases] : kAliases) {
    if (is_among(mnemonic, aliases)) return base;
  }
  if (is_short && mnemonic.ends_with("sp")) mnemonic.remove_suffix(2);
  return std::string(mnemonic);
}

const InstructionClass& class_of(std::string_view mnemonic) {
  struct Rule {
    InstructionClass gives;
    std::string_view patterns;
  };
  // The first that matches. Patterns are without the prefixes p. and cv.
  static constexpr Rule kRules[] = {
      {{"sleep", 0xffb8bec7}, "wfi elw wrs.*"},
      {{"load", 0xff6aa9e9}, "lb* lh* lw* ld flb flh flw fld flq vle* vls* vlu* vlo*"},
      {{"store", 0xff9b8ce6}, "sb sh sw sd fsb fsh fsw fsd fsq vse8* vse16* vse32* vse64* vsse*"},
      {{"atomic", 0xffd68ad6}, "amo* lr.* sc.*"},
      {{"branch", 0xfff0c05a}, "beq* bne* blt* bge*"},
      {{"jump", 0xfff09b5a}, "jal jalr"},
      {{"divide", 0xffe8706a}, "div* rem* fdiv* fsqrt*"},
      {{"multiply", 0xff52c2b8}, "mul* mac* msu*"},
      {{"hardware_loop", 0xffc9b27c}, "lp.* setup* start* end* count*"},
      {{"system", 0xffc79a8b}, "csr* ecall ebreak uret sret mret dret fence* sfence*"},
      {{"float", 0xffe88bb0}, "fa* fc* fe* fle* flt* fm* fn* fs*"},
      {{"vector", 0xffb5cc5c}, "pv.* v* dot* sdot* shuffle* pack*"},
      {{"other", 0xffa5a5a5}, "unknown INVALID illegal*"},
  };
  static constexpr InstructionClass kArithmetic{"arithmetic", 0xff86c98a};
  if (mnemonic.starts_with("p.") || mnemonic.starts_with("cv.")) {
    mnemonic.remove_prefix(mnemonic.find('.') + 1);
  }
  for (const Rule& rule : kRules) {
    if (is_among(mnemonic, rule.patterns)) return rule.gives;
  }
  return kArithmetic;
}

}  // namespace traceglass::riscv
