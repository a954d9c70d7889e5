#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace traceglass {

enum class Severity { info, warning, error };

// One named kind of damage, or one assumption that had to be made.
struct Problem {
  std::string_view code;
  Severity severity;
  std::string_view message;
};

class Diagnostics {
 public:
  struct Entry {
    Severity severity;
    std::string message;
    std::string first_place;
    int64_t count;
  };

  // `place` says where it was seen, as in "at byte 120". Only the first one is kept.
  void report(const Problem& problem, std::string_view place = {}, int64_t count = 1) {
    if (count == 0) return;
    auto found = entries_.find(problem.code);
    if (found != entries_.end()) {
      found->second.count += count;
    } else {
      entries_.emplace(problem.code, Entry{problem.severity, std::string(problem.message),
                                           std::string(place), count});
    }
  }
  void report_at_byte(const Problem& problem, uint64_t offset, int64_t count = 1) {
    report(problem, entries_.contains(problem.code) ? "" : "at byte " + std::to_string(offset),
           count);
  }
  void merge(const Diagnostics& later) {
    for (const auto& [code, entry] : later.entries_) {
      report({code, entry.severity, entry.message}, entry.first_place, entry.count);
    }
  }

  const auto& entries() const { return entries_; }

 private:
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace traceglass
