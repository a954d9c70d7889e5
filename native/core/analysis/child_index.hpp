#pragma once

#include <vector>

#include "analysis/span_walk.hpp"

namespace traceglass::analysis {

// The edges of a tree: from a node and a key to its child.
class ChildIndex {
 public:
  // `make` gives the new child, or kNone to add none. It must not use this index.
  template <class Make>
  NodeId find(NodeId parent, uint32_t key, Make make) {
    const uint64_t edge = uint64_t{parent} << 32 | key;
    Slot& slot = slot_of(edge);
    if (slot.child != kNone) [[likely]]
      return slot.child;
    const NodeId child = make();
    slot = {edge, child};
    // A collision is a mispredicted branch, so a table is kept sparse while that costs little.
    if (child != kNone && ++size_ > slots_.size() / (shift_ > 64 - 17 ? 8 : 2)) grow();
    return child;
  }

 private:
  struct __attribute__((packed, aligned(4))) Slot {
    uint64_t edge = 0;
    NodeId child = kNone;
  };

  Slot& slot_of(uint64_t edge) {
    for (size_t at = edge * 0x9e3779b97f4a7c15 >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
      if (slots_[at].edge == edge || slots_[at].child == kNone) return slots_[at];
    }
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    --shift_;
    for (const Slot& slot : old) {
      if (slot.child != kNone) slot_of(slot.edge) = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  int shift_ = 64 - 6;
  size_t size_ = 0;
};

}  // namespace traceglass::analysis
