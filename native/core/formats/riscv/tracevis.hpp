#pragma once

#include "formats/riscv/cores.hpp"
#include "formats/riscv/log/log_reader.hpp"
#include "formats/riscv/program.hpp"

namespace traceglass::riscv {

// Writes a log as the script parse.pl of the tracevis project does: for each instruction a Chrome
// event and a comma, or a line of text. It streams, and makes no store.
class TracevisWriter {
 public:
  struct Options {
    int elf_fd;
    std::string trace_name;
    std::string text_core;  // the cluster and the core, as the text has them
    bool uses_enclosing, labels_by_pc, writes_text;
    unsigned threads;
  };

  TracevisWriter(Options options, Unpack unpack);

  // Each gives the output so far.
  Bytes feed(std::string_view bytes);
  Bytes finish();

  const Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  // The parts of the output that depend only on the instruction.
  struct Texts {
    std::string before_time, after_core, after_cycle;
  };
  struct Core {
    std::string name;
    const Form* form = nullptr;  // of the instruction that waits for its duration
    const Instruction* instruction = nullptr;
    int64_t time = 0, cycle = 0;
    std::string rest = {};  // of its line, after the mnemonic
  };

  void read(const Line& line);
  void add_core(std::string_view logged_name);
  const Texts& texts_of(const Instruction& instruction);
  void write(const Core& core, int64_t duration);
  void write(int64_t number);

  Options options_;
  Diagnostics diagnostics_;
  Program program_;
  LogReader reader_;
  CoreNumbers numbers_;
  std::vector<Core> cores_;
  std::deque<Texts> texts_;
  Bytes out_;
};

}  // namespace traceglass::riscv
