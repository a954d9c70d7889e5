// The binary interface between a program's copy of ITT and a collector, on 64-bit Linux. ITT
// leaves the `extra` fields to the collector.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>

namespace itt {

struct Id {
  uint64_t d1, d2, d3;

  bool operator==(const Id&) const = default;
  explicit operator bool() const { return d1 | d2 | d3; }
};

struct Domain {
  int flags;  // the program makes no call in a domain while this is 0
  const char* name;
  void* wide_name;
  int extra1;
  void* extra2;
  Domain* next;
};

struct StringHandle {
  const char* text;
  void* wide_text;
  int extra1;
  void* extra2;
  StringHandle* next;
};

enum class Type : int { unknown, u64, s64, u32, s32, u16, s16, f32, f64 };

// A program makes these itself until the collector is loaded, and then clears only `index`.
struct Counter {
  const char* name;
  void* wide_name;
  const char* domain;
  void* wide_domain;
  Type type;
  long index;
  int extra1;
  void* extra2;
  Counter* next;
};

enum class Scope : int { unknown, global, process, thread, task, marker };

enum class Relation : int {
  unknown,
  is_dependent_on,
  is_sibling_of,
  is_parent_of,
  is_continuation_of,
  is_child_of,
  is_continued_by,
  is_predecessor_to,
};

struct ClockInfo {
  uint64_t frequency, base;
};

struct ClockDomain {
  ClockInfo info;
  void (*read)(ClockInfo*, void* data);
  void* data;
  int extra1;
  void* extra2;
  ClockDomain* next;
};

using Timestamp = uint64_t;
inline constexpr Timestamp kNoTimestamp = UINT64_MAX;

// One function of the API. The list ends with a null name.
struct ApiEntry {
  const char* name;
  void** pointer;
  void* initial;
  void* without_collector;
  int group;
};

// The start of the state that each copy of ITT in a process hands to __itt_api_init.
struct Global {
  unsigned char magic[8];
  unsigned long version_major, version_minor, version_build;
  long is_initialised, has_mutex, mutex_users;
  pthread_mutex_t mutex;
  void* library;
  void* error_handler;
  const char** library_path;
  ApiEntry* api;
  Global* next;
  void* threads;
  Domain* domains;
  StringHandle* strings;
};

}  // namespace itt
