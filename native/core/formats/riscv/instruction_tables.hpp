#pragma once

#include "formats/riscv/call_stack.hpp"

namespace traceglass::riscv {

enum class Rows { core, function, inlined };

// One instruction as it ran.
struct Execution {
  const Instruction* instruction = nullptr;
  const Form* effects = nullptr;
  FunctionId function = kNoFunction;  // where it has no symbol, that of its frame
  int64_t ts = 0, cycle = 0;
  Values values = {};
};

// Writes the typed tables; formats/riscv/views.py makes sense of them.
//
// A row of `instructions` holds only what differs from run to run. The rest is written once to
// `riscv_code_lookup`, under a site of its own for each way that the instruction was left. So one
// GROUP BY site counts instructions, taken branches and loop iterations alike.
class InstructionTables {
 public:
  InstructionTables(Builder& builder, Program& program, Rows rows, bool labels_by_pc);

  void add(TrackId core, const Execution& run, int64_t dur, int64_t cycles, Transfer transfer,
           const Instruction* next);
  void add_extra(TrackId core, const Execution& run, const ExtraEffect& effect);

 private:
  struct Way {
    uint32_t instruction, effects;
    uint32_t next, transfer;

    bool operator==(const Way&) const = default;
  };
  struct Known {
    Way way;
    SiteId site = kNoSite;
  };

  uint32_t effects_id(const Form& form);
  SiteId site_of(const Way& way, TrackId core, const Execution& run, const Instruction* next);
  SiteId describe(TrackId core, const Execution& run, Transfer transfer, const Instruction* next);
  std::vector<SourceFrame> frames_of(const Execution& run);
  TrackId track_of(TrackId core, const Execution& run);

  Builder& builder_;
  Program& program_;
  Rows rows_;
  bool labels_by_pc_;
  TableId instructions_, code_, extra_effects_;
  Interner effects_, ways_;
  std::vector<uint32_t> effects_by_form_;
  std::vector<SiteId> sites_;                  // by way
  std::vector<Known> latest_;                  // by instruction
  std::vector<FunctionId> unnamed_functions_;  // by instruction
  std::unordered_map<uint64_t, TrackId> row_tracks_;
  RowPayload row_;
};

}  // namespace traceglass::riscv
