#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <new>
#include <string>
#include <string_view>

namespace itt {

// Values by name, which live as long as the process. It takes no lock: OpenCV looks a name up for
// every count that it reports, and a forked child must not find a lock taken.
template <class Value, size_t kBuckets>
class Registry {
 public:
  // make(name) gets a copy of the name that lasts. Threads that race may each call it; one wins.
  template <class Make>
  Value& get(std::string_view name, Make make) {
    std::atomic<Node*>& bucket = buckets_[std::hash<std::string_view>()(name) % kBuckets];
    Node *first = bucket.load(std::memory_order_acquire), *made = nullptr;
    do {
      for (Node* node = first; node; node = node->next) {
        if (node->name == name) return delete made, node->value;
      }
      if (!made) made = new Node(name, make);
      made->next = first;
    } while (!bucket.compare_exchange_weak(first, made, std::memory_order_acq_rel));
    return made->value;
  }

 private:
  struct Node {
    template <class Make>
    Node(std::string_view given, Make make) : name(given), value(make(name.c_str())) {}

    const std::string name;
    Value value;
    Node* next = nullptr;
  };

  std::array<std::atomic<Node*>, kBuckets> buckets_{};
};

}  // namespace itt
