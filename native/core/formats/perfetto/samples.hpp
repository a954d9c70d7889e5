#pragma once

#include <memory>

#include "formats/perfetto/annotations.hpp"
#include "ingest/builder.hpp"

namespace traceglass::perfetto {

// The PerfSample messages of one sequence. Only the Builder can number stacks, so samples wait here
// while sequences are decoded side by side.
class Samples {
 public:
  void clear_state() { stacks_.clear(), frames_.clear(); }
  // Returns false if the message has no stack.
  bool add(std::string_view message, int64_t ts, Interned& interned);
  void commit(Builder& builder);

 private:
  struct Stack {
    std::vector<SiteId> frames;  // root first, from `sites_`; emptied when it gets its id
    StackId id = kEmptyStack;
  };
  struct Sample {
    int64_t ts, pid, tid;
    std::shared_ptr<Stack> stack;
  };

  SiteId site_of_frame(uint64_t id, Interned& interned);

  Sites sites_;
  std::unordered_map<uint64_t, SiteId> frames_;
  std::unordered_map<uint64_t, std::shared_ptr<Stack>> stacks_;
  std::vector<Sample> waiting_;
};

}  // namespace traceglass::perfetto
