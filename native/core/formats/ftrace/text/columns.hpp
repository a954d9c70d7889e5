// The columns that come before an event in the kernel's text and in `trace-cmd report`:
//
//   [instance:] name-pid [(tgid)] [cpu] [flags] seconds: body
//   name-pid cpuflags microsecondsus: body                            the latency format
//   [seconds |] cpu) [name-pid |] [flags |] [duration] | call         function_graph
#pragma once

#include "formats/ftrace/record.hpp"
#include "formats/ftrace/scanning.hpp"

namespace traceglass::ftrace {

struct Columns {
  Text comm = {};  // after the name of the instance, if the line has one
  int32_t pid = kUnknown, tgid = kUnknown, cpu = 0, flags = kUnknown;
  std::optional<int64_t> ts = {};
  bool counts_ticks = false, is_relative = false;
  size_t comm_width = 16;  // what the name is padded to
  Text body = {};
};

// Removes what dmesg, a console or the journal put before a line. Gives whether there was any.
bool take_log_prefix(Text& line);

// Reads "name-pid", and the tgid if it follows.
bool read_task(Text text, Columns& columns);

std::optional<Columns> read_event_columns(Text line);
// The body starts at the duration, if there is one.
std::optional<Columns> read_graph_columns(Text line);

}  // namespace traceglass::ftrace
