#pragma once

#include <cstdint>
#include <string_view>

#include "util/bytes.hpp"

namespace traceglass {

inline uint64_t hash_pair(uint64_t a, uint64_t b) {
  __uint128_t product = static_cast<__uint128_t>(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd6e8feb86659fd93);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

inline uint64_t hash_bytes(std::string_view text, uint64_t seed = 0) {
  const char* at = text.data();
  size_t left = text.size();
  uint64_t state = seed + left * 0xa3b195354a39b70d;
  for (; left > 16; at += 16, left -= 16) {
    state = hash_pair(load<uint64_t>(at), load<uint64_t>(at + 8) ^ state);
  }
  uint64_t a = 0, b = 0;
  if (left >= 8) {
    a = load<uint64_t>(at), b = load<uint64_t>(at + left - 8);
  } else if (left >= 4) {
    a = load<uint32_t>(at), b = load<uint32_t>(at + left - 4);
  } else {
    for (size_t i = 0; i < left; ++i) a = a << 8 | static_cast<uint8_t>(at[i]);
  }
  return hash_pair(hash_pair(a, b ^ state), state);
}

}  // namespace traceglass
