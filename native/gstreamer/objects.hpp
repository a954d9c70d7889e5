// What the tracer knows of each element and pad.
//
// These are reused but never freed, so a streaming thread can follow a pointer without a lock or a
// reference: at worst, a pad that is being unlinked just then books one push to the wrong element.
// Plain members belong to the Graph's lock unless they say otherwise.
#pragma once

#include <gst/gst.h>

#include <map>
#include <set>
#include <string>

#include "lane.hpp"

namespace traceglass::tracer {

struct QueueLimits {
  guint buffers = 0, bytes = 0;
  guint64 time = 0;
};

struct Element {
  std::atomic<uint32_t> id{0};
  std::atomic<ElementRole> role{ElementRole::other};
  std::atomic<Leak> leak{Leak::none};
  std::atomic<bool> is_selected{false}, is_live{false}, has_inputs{false}, merges{false};
  std::atomic<bool> keeps_pace{false};
  // Learned from how it behaves.
  std::atomic<bool> pulls{false}, has_own_thread{false}, holds_buffers{false};
  std::atomic<uint32_t> restarts{0};  // flushes and changes of state
  std::atomic<int64_t> cpu_time{0};
  std::atomic<uint64_t> late_buffers{0};
  GWeakRef object{};

  std::string name, type, label;  // the label is unique, and is settled when it is first described
  Element* parent = nullptr;
  QueueLimits limits;
  std::map<std::string, Lane> lanes;  // never erased, since pads point at them
  int users = 0;                      // the object itself, its pads and its children
  uint64_t described_in = 0;          // a generation of the recording
  int64_t reported_cpu_time = 0;

  bool waits_for_input() const { return role == ElementRole::queue || is_live || has_own_thread; }
  bool makes_senders_wait() const { return role == ElementRole::queue || has_own_thread || merges; }
};

struct Count {
  int64_t time = 0, buffers = 0, bytes = 0;
};

struct Pad {
  std::atomic<GstPad*> object{nullptr};  // until that is freed
  std::atomic<uint32_t> id{0};
  std::atomic<bool> is_proxy{false}, is_source{false};
  std::atomic<Element*> element{nullptr};
  std::atomic<Pad*> peer{nullptr};  // the next real pad, through any ghost pads
  std::atomic<Lane*> lane{nullptr};
  std::atomic<uint64_t> checked_at{0};  // see Graph::version
  std::atomic<uint64_t> described_in{0};

  // Written by the thread that streams through it.
  std::atomic<int64_t> buffers{0}, bytes{0}, first_time{0}, first_bytes{0}, ended_at{0};
  std::atomic<int64_t> last_time{0};
  std::atomic<const void*> last_thread{nullptr};
  std::atomic<gulong> marker{0}, probes_seen{0};

  std::string name, link;
  Count reported, reported_before;
};

template <class Object>
class Pool {
 public:
  const std::set<Object*>& in_use() const { return in_use_; }

  // The caller resets what it gets.
  Object* take() {
    Object* object = retired_.size() > kResting ? retired_.front() : new Object;
    if (retired_.size() > kResting) retired_.pop_front();
    object->id = ++last_id_;
    in_use_.insert(object);
    return object;
  }
  void retire(Object* object) {
    in_use_.erase(object);
    retired_.push_back(object);
  }

 private:
  static constexpr size_t kResting = 256;

  std::set<Object*> in_use_;
  std::deque<Object*> retired_;
  uint32_t last_id_ = 0;
};

}  // namespace traceglass::tracer
