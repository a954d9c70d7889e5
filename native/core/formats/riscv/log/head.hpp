#pragma once

#include "formats/riscv/log/line.hpp"

namespace traceglass::riscv {

enum class Verdict : uint8_t {
  line,      // it has something for the reader
  expected,  // a header, a blank line, or a line that repeats what others say
  foreign,   // some other output
  malformed,
};

// Reads what comes before the PC, and so finds the layout. It sets the kind, the time, the cycle,
// the core and the text of `line`; `source` gets GVSOC's function:line.
Verdict read_head(std::string_view text, const TimeScale& scale, Line& line, Layout& layout,
                  std::string_view& source);

// The first line of an RTL log.
bool is_header(std::string_view text);

}  // namespace traceglass::riscv
