#pragma once

#include <unordered_set>

#include "formats/riscv/program.hpp"
#include "ingest/builder.hpp"
#include "json/compact.hpp"

namespace traceglass::riscv {

// How control went from one instruction to the next.
enum class Transfer : uint8_t {
  next,
  branch,
  jump,
  hardware_loop,
  call,
  tail_call,
  return_,
  trap,
  trap_return,
  end,  // of the log
};
inline constexpr std::string_view kTransferNames[] = {
    "next",      "branch", "jump", "hardware_loop", "call",
    "tail_call", "return", "trap", "trap_return",   "end"};

// When an instruction starts.
struct Moment {
  int64_t ts = 0;
  int64_t cycles = 0, instructions = 0;  // that the core has run before it
};

// What the log says of an instruction that has run, beyond the PC of the next.
struct Outcome {
  bool has_trapped = false;
  std::optional<uint64_t> base = {};  // the register that an indirect jump read
};

// Rebuilds the calls of one core from the order of its instructions, and adds them as spans.
class CallStack {
 public:
  CallStack(Builder& builder, TrackId track, Program& program, bool shows_inlined)
      : builder_(builder), track_(track), program_(program), shows_inlined_(shows_inlined) {}

  void start(const Instruction& first, const Moment& now);
  // `now` is when `to` starts.
  Transfer step(const Instruction& from, const Outcome& outcome, const Instruction& to,
                const Moment& now) {
    if (from.flow.kind == Flow::none && from.function == to.function && !outcome.has_trapped &&
        !shows_inlined_ && from.is_followed_by(to.pc)) {
      return Transfer::next;
    }
    return follow(from, outcome, to, now);
  }
  void finish(const Moment& now);

  // Of the innermost frame. Where there are no symbols, that is its entry's address.
  FunctionId function() const { return frames_.back().function; }
  // A name that the log gives the next instruction.
  void name_next(std::string_view name) { next_name_ = name; }

 private:
  enum Entry : uint8_t { kCall, kTailCall, kTrap, kEntered, kInlined };
  struct Inlined {
    const SourceFrame* frames;  // its caller's and then its own
    Moment start;
  };
  struct Frame {
    FunctionId function;
    bool has_symbol;
    bool is_trap;                // or was reached from one by tail calls
    const Instruction* left_at;  // the call, or the last instruction before the trap
    Moment start;
    std::vector<Inlined> inlined = {};
  };

  Transfer follow(const Instruction& from, const Outcome&, const Instruction& to, const Moment&);
  Transfer classify(const Instruction& from, const Outcome& outcome, const Instruction& to) const;
  bool could_loop(const Instruction& from, const Instruction& to) const;
  std::optional<size_t> frame_returning_to(const Instruction& to) const;
  bool is_in(const Frame& frame, const Instruction& instruction) const;

  void apply(Transfer transfer, const Instruction& from, const Instruction& to);
  void return_from_call(const Instruction& to);
  void return_from_trap(const Instruction& to);
  bool unwind_to_function_of(const Instruction& to);
  void push(const Instruction& to, Entry entry, const Instruction* left_at, bool is_trap);
  void replace_top(const Instruction& to, Entry entry);
  void pop_to(size_t size);
  void show_inlined(const Instruction& to);

  FunctionId function_of(const Instruction& entry);
  void begin(std::string_view name, Entry entry, const SourceFrame* place);
  void end(const Moment& start);

  Builder& builder_;
  TrackId track_;
  Program& program_;
  bool shows_inlined_;
  Moment now_;
  bool has_ended_ = false, has_hardware_loops_ = false;
  std::vector<Frame> frames_;
  std::unordered_set<uint64_t> trap_entries_;
  std::unordered_map<uint64_t, FunctionId> unnamed_entries_;
  std::string next_name_;
  json::Writer args_;
};

}  // namespace traceglass::riscv
