// The C extension: each 16-bit instruction is short for a 32-bit one.

#include "formats/riscv/encoding.hpp"
#include "formats/riscv/isa.hpp"

namespace traceglass::riscv {
namespace {

constexpr uint32_t kSp = 2;

uint32_t i_type(Opcode opcode, uint32_t funct3, uint32_t rd, uint32_t rs1, uint32_t immediate) {
  return immediate << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode;
}
uint32_t r_type(Opcode opcode, uint32_t funct3, uint32_t funct7, uint32_t rd, uint32_t rs1,
                uint32_t rs2) {
  return i_type(opcode, funct3, rd, rs1, funct7 << 5 | rs2);
}

// In both quadrants with loads and stores, the low bits of funct3 say what is moved.
struct MemoryAccess {
  bool is_float, is_double;

  MemoryAccess(uint32_t funct3, int xlen)
      : is_float(funct3 % 4 == 1 || (funct3 % 4 == 3 && xlen == 32)),
        is_double(funct3 % 4 == 1 || (funct3 % 4 == 3 && xlen == 64)) {}

  uint32_t load(uint32_t rd, uint32_t base, uint32_t offset) const {
    return i_type(is_float ? kLoadFloat : kLoad, 2 + is_double, rd, base, offset);
  }
  uint32_t store(uint32_t source, uint32_t base, uint32_t offset) const {
    return r_type(is_float ? kStoreFloat : kStore, 2 + is_double, offset >> 5, offset & 31, base,
                  source);
  }
};

uint32_t jump(uint32_t c, uint32_t link) {
  const uint32_t offset =
      sign_extend(bits(c, 12, 12, 11) | bits(c, 11, 11, 4) | bits(c, 10, 9, 8) | bits(c, 8, 8, 10) |
                      bits(c, 7, 7, 6) | bits(c, 6, 6, 7) | bits(c, 5, 3, 1) | bits(c, 2, 2, 5),
                  12);
  return bits(offset, 20, 20, 31) | bits(offset, 10, 1, 21) | bits(offset, 11, 11, 20) |
         bits(offset, 19, 12, 12) | link << 7 | kJal;
}

uint32_t branch(uint32_t c, uint32_t funct3) {
  const uint32_t offset = sign_extend(bits(c, 12, 12, 8) | bits(c, 11, 10, 3) | bits(c, 6, 5, 6) |
                                          bits(c, 4, 3, 1) | bits(c, 2, 2, 5),
                                      9);
  return r_type(kBranch, funct3, bits(offset, 12, 12, 6) | bits(offset, 10, 5),
                bits(offset, 4, 1, 1) | bits(offset, 11, 11), 8 + bits(c, 9, 7), 0);
}

uint32_t short_immediate(uint32_t c) { return sign_extend(bits(c, 12, 12, 5) | bits(c, 6, 2), 6); }

uint32_t arithmetic(uint32_t c) {
  const uint32_t rd = 8 + bits(c, 9, 7), rs2 = 8 + bits(c, 4, 2), which = bits(c, 6, 5);
  const uint32_t group = bits(c, 11, 10), funct7 = which == 0 ? 0x20 : 0;
  if (group < 2) return i_type(kOpImm, 5, rd, rd, group << 10 | (short_immediate(c) & 63));
  if (group == 2) return i_type(kOpImm, 7, rd, rd, short_immediate(c));
  constexpr uint32_t kSubXorOrAnd[] = {0, 4, 6, 7};
  if (!bits(c, 12, 12)) return r_type(kOp, kSubXorOrAnd[which], funct7, rd, rd, rs2);
  return which < 2 ? r_type(kOp32, 0, funct7, rd, rd, rs2) : 0;
}

uint32_t quadrant0(uint32_t c, uint32_t funct3, int xlen) {
  const uint32_t data = 8 + bits(c, 4, 2), base = 8 + bits(c, 9, 7);
  if (funct3 == 0) {
    const uint32_t offset =
        bits(c, 12, 11, 4) | bits(c, 10, 7, 6) | bits(c, 6, 6, 2) | bits(c, 5, 5, 3);
    return offset ? i_type(kOpImm, 0, data, kSp, offset) : 0;
  }
  if (funct3 == 4) return 0;
  const MemoryAccess access(funct3, xlen);
  const uint32_t offset =
      bits(c, 12, 10, 3) |
      (access.is_double ? bits(c, 6, 5, 6) : bits(c, 6, 6, 2) | bits(c, 5, 5, 6));
  return funct3 < 4 ? access.load(data, base, offset) : access.store(data, base, offset);
}

uint32_t quadrant1(uint32_t c, uint32_t funct3, int xlen) {
  const uint32_t rd = bits(c, 11, 7), immediate = short_immediate(c);
  switch (funct3) {
    case 0:
      return i_type(kOpImm, 0, rd, rd, immediate);
    case 1:
      return xlen == 32 ? jump(c, kReturnAddress) : i_type(kOpImm32, 0, rd, rd, immediate);
    case 2:
      return i_type(kOpImm, 0, rd, 0, immediate);
    case 3:
      if (rd != kSp) return immediate << 12 | rd << 7 | kLui;
      return i_type(kOpImm, 0, kSp, kSp,
                    sign_extend(bits(c, 12, 12, 9) | bits(c, 6, 6, 4) | bits(c, 5, 5, 6) |
                                    bits(c, 4, 3, 7) | bits(c, 2, 2, 5),
                                10));
    case 4:
      return arithmetic(c);
    case 5:
      return jump(c, 0);
    default:
      return branch(c, funct3 - 6);
  }
}

uint32_t quadrant2(uint32_t c, uint32_t funct3, int xlen) {
  const uint32_t rd = bits(c, 11, 7), rs2 = bits(c, 6, 2), high_bit = bits(c, 12, 12);
  if (funct3 == 0) return i_type(kOpImm, 1, rd, rd, short_immediate(c) & 63);
  if (funct3 == 4) {
    if (rs2) return r_type(kOp, 0, 0, rd, high_bit ? rd : 0, rs2);
    return rd ? i_type(kJalr, 0, high_bit, rd, 0) : high_bit ? uint32_t{kEbreak} : 0;
  }
  const MemoryAccess access(funct3, xlen);
  if (funct3 < 4) {
    const uint32_t offset = access.is_double ? bits(c, 6, 5, 3) | bits(c, 4, 2, 6)
                                             : bits(c, 6, 4, 2) | bits(c, 3, 2, 6);
    return access.load(rd, kSp, high_bit << 5 | offset);
  }
  return access.store(rs2, kSp,
                      access.is_double ? bits(c, 12, 10, 3) | bits(c, 9, 7, 6)
                                       : bits(c, 12, 9, 2) | bits(c, 8, 7, 6));
}

}  // namespace

uint32_t expand(uint32_t word, int xlen) {
  if (!is_compressed(word)) return word;
  constexpr uint32_t (*kQuadrants[])(uint32_t, uint32_t, int) = {quadrant0, quadrant1, quadrant2};
  return kQuadrants[word & 3](word, bits(word, 15, 13), xlen);
}

}  // namespace traceglass::riscv
