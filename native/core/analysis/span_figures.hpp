// What a trace may know of a span besides its length: time off the CPU, tags and skipped calls.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace traceglass::analysis {

constexpr uint32_t kMaxTags = 16;  // the last one stands for all further ones

// The arguments off_cpu_ns, skipped, skipped_at_least, tag and tag_ns.
struct SpanFigures {
  int64_t off_cpu = -1, skipped = 0;
  uint32_t tags = 0;                                 // a bit for the span's own tag
  std::vector<std::pair<uint32_t, int64_t>> tag_ns;  // tagged time within its self time
};

class SpanFigureReader {
 public:
  // Valid until the next call.
  const SpanFigures& read(std::string_view args);
  std::vector<std::string> tag_names() const;
  uint32_t tag_of(std::string_view name);

 private:
  SpanFigures figures_;
  std::vector<std::string> tags_;
  bool has_more_tags_ = false;
  std::string padded_, key_storage_, value_storage_;
};

// The stretches that one thread spent off the CPU.
class Absences {
 public:
  // They must come in order of their start.
  void add(int64_t from, int64_t to);
  int64_t between(int64_t from, int64_t to) const { return before(to) - before(from); }

 private:
  struct Stretch {
    int64_t from, to, total_before;
  };
  int64_t before(int64_t time) const;

  std::vector<Stretch> stretches_;
};

}  // namespace traceglass::analysis
