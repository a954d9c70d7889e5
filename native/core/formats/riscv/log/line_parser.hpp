#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include "formats/riscv/log/tail.hpp"
#include "util/interner.hpp"

namespace traceglass::riscv {

// Turns lines into Lines, on one thread.
//
// A program runs few instructions many times, and from the PC on their lines differ only in the
// digits of values. So each line that is taken apart leaves a stencil, and the lines that fit one
// cost a comparison and the reading of those digits.
class LineParser {
 public:
  // Parsers that work on one log number their forms from one counter.
  LineParser(TimeScale scale, std::atomic<uint32_t>& form_count)
      : scale_(scale), form_count_(form_count), stencils_(kStencils) {}

  Verdict parse(std::string_view text, Line& line, std::vector<ExtraEffect>& extras);

 private:
  static constexpr size_t kStencils = 1 << 16;
  static constexpr size_t kMinStencilBytes = 16, kMaxStencilBytes = 256;

  struct Stencil {
    const Form* form;
    std::string text, mask;  // the mask is zero where the digits of a value stand
    std::array<uint8_t, kSlots> starts = {}, lengths = {};

    bool read(std::string_view tail, Values& values) const;
  };

  const Form& keep(Form form);
  std::string_view keep(std::string_view text) { return texts_.emplace_back(text); }
  static std::unique_ptr<Stencil> stencil_of(std::string_view text, const Tail& tail, const Form&);

  TimeScale scale_;
  std::atomic<uint32_t>& form_count_;
  std::vector<std::unique_ptr<Stencil>> stencils_;
  std::string key_;
  Interner keys_;
  std::deque<Form> forms_;
  std::deque<std::string> texts_;
};

}  // namespace traceglass::riscv
