// One event of a kernel trace, as every reader of such traces hands it on.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "ingest/event.hpp"

namespace traceglass::ftrace {

using BufferId = uint32_t;  // an ftrace instance

inline constexpr int32_t kUnknown = -1;
inline constexpr int32_t kMaxCpus = 8192;

// The letters are what the store holds. A list is kept as the text of a JSON array.
enum class FieldType : char {
  integer = 'i',
  unsigned64 = 'u',
  text = 't',
  integers = 'I',
  unsigneds = 'U',
  texts = 'T',
};

struct Field {
  std::string name;
  FieldType type;

  bool is_number() const { return type == FieldType::integer || type == FieldType::unsigned64; }
};

struct Value {
  int64_t number = 0;
  std::string_view text = {};
};

// What is derived from an event.
enum class Meaning {
  none,
  context_switch,
  wakeup,
  waking,
  rename,
  new_task,
  irq_entry,
  irq_exit,
  softirq_entry,
  softirq_exit,
  vector_entry,
  vector_exit,
  frequency,
  idle,
  clock_rate,
  mark,
  call_entry,
  call_exit,
};

// The fields that one type of event has in one buffer.
struct Layout {
  std::string name;
  std::string system = {};
  std::vector<Field> fields = {};
  BufferId buffer = 0;
  std::string print_format = {};  // the C expression of its format file, if there is one

  // KernelTrace::declare fills in the rest.
  struct Slot {
    int32_t field;  // or kUnknown where this event has nothing
    bool is_number;
  };
  uint32_t index = 0;
  SiteId site = kNoSite;
  std::vector<Slot> slots = {};
  Meaning meaning = Meaning::none;
  std::array<int32_t, 7> operands = {};  // the fields that its meaning reads, or kUnknown
  uint32_t name_id = 0;
};

struct KernelRecord {
  const Layout* layout = nullptr;
  int64_t ts = 0;
  int32_t cpu = 0;
  int32_t pid = kUnknown;
  int32_t tgid = kUnknown;
  int32_t flags = kUnknown;    // common_flags, and common_preempt_count in the next byte
  std::string_view comm = {};  // a guess: the kernel keeps only one name for each pid
  const Value* values = nullptr;

  bool has(size_t operand) const { return layout->operands[operand] != kUnknown; }
  Value operator[](size_t operand) const {
    return has(operand) ? values[layout->operands[operand]] : Value{kUnknown};
  }
};

}  // namespace traceglass::ftrace
