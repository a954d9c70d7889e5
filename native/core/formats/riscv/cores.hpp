// What the importer and the converter both do with the lines of a log that may hold many cores.
#pragma once

#include "formats/riscv/log/line.hpp"
#include "util/errors.hpp"
#include "util/interner.hpp"

namespace traceglass::riscv {

// A short name for a core, from a GVSOC path or a Spike number.
inline std::string core_name(std::string_view logged) {
  if (!logged.starts_with('/')) return std::string("hart ").append(logged);
  for (std::string_view prefix : {"/sys", "/board", "/chip"}) {
    if (logged.starts_with(prefix) && logged.substr(prefix.size()).starts_with('/')) {
      logged.remove_prefix(prefix.size());
    }
  }
  return std::string(logged.substr(1));
}

// Numbers the cores of a log in the order that they appear.
class CoreNumbers {
 public:
  // A line that names no core belongs to the one before.
  uint32_t of(const Line& line) {
    if (names_.size() && (line.core.empty() || line.core == names_[latest_])) return latest_;
    latest_ = names_.intern(line.core);
    if (latest_ == kMaxCores)
      throw InputError("it names more than 4,096 cores, which is the limit");
    return latest_;
  }

 private:
  static constexpr uint32_t kMaxCores = 4096;

  Interner names_;
  uint32_t latest_ = 0;
};

// Whether a line only adds the effects to the one before, which is of the same instruction.
inline bool is_commit_of(const Line& line, const Form* earlier) {
  return earlier && earlier->layout == Layout::spike && line.form->layout == Layout::commit &&
         static_cast<uint32_t>(earlier->pc) == static_cast<uint32_t>(line.form->pc);
}

}  // namespace traceglass::riscv
