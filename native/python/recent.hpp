// A small cache in front of a slower look-up by address.
#pragma once

#include <cstdint>

namespace tgpy {

template <class Value>
class Recent {
 public:
  Value* find(const void* key) {
    Slot& slot = slot_of(key);
    return slot.key == key ? slot.value : nullptr;
  }
  Value& keep(const void* key, Value& value) {
    slot_of(key) = {key, &value};
    return value;
  }
  void forget(const void* key) { slot_of(key) = {}; }

 private:
  struct Slot {
    const void* key = nullptr;
    Value* value = nullptr;
  };

  Slot& slot_of(const void* key) {
    return slots_[reinterpret_cast<uintptr_t>(key) * 0x9e3779b97f4a7c15 >> 54];
  }

  Slot slots_[1024];
};

}  // namespace tgpy
