#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "util/bytes.hpp"
#include "util/hash.hpp"

namespace traceglass {

// Numbers distinct byte strings 0, 1, 2... in order of first appearance.
class Interner {
 public:
  uint32_t intern(std::string_view key) { return intern(key, hash_bytes(key)); }
  uint32_t intern(std::string_view key, uint64_t hash) {
    return intern(
        hash, [&](std::string_view known) { return known == key; },
        [&](Bytes& keys) { keys.append(key); });
  }

  // For a key that is in pieces: it is put together only if it is new. Use one form or the other.
  template <class Equals, class Append>
  uint32_t intern(uint64_t hash, Equals equals, Append append) {
    if (size() >= capacity_) grow();
    Slot& slot = slots_[place_of(hash, equals)];
    if (slot.id == kEmpty) {
      slot = {static_cast<uint32_t>(hash), size()};
      append(keys_);
      starts_.push_back(keys_.size());
    }
    return slot.id;
  }

  std::optional<uint32_t> find(std::string_view key) const {
    if (slots_.empty()) return std::nullopt;
    auto equals = [&](std::string_view known) { return known == key; };
    const uint32_t id = slots_[place_of(hash_bytes(key), equals)].id;
    return id == kEmpty ? std::nullopt : std::optional(id);
  }

  // Among millions of keys each lookup is a cache miss, unless it is announced a few keys ahead.
  void expect(uint64_t hash) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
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

  template <class Equals>
  size_t place_of(uint64_t hash, Equals equals) const {
    for (size_t mask = slots_.size() - 1, at = hash & mask;; at = (at + 1) & mask) {
      const Slot& slot = slots_[at];
      if (slot.id == kEmpty) return at;
      if (slot.hash == static_cast<uint32_t>(hash) && equals((*this)[slot.id])) return at;
    }
  }

  void grow() {
    std::vector<Slot> grown(std::max<size_t>(16, 2 * slots_.size()));
    for (const Slot& slot : slots_) {
      if (slot.id == kEmpty) continue;
      size_t at = slot.hash;
      while (grown[at & (grown.size() - 1)].id != kEmpty) ++at;
      grown[at & (grown.size() - 1)] = slot;
    }
    slots_ = std::move(grown);
    // A small table is kept sparse for speed, and a large one dense for memory.
    capacity_ = slots_.size() / 4 * (slots_.size() > (1 << 20) ? 3 : 2);
  }

  Bytes keys_;
  std::vector<size_t> starts_{0};
  std::vector<Slot> slots_;
  size_t capacity_ = 0;
};

}  // namespace traceglass
