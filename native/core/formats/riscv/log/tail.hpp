#pragma once

#include "formats/riscv/log/head.hpp"

namespace traceglass::riscv {

// A line from its PC on, taken apart. The views point into the line.
struct Tail {
  Form form;
  bool is_instruction = true;  // or else it has only extra effects
  Values values = {};
  std::array<std::string_view, kSlots> digits = {};  // where the known values stand
  std::vector<ExtraEffect> extras;

  void add(Access access, std::string_view name, std::string_view value_digits);
};

Verdict read_tail(std::string_view text, Layout layout, Tail& tail);

// The mnemonic of a line's tail and all that follows it; empty if the log has only the word.
std::string_view from_mnemonic(std::string_view text, Layout layout);

}  // namespace traceglass::riscv
