// What a trace.dat says about itself, and where its pages are. `man 5 trace-cmd.dat.v6` and
// `man 5 trace-cmd.dat.v7` give the bytes.
#pragma once

#include <unordered_map>

#include "formats/ftrace/dat/clock.hpp"

namespace traceglass::ftrace {

// The pages of one CPU in one buffer.
struct Extent {
  int32_t cpu;
  uint64_t offset, size;
};

struct Buffer {
  std::string name = {};
  std::string clock = {};
  uint64_t page_size = 0;
  bool is_packed = false;
  std::vector<Extent> extents = {};
  std::optional<Extent> text = {};  // in place of pages, from a latency tracer
};

struct FormatFile {
  std::string system, text;
};

struct Contents {
  uint64_t page_size = 0;
  size_t long_size = 0;  // the kernel's
  size_t commit_offset = 8, data_offset = 0;
  std::unordered_map<uint32_t, FormatFile> formats;  // by event id
  std::function<std::string()> read_symbols;         // megabytes, and often not needed
  std::string printk_formats, task_names;
  std::vector<Buffer> buffers;
  std::string clock;
  TimeCorrection correction;
  bool has_date = false;
  int64_t overwritten = 0;  // by the kernel's own statistics
};

Contents read_contents(DatFile& file, Builder& builder);

// Finds the pages of a version 7 file that was cut before its table of CPUs, which comes last.
std::vector<Extent> guess_extents(const DatFile& file, const Buffer& buffer, uint64_t start,
                                  uint64_t end);

}  // namespace traceglass::ftrace
