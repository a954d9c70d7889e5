#pragma once

#include <algorithm>
#include <vector>

#include "util/bytes.hpp"
#include "util/hash.hpp"

namespace traceglass {

// Numbers distinct byte strings 0, 1, 2... in order of first appearance.
class Interner {
 public:
  uint32_t intern(std::string_view key) {
    return intern(
        hash_bytes(key), [&](std::string_view known) { return known == key; },
        [&](Bytes& keys) { keys.append(key); });
  }

  // For a key that is in pieces: it is put together only if it is new. Use one form or the other.
  template <class Equals, class Append>
  uint32_t intern(uint64_t wide_hash, Equals equals, Append append) {
    if (2 * size() >= slots_.size()) grow();
    auto hash = static_cast<uint32_t>(wide_hash);
    for (size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.id == kEmpty) {
        slot = {hash, size()};
        append(keys_);
        starts_.push_back(keys_.size());
        return slot.id;
      }
      if (slot.hash == hash && equals((*this)[slot.id])) return slot.id;
    }
  }

  // Valid until the next call of intern().
  std::string_view operator[](uint32_t id) const {
    return {keys_.data() + starts_[id], starts_[id + 1] - starts_[id]};
  }
  uint32_t size() const { return static_cast<uint32_t>(starts_.size() - 1); }

  void clear() {
    keys_.clear();
    starts_.clear();
    starts_.push_back(0);
    std::fill(slots_.begin(), slots_.end(), Slot{});
  }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;
  struct Slot {
    uint32_t hash = 0;
    uint32_t id = kEmpty;
  };

  void grow() {
    std::vector<Slot> grown(std::max<size_t>(16, 2 * slots_.size()));
    for (const Slot& slot : slots_) {
      if (slot.id == kEmpty) continue;
      size_t at = slot.hash;
      while (grown[at & (grown.size() - 1)].id != kEmpty) ++at;
      grown[at & (grown.size() - 1)] = slot;
    }
    slots_ = std::move(grown);
  }

  Bytes keys_;
  std::vector<size_t> starts_{0};
  std::vector<Slot> slots_;
};

}  // namespace traceglass
