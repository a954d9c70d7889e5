// SPAN, start() and finish() for the contender chosen with -D.
#pragma once

#if defined(USE_TRACEGLASS)
#include <traceglass.hpp>
#define SPAN(name) TG_SPAN(name)
inline void start(const char* path) { tg_start(path); }
inline void finish(const char*) {}

#elif defined(USE_EASY_PROFILER)
#include <easy/profiler.h>
#define SPAN(name) EASY_BLOCK(name)
inline void start(const char*) { EASY_PROFILER_ENABLE; }
inline void finish(const char* path) { profiler::dumpBlocksToFile(path); }

#elif defined(USE_TRACY)
#include <tracy/Tracy.hpp>
#define SPAN(name) ZoneScopedN(name)
inline void start(const char*) {}
inline void finish(const char*) {}

#else  // the floor: two reads of the cycle counter
struct CounterReads {
  CounterReads() { read(); }
  ~CounterReads() { read(); }
  static void read() {
#ifdef __x86_64__
    asm volatile("rdtsc" ::: "rax", "rdx");
#else
    asm volatile("mrs x9, cntvct_el0" ::: "x9");
#endif
  }
};
#define SPAN(name) CounterReads reads
inline void start(const char*) {}
inline void finish(const char*) {}
#endif
