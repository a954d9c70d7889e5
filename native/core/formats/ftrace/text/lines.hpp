// Reads the lines of a kernel trace in any of its text forms, which may be mixed.
#pragma once

#include "formats/ftrace/reordering.hpp"
#include "formats/ftrace/text/body.hpp"
#include "formats/ftrace/text/graph.hpp"

namespace traceglass::ftrace {

class Lines {
 public:
  explicit Lines(Builder& builder)
      : builder_(builder), trace_(builder), ordered_(builder, trace_) {}

  void read(Text line, int64_t number);
  // The next line is the last, and has no line feed.
  void expect_cut() { may_be_cut_ = true; }
  // A line of the `ps` output in a systrace page.
  void read_process(Text line);
  // With `follows_parent`, times go onto the clock of the trace that this one lies in. Gives false
  // if there was no event and no header either.
  bool finish(bool follows_parent);

 private:
  // A stack, whose frames follow on lines of their own.
  struct Stack {
    Columns columns;
    std::string comm;
    BufferId buffer;
    Text event;
    std::vector<std::string> frames = {};
  };

  void read_header(Text line);
  bool read_loss(Text line);
  bool read_frame(Text line);
  bool read_graph(Text line);
  void read_event(Columns columns);
  void add_graph_line(const Columns& columns, BufferId buffer, const GraphLine& line);
  void end_stack();
  void add(const Columns& columns, BufferId buffer);
  bool looks_whole(uint32_t layout) const;
  const Layout* find_layout(BufferId buffer);
  void report(const Problem& problem);
  void assume(const Problem& problem);

  Builder& builder_;
  KernelTrace trace_;
  Reordering ordered_;
  Body body_;
  GraphColumns graph_;
  std::optional<Stack> stack_;
  Interner layout_keys_;  // numbered as the trace numbers its layouts
  Bytes key_;
  int64_t line_number_ = 0;
  Text text_;                      // of the line that is being read
  std::vector<uint64_t> endings_;  // by layout, the last bytes of its latest line
  bool may_be_cut_ = false;
  bool has_header_ = false, is_report_ = false, is_in_log_ = false, lists_threads_ = false;
  std::optional<int64_t> parent_offset_;
};

}  // namespace traceglass::ftrace
