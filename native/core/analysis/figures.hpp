#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace traceglass::analysis {

// What is known of a set of calls.
struct Figures {
  int64_t count = 0, sum = 0, self = 0;
  int64_t min = INT64_MAX, max = -1;
  int64_t shortest_id = -1, longest_id = -1;

  void add(int64_t id, int64_t dur, int64_t self_dur) {
    ++count, sum += dur, self += self_dur;
    if (dur < min) min = dur, shortest_id = id;
    if (dur > max) max = dur, longest_id = id;
  }
  void add(const Figures& other) {
    count += other.count, sum += other.sum, self += other.self;
    if (other.min < min) min = other.min, shortest_id = other.shortest_id;
    if (other.max > max) max = other.max, longest_id = other.longest_id;
  }
};

// A result, built row by row. Every row must give the same columns in the same order.
class Columns {
 public:
  using Column = std::pair<std::string, std::vector<int64_t>>;

  void next_row() { at_ = 0; }
  void put(std::string_view name, int64_t value) {
    if (at_ == columns_.size()) columns_.emplace_back(name, std::vector<int64_t>());
    columns_[at_++].second.push_back(value);
  }
  void put(const Figures& figures) {
    put("count", figures.count), put("sum", figures.sum), put("self", figures.self);
    put("min", figures.min), put("max", figures.max);
    put("shortest_id", figures.shortest_id), put("longest_id", figures.longest_id);
  }

  const std::vector<Column>& all() const { return columns_; }

 private:
  std::vector<Column> columns_;
  size_t at_ = 0;
};

}  // namespace traceglass::analysis
