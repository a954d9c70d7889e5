// Text for the logs that hold only words. Offsets count from the instruction, as in RI5CY's logs.

#include <cstdio>
#include <initializer_list>

#include "formats/riscv/encoding.hpp"
#include "formats/riscv/isa.hpp"

namespace traceglass::riscv {
namespace {

using std::string, std::to_string;
using Result = std::optional<Assembly>;

string x(int number) { return string(register_name(number)); }
string f(int number) { return x(32 + number); }
string at(int32_t offset, int base) { return to_string(offset).append("(").append(x(base)) + ")"; }

string hex(uint32_t value) {
  char text[16];
  std::snprintf(text, sizeof text, "0x%x", value);
  return text;
}

// The word at an index in a list of them, where "-" is a gap.
string pick(std::string_view names, uint32_t index) {
  for (; index; --index) {
    const size_t space = names.find(' ');
    if (space == names.npos) return {};
    names.remove_prefix(space + 1);
  }
  names = names.substr(0, names.find(' '));
  return string(names == "-" ? "" : names);
}

Result make(string mnemonic, std::initializer_list<string> operands = {},
            std::string_view suffix = "") {
  if (mnemonic.empty()) return std::nullopt;
  Assembly assembly{mnemonic.append(suffix), {}};
  for (const string& operand : operands) {
    assembly.operands.append(assembly.operands.empty() ? "" : ", ").append(operand);
  }
  return assembly;
}

Result with_registers(Word w) {
  struct Group {
    uint32_t funct7;
    const char *whole, *word;
  };
  static constexpr Group kGroups[] = {
      {0x00, "add sll slt sltu xor srl or and", "addw sllw - - - srlw"},
      {0x01, "mul mulh mulhsu mulhu div divu rem remu", "mulw - - - divw divuw remw remuw"},
      {0x04, "- - - - zext.h", "add.uw - - - zext.h"},
      {0x05, "- clmul clmulr clmulh min minu max maxu", ""},
      {0x10, "- - sh1add - sh2add - sh3add", "- - sh1add.uw - sh2add.uw - sh3add.uw"},
      {0x14, "- bset", ""},
      {0x20, "sub - - - xnor sra orn andn", "subw - - - - sraw"},
      {0x24, "- bclr - - - bext", ""},
      {0x30, "- rol - - - ror", "- rolw - - - rorw"},
      {0x34, "- binv", ""},
  };
  for (const auto& [funct7, whole, word] : kGroups) {
    if (funct7 != w.funct7()) continue;
    const string name = pick(w.opcode() == kOp ? whole : word, w.funct3());
    if (name == "zext.h") return make(name, {x(w.rd()), x(w.rs1())});
    return make(name, {x(w.rd()), x(w.rs1()), x(w.rs2())});
  }
  return std::nullopt;
}

Result with_immediate(Word w) {
  const char* suffix = w.opcode() == kOpImm32 ? "w" : "";
  const string rd = x(w.rd()), rs1 = x(w.rs1());
  if (w.funct3() % 4 != 1) {
    const char* names = *suffix ? "addi" : "addi - slti sltiu xori - ori andi";
    return make(pick(names, w.funct3()), {rd, rs1, to_string(w.immediate())}, suffix);
  }
  const bool is_left = w.funct3() == 1;
  const uint32_t funct6 = w.funct7() >> 1, amount = bits(w.all, 25, 20);
  auto shift = [&](const char* left, const char* right) {
    return make(is_left ? left : right, {rd, rs1, to_string(amount)}, suffix);
  };
  switch (funct6) {
    case 0x00:
      return shift("slli", "srli");
    case 0x02:
      return make(is_left && *suffix ? "slli.uw" : "", {rd, rs1, to_string(amount)});
    case 0x0a:
      return is_left ? shift("bseti", "") : make("orc.b", {rd, rs1});
    case 0x10:
      return shift("", "srai");
    case 0x12:
      return shift("bclri", "bexti");
    case 0x18:
      if (!is_left) return shift("", "rori");
      return make(pick("clz ctz cpop - sext.b sext.h", amount), {rd, rs1}, suffix);
    case 0x1a:
      return is_left ? shift("binvi", "") : make("rev8", {rd, rs1});
    default:
      return std::nullopt;
  }
}

Result atomic(Word w) {
  if (w.funct3() != 2 && w.funct3() != 3) return std::nullopt;
  const uint32_t funct5 = w.funct7() >> 2;
  const string name = funct5 < 4 ? pick("amoadd amoswap lr sc", funct5)
                      : funct5 % 4
                          ? ""
                          : pick("- amoxor amoor amoand amomin amomax amominu amomaxu", funct5 / 4);
  const string address = string("(").append(x(w.rs1())) + ")";
  const char* suffix = w.funct3() == 2 ? ".w" : ".d";
  if (name == "lr") return make(name, {x(w.rd()), address}, suffix);
  return make(name, {x(w.rd()), x(w.rs2()), address}, suffix);
}

string float_type(uint32_t format) { return pick(".s .d .h .q", format); }

Result floating(Word w) {
  const uint32_t funct5 = w.funct7() >> 2, format = w.funct7() & 3, funct3 = w.funct3();
  const string type = float_type(format), integer = pick(".w .wu .l .lu", w.rs2());
  const string moved = pick(".w .d .h .q", format);
  const string rd = f(w.rd()), rs1 = f(w.rs1()), rs2 = f(w.rs2());
  switch (funct5) {
    case 0x04:
      return make(pick("fsgnj fsgnjn fsgnjx", funct3), {rd, rs1, rs2}, type);
    case 0x05:
      return make(pick("fmin fmax", funct3), {rd, rs1, rs2}, type);
    case 0x08:
      return make("fcvt" + type, {rd, rs1}, float_type(w.rs2()));
    case 0x0b:
      return make("fsqrt", {rd, rs1}, type);
    case 0x14:
      return make(pick("fle flt feq", funct3), {x(w.rd()), rs1, rs2}, type);
    case 0x18:
      return make("fcvt" + integer, {x(w.rd()), rs1}, type);
    case 0x1a:
      return make("fcvt" + type, {rd, x(w.rs1())}, integer);
    case 0x1c:
      return make(pick("fmv.x fclass", funct3), {x(w.rd()), rs1}, funct3 ? type : moved);
    case 0x1e:
      return make("fmv" + moved, {rd, x(w.rs1())}, ".x");
    default:
      return make(pick("fadd fsub fmul fdiv", funct5), {rd, rs1, rs2}, type);
  }
}

Result system(Word w) {
  static constexpr std::pair<uint32_t, const char*> kWhole[] = {
      {kEcall, "ecall"}, {kEbreak, "ebreak"}, {kUret, "uret"}, {kSret, "sret"},
      {kMret, "mret"},   {kDret, "dret"},     {kWfi, "wfi"}};
  for (const auto& [word, name] : kWhole) {
    if (w.all == word) return make(name);
  }
  if (w.funct3() == 0) return make(w.funct7() == 9 ? "sfence.vma" : "", {x(w.rs1()), x(w.rs2())});
  return make(
      pick("- csrrw csrrs csrrc - csrrwi csrrsi csrrci", w.funct3()),
      {x(w.rd()), hex(bits(w.all, 31, 20)), w.funct3() > 4 ? to_string(w.rs1()) : x(w.rs1())});
}

}  // namespace

Result disassemble(uint32_t expanded) {
  const Word w{expanded};
  auto named = [&](std::string_view names) { return pick(names, w.funct3()); };
  switch (w.opcode()) {
    case kLoad:
      return make(named("lb lh lw ld lbu lhu lwu"), {x(w.rd()), at(w.immediate(), w.rs1())});
    case kLoadFloat:
      return make(named("- flh flw fld flq"), {f(w.rd()), at(w.immediate(), w.rs1())});
    case kStore:
      return make(named("sb sh sw sd"), {x(w.rs2()), at(w.store_offset(), w.rs1())});
    case kStoreFloat:
      return make(named("- fsh fsw fsd fsq"), {f(w.rs2()), at(w.store_offset(), w.rs1())});
    case kFence:
      return make(named("fence fence.i"));
    case kOpImm:
    case kOpImm32:
      return with_immediate(w);
    case kOp:
    case kOp32:
      return with_registers(w);
    case kLui:
    case kAuipc:
      return make(w.opcode() == kLui ? "lui" : "auipc", {x(w.rd()), hex(expanded >> 12)});
    case kAtomic:
      return atomic(w);
    case kMadd:
    case kMsub:
    case kNmsub:
    case kNmadd:
      return make(pick("fmadd fmsub fnmsub fnmadd", bits(expanded, 3, 2)),
                  {f(w.rd()), f(w.rs1()), f(w.rs2()), f(static_cast<int>(expanded >> 27))},
                  float_type(w.funct7() & 3));
    case kOpFloat:
      return floating(w);
    case kBranch:
      return make(named("beq bne - - blt bge bltu bgeu"),
                  {x(w.rs1()), x(w.rs2()), to_string(w.branch_offset())});
    case kJalr:
      return make(named("jalr"), {x(w.rd()), at(w.immediate(), w.rs1())});
    case kJal:
      return make("jal", {x(w.rd()), to_string(w.jump_offset())});
    case kSystem:
      return system(w);
    default:
      return std::nullopt;
  }
}

}  // namespace traceglass::riscv
