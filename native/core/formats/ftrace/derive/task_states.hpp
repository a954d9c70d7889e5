// The letters for sched_switch's prev_state, whose bits differ between kernels.
#pragma once

#include <vector>

#include "formats/ftrace/scanning.hpp"

namespace traceglass::ftrace {

class TaskStates {
 public:
  // Reads the pairs { 0x02, "D" }. Without any, the bits are those of Linux 4.14 and later.
  explicit TaskStates(Text print_format = {}) {
    for (Text rest = after(print_format, "__print_flags"); !(rest = after(rest, "{")).empty();) {
      skip_blanks(rest);
      const auto bit = take_literal(rest);
      Text letter = after(rest, "\"");
      if (bit) letters_.emplace_back(*bit, take_until(letter, '"'));
    }
    if (!letters_.empty()) return;
    for (char letter : Text("SDTtXZPI")) {
      letters_.emplace_back(int64_t{1} << letters_.size(), std::string(1, letter));
    }
  }

  // Valid until the next call. Every kernel marks preemption with a bit that has no letter.
  Text name(int64_t state) {
    name_.clear();
    for (const auto& [bit, letter] : letters_) {
      if (state & bit) name_.append(name_.empty() ? "" : "|").append(letter);
    }
    return !name_.empty() ? Text(name_) : state ? "R+" : "R";
  }

 private:
  std::vector<std::pair<int64_t, std::string>> letters_;
  std::string name_;
};

}  // namespace traceglass::ftrace
