// What kernel addresses stand for: functions, and the strings that trace_printk keeps.
#pragma once

#include "formats/ftrace/dat/contents.hpp"

namespace traceglass::ftrace {

// Each table is parsed when it is first needed.
class Addresses {
 public:
  explicit Addresses(const Contents& contents) : contents_(contents) {}

  // "schedule", "schedule+0x1c", or the address in hexadecimal.
  void append_symbol(std::string& out, uint64_t address, bool with_offset);
  // Null if the trace does not hold it.
  const std::string* string_at(uint64_t address);

 private:
  struct Symbol {
    uint64_t address;
    Text name;
  };

  void load_symbols();
  void load_strings();

  const Contents& contents_;
  bool has_symbols_ = false, has_strings_ = false;
  std::string symbol_text_;
  std::vector<Symbol> symbols_;
  std::array<uint32_t, 4096> recent_{};  // places in symbols_, by a hash of the address
  std::unordered_map<uint64_t, std::string> strings_;
};

}  // namespace traceglass::ftrace
