// function_graph's own layout, from the duration on: "+ 15.863 us |    } /* kmem_cache_alloc */".
#pragma once

#include <map>
#include <vector>

#include "formats/ftrace/text/columns.hpp"

namespace traceglass::ftrace {

struct GraphLine {
  enum class Kind { entry, leaf, exit, comment, decoration };

  Kind kind = Kind::decoration;
  Text text = {};  // the function, if it is named, or the comment
  int64_t depth = 0;
  std::optional<int64_t> duration = {};

  static std::optional<GraphLine> read(Text text);
};

// Supplies the columns that function_graph leaves out unless it is asked for them.
class GraphColumns {
 public:
  // "sh-7 => cat-8". Gives false if the text is something else.
  bool read_switch(int32_t cpu, Text text);
  void assume_task(Columns& columns);
  // Calls follow each other without a pause, on each CPU from time 0.
  void assume_time(Columns& columns, const GraphLine& line);

 private:
  struct Cpu {
    int32_t pid = kUnknown;
    int32_t first_pid = kUnknown;  // the task that was running before any was named
    std::string comm;
    int64_t now = 0;
  };
  struct Entry {
    int64_t depth, ts;
  };

  std::map<int32_t, Cpu> cpus_;
  std::map<std::pair<int32_t, int32_t>, std::vector<Entry>> entries_;  // by CPU and pid
};

}  // namespace traceglass::ftrace
