// Each thread's open blocks, and the frame times that its outermost ones give.
//
// Blocks are tracked while nothing is recorded, too: EASY_END_BLOCK must find the right one when
// recording starts in between, and frame times need no recording.
#ifndef TRACEGLASS_EASY_BLOCKS_H
#define TRACEGLASS_EASY_BLOCKS_H

#include "descriptors.h"

namespace profiler {
inline namespace TG_EASY_NAMESPACE {
namespace detail {

// One thread adds and any may ask. Asking starts a new period with the next frame, so that the
// answer stays the same until there is one.
class FrameTimes {
 public:
  void add(uint64_t duration) {
    if (take(is_longest_read_) || duration > longest_) set(longest_, duration);
    if (take(is_mean_read_)) total_ = count_ = 0;
    total_ += duration;
    set(mean_, total_ / ++count_);
    set(last_, duration);
  }
  uint64_t last() const { return get(last_); }
  uint64_t longest() { return set(is_longest_read_, 1), get(longest_); }
  uint64_t mean() { return set(is_mean_read_, 1), get(mean_); }

 private:
  static uint64_t get(const uint64_t& field) { return __atomic_load_n(&field, __ATOMIC_RELAXED); }
  static void set(uint64_t& field, uint64_t to) { __atomic_store_n(&field, to, __ATOMIC_RELAXED); }
  static bool take(uint64_t& flag) { return get(flag) && (set(flag, 0), true); }

  uint64_t last_, longest_, mean_, total_, count_, is_longest_read_, is_mean_read_;
};

struct OpenBlock {
  const void* owner;  // the Block, compared but never followed; null if it has no scope
  tg_span span;
};

// Plain data, so that nothing has to run when a thread exits.
struct Thread {
  enum : uint32_t { NEAR = 64 };
  OpenBlock near[NEAR];
  OpenBlock* far;  // the deeper ones; freed when the outermost block ends
  uint32_t depth, far_capacity;
  int64_t frame_start;
  FrameTimes frames;
  bool is_main;
  char name[128];

  OpenBlock& at(uint32_t index) { return index < NEAR ? near[index] : far[index - NEAR]; }
};

struct Process {
  FrameTimes main_frames;
  bool has_main, traces_switches, has_raised_priority;
  const char* switch_log;
};

TG_EASY_SHARED Thread& thread() {
  static __thread Thread state;
  return state;
}

TG_EASY_SHARED Process& process() {
  static Process state;
  return state;
}

__attribute__((noinline)) inline bool deepen(Thread& self) {
  uint32_t capacity = self.far_capacity * 2 + Thread::NEAR;
  OpenBlock* larger = new (std::nothrow) OpenBlock[capacity];
  if (!larger) return false;
  if (self.far) memcpy(larger, self.far, self.far_capacity * sizeof *larger);
  delete[] self.far;
  self.far = larger;
  self.far_capacity = capacity;
  return true;
}

// The run-time name, where there is one, as a list of arguments.
struct Naming {
  explicit Naming(const char* name)
      : count(name && *name), arg(tg_rt_as_name(tg_rt_text("", name))) {}
  size_t count;
  tg_rt_arg arg;
};

inline bool is_wanted(const BaseBlockDescriptor* descriptor) {
  return tg_rt_wants(TG_INFO) && descriptor;
}

inline void begin(const void* owner, const BaseBlockDescriptor* descriptor, const char* name) {
  Thread& self = thread();
  if (self.depth == Thread::NEAR + self.far_capacity && !deepen(self)) return;
  if (self.depth == 0) self.frame_start = tg_now();
  OpenBlock& block = self.at(self.depth++);
  block = OpenBlock{owner, tg_span()};
  if (!is_wanted(descriptor)) return;
  if (name && *name) {
    Naming naming(name);
    block.span = tg_rt_begin_with(descriptor->site, &naming.arg, 1);
  } else {
    block.span = tg_rt_begin(descriptor->site);
  }
}

__attribute__((noinline)) inline void end_frame(Thread& self) {
  int64_t elapsed = tg_now() - self.frame_start;
  uint64_t duration = elapsed > 0 ? static_cast<uint64_t>(elapsed) : 0;
  self.frames.add(duration);
  if (self.is_main) process().main_frames.add(duration);
  delete[] self.far;
  self.far = nullptr;
  self.far_capacity = 0;
}

// Blocks with no scope that are open inside this one end with it. They keep their places, so that
// the EASY_END_BLOCK which is meant for them ends nothing else.
inline void end_at(Thread& self, uint32_t index) {
  TG_END(self.at(index).span);
  for (--self.depth; index < self.depth; ++index) self.at(index) = self.at(index + 1);
  if (self.depth == 0) end_frame(self);
}

inline void end_owned(const void* owner) {
  Thread& self = thread();
  for (uint32_t index = self.depth; index-- > 0;)
    if (self.at(index).owner == owner) return end_at(self, index);
}

struct BeginNow {};

}  // namespace detail

// Ends with its scope, unless endBlock has ended it.
class Block {
 public:
  Block(const BaseBlockDescriptor* descriptor, const char* name, bool /* scoped */ = true) noexcept
      : descriptor_(descriptor), name_(name) {}
  Block(detail::BeginNow, const BaseBlockDescriptor* descriptor, const char* name) noexcept
      : descriptor_(descriptor), name_("") {
    detail::begin(this, descriptor, name);
  }
  Block(Block&& other) noexcept : descriptor_(other.descriptor_), name_(other.name_) {
    detail::Thread& self = detail::thread();
    for (uint32_t index = 0; index < self.depth; ++index)
      if (self.at(index).owner == &other) self.at(index).owner = this;
  }
  ~Block() { detail::end_owned(this); }

  const char* name() const noexcept { return name_; }
  block_id_t id() const noexcept { return descriptor_ ? descriptor_->id() : 0; }
  // Private to traceglass.
  void begin_now() { detail::begin(this, descriptor_, name_); }

 private:
  const BaseBlockDescriptor* descriptor_;
  const char* name_;
};

inline void beginBlock(Block& block) { block.begin_now(); }

inline void beginNonScopedBlock(const BaseBlockDescriptor* descriptor, const char* name = "") {
  detail::begin(nullptr, descriptor, name);
}

inline void endBlock() {
  detail::Thread& self = detail::thread();
  if (self.depth) detail::end_at(self, self.depth - 1);
}

inline void storeEvent(const BaseBlockDescriptor* descriptor, const char* name = "") {
  if (!detail::is_wanted(descriptor)) return;
  detail::Naming naming(name);
  tg_rt_emit(TG_RT_INSTANT, descriptor->site, 0, &naming.arg, naming.count);
}

inline void storeBlock(const BaseBlockDescriptor* descriptor, const char* name, timestamp_t begin,
                       timestamp_t end) {
  if (!detail::is_wanted(descriptor)) return;
  detail::Naming naming(name);
  bool is_event = descriptor->kind == BlockType::Event;
  tg_rt_emit_at(is_event ? TG_RT_INSTANT : TG_RT_SPAN, descriptor->site, 0,
                static_cast<int64_t>(begin), !is_event && end > begin ? end - begin : 0,
                &naming.arg, naming.count);
}

}  // namespace TG_EASY_NAMESPACE
}  // namespace profiler

#endif
