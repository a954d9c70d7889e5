// From the text of an event back to its name and fields. They get the names that a trace.dat gives
// them, where the text allows it. What has no fields becomes the one field `text`.
#pragma once

#include <deque>

#include "formats/ftrace/record.hpp"
#include "formats/ftrace/scanning.hpp"

namespace traceglass::ftrace {

// It refers to the line that it was read from.
class Body {
 public:
  struct Named {
    Text name;
    FieldType type;
  };

  Text event;
  std::vector<Named> fields;
  std::vector<Value> values;
  bool was_reworded = false;  // a sched_switch in trace-cmd's own short form

  // "sched_waking: comm=sh pid=7", "sys_close(fd: 3)", "schedule <-do_nanosleep"
  void read(Text text);

  void start(Text name);
  void add_number(Text name, int64_t value, FieldType type = FieldType::integer);
  void add_text(Text name, Text text, FieldType type = FieldType::text);

 private:
  void read_call(Text callee, Text caller);
  bool read_own_form(Text text);
  bool read_system_call(Text text);
  bool read_switch(Text text);
  bool read_wakeup(Text text);
  bool read_raw_system_call(Text text);
  void read_message(Text text);
  void read_arguments(Text text);
  void read_assignments(Text text);
  void add_value(Text name, Text text);
  Text keep(std::string text) { return kept_.emplace_back(std::move(text)); }

  std::deque<std::string> kept_;
};

}  // namespace traceglass::ftrace
