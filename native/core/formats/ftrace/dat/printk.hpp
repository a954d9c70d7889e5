// The kernel's printf formats.
#pragma once

#include "formats/ftrace/dat/addresses.hpp"

namespace traceglass::ftrace {

// Such as %-08llx or %pS.
struct Conversion {
  Text flags;      // with the width and the precision
  Text length;     // "", "h", "ll", "z"...
  char kind;       // 0 at the end of the format
  Text extension;  // what follows %p

  bool is_symbol() const {
    return kind == 'p' && !extension.empty() && contains("sSfFB", extension.substr(0, 1));
  }
  bool shows_offset() const { return extension[0] < 'a'; }
};

// Removes a conversion and the text before it, which is appended to `literal`.
Conversion take_conversion(Text& format, std::string& literal);

// Formats the arguments as trace_printk packed them: aligned to 4 bytes at most, strings in place.
void append_printk(std::string& out, Text format, Text arguments, ByteOrder order, size_t long_size,
                   Addresses& addresses);

}  // namespace traceglass::ftrace
