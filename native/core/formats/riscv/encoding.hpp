// The fields of an instruction word.
#pragma once

#include <cstdint>

namespace traceglass::riscv {

// clang-format off
enum Opcode : uint32_t {
  kLoad = 0x03, kLoadFloat = 0x07, kFence = 0x0f, kOpImm = 0x13, kAuipc = 0x17, kOpImm32 = 0x1b,
  kStore = 0x23, kStoreFloat = 0x27, kAtomic = 0x2f, kOp = 0x33, kLui = 0x37, kOp32 = 0x3b,
  kMadd = 0x43, kMsub = 0x47, kNmsub = 0x4b, kNmadd = 0x4f, kOpFloat = 0x53, kBranch = 0x63,
  kJalr = 0x67, kJal = 0x6f, kSystem = 0x73,
};
enum SystemWord : uint32_t {
  kEcall = 0x00000073, kEbreak = 0x00100073, kUret = 0x00200073, kSret = 0x10200073,
  kWfi = 0x10500073, kMret = 0x30200073, kDret = 0x7b200073,
};
// clang-format on

// Bits `high` down to `low`, moved to start at bit `to`.
constexpr uint32_t bits(uint32_t word, int high, int low, int to = 0) {
  return (word >> low & ((2u << (high - low)) - 1)) << to;
}
constexpr int32_t sign_extend(uint32_t value, int width) {
  return static_cast<int32_t>(value << (32 - width)) >> (32 - width);
}

struct Word {
  uint32_t all;

  uint32_t opcode() const { return bits(all, 6, 0); }
  uint32_t funct3() const { return bits(all, 14, 12); }
  uint32_t funct7() const { return bits(all, 31, 25); }
  int rd() const { return static_cast<int>(bits(all, 11, 7)); }
  int rs1() const { return static_cast<int>(bits(all, 19, 15)); }
  int rs2() const { return static_cast<int>(bits(all, 24, 20)); }

  int32_t immediate() const { return sign_extend(bits(all, 31, 20), 12); }
  int32_t store_offset() const { return sign_extend(bits(all, 31, 25, 5) | bits(all, 11, 7), 12); }
  int32_t branch_offset() const {
    return sign_extend(
        bits(all, 31, 31, 12) | bits(all, 7, 7, 11) | bits(all, 30, 25, 5) | bits(all, 11, 8, 1),
        13);
  }
  int32_t jump_offset() const {
    return sign_extend(bits(all, 31, 31, 20) | bits(all, 19, 12, 12) | bits(all, 20, 20, 11) |
                           bits(all, 30, 21, 1),
                       21);
  }
};

}  // namespace traceglass::riscv
