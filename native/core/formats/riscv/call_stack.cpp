#include "formats/riscv/call_stack.hpp"

namespace traceglass::riscv {
namespace {

constexpr std::string_view kCategories[] = {"call", "tail_call", "trap", "entered", "inlined"};

constexpr size_t kMaxDepth = 100'000;
constexpr size_t kSearchDepth = 256;  // how far a longjmp is followed
// A gap in a log looks like a trap that never returns, so these must not pile up.
constexpr ptrdiff_t kMaxNestedTraps = 8;
constexpr uint64_t kBranchReach = 4096, kLoopReach = 8192;

constexpr Problem kTooDeep{
    "deep_stack", Severity::warning,
    "A call would be more than 100,000 deep, and replaced its caller instead"};

}  // namespace

void CallStack::start(const Instruction& first, const Moment& now) {
  now_ = now;
  push(first, kEntered, nullptr, false);
  show_inlined(first);
}

void CallStack::finish(const Moment& now) {
  now_ = now;
  has_ended_ = true;
  pop_to(0);
}

Transfer CallStack::follow(const Instruction& from, const Outcome& outcome, const Instruction& to,
                           const Moment& now) {
  now_ = now;
  has_hardware_loops_ |= from.flow.kind == Flow::loop_setup;
  const Transfer transfer = classify(from, outcome, to);
  apply(transfer, from, to);
  show_inlined(to);
  return transfer;
}

// A hardware loop goes back with no line of its own.
bool CallStack::could_loop(const Instruction& from, const Instruction& to) const {
  return from.pc - to.pc < kLoopReach && from.function == to.function &&
         (has_hardware_loops_ || (to.function && !to.location.is_entry));
}

Transfer CallStack::classify(const Instruction& from, const Outcome& outcome,
                             const Instruction& to) const {
  const Flow& flow = from.flow;
  const bool is_next = from.is_followed_by(to.pc);
  auto lands = [&](uint64_t base) {
    return ((base + *flow.offset) & from.address_mask & ~uint64_t{1}) == to.pc;
  };
  auto is_handler = [&] { return !trap_entries_.empty() && trap_entries_.contains(to.pc); };
  if (outcome.has_trapped) return Transfer::trap;
  switch (flow.kind) {
    case Flow::none:
    case Flow::loop_setup:
      if (is_next) return Transfer::next;
      // An event load that an interrupt cut short runs again.
      if (to.pc == from.pc && from.kind->name == "sleep") return Transfer::next;
      if (is_handler()) return Transfer::trap;
      if (could_loop(from, to)) return Transfer::hardware_loop;
      return to.function && to.function == from.function && !to.location.is_entry ? Transfer::jump
                                                                                  : Transfer::trap;
    case Flow::branch:
      if (is_next) return Transfer::next;
      if (flow.offset && lands(from.pc)) return Transfer::branch;
      if (is_handler()) return Transfer::trap;
      if (!flow.offset && to.pc - from.pc + kBranchReach < 2 * kBranchReach)
        return Transfer::branch;
      return could_loop(from, to) ? Transfer::hardware_loop : Transfer::trap;
    case Flow::trap:
      return is_next ? Transfer::next : Transfer::trap;
    case Flow::trap_return:
      return Transfer::trap_return;
    case Flow::jump:
      if (flow.offset ? !lands(from.pc) : is_handler()) return Transfer::trap;
      break;
    case Flow::indirect_jump:
      if (flow.is_return() && frame_returning_to(to)) return Transfer::return_;
      if (flow.offset && outcome.base ? !lands(*outcome.base) : is_handler()) return Transfer::trap;
      break;
  }
  // A call to the next instruction only reads the PC, unless a function starts there.
  const bool is_entry = to.function ? to.location.is_entry : unnamed_entries_.contains(to.pc);
  if (flow.is_call()) return is_next && to.function && !is_entry ? Transfer::next : Transfer::call;
  // t0 is as often a scratch register, which holds an entry of a jump table.
  if (flow.is_return() && flow.base == kReturnAddress) return Transfer::return_;
  const FunctionId target = to.function ? to.function : is_entry ? unnamed_entries_.at(to.pc) : 0;
  return is_entry && target != function() ? Transfer::tail_call : Transfer::jump;
}

std::optional<size_t> CallStack::frame_returning_to(const Instruction& to) const {
  for (size_t i = frames_.size(); i-- && frames_.size() - i <= kSearchDepth;) {
    const Frame& frame = frames_[i];
    if (!frame.is_trap && frame.left_at && frame.left_at->is_followed_by(to.pc)) return i;
  }
  return std::nullopt;
}

bool CallStack::is_in(const Frame& frame, const Instruction& instruction) const {
  return instruction.function ? frame.function == instruction.function : !frame.has_symbol;
}

void CallStack::apply(Transfer transfer, const Instruction& from, const Instruction& to) {
  switch (transfer) {
    case Transfer::call:
      if (frames_.size() < kMaxDepth) return push(to, kCall, &from, false);
      builder_.diagnostics.report(kTooDeep);
      return replace_top(to, kCall);
    case Transfer::tail_call:
      return replace_top(to, kTailCall);
    case Transfer::return_:
      return return_from_call(to);
    case Transfer::trap: {
      trap_entries_.insert(to.pc);
      const auto recent = std::span(frames_).last(std::min(frames_.size(), kSearchDepth));
      if (std::ranges::count_if(recent, &Frame::is_trap) >= kMaxNestedTraps ||
          frames_.size() >= kMaxDepth) {
        while (frames_.size() > 1 && !frames_.back().is_trap) pop_to(frames_.size() - 1);
        pop_to(frames_.size() - 1);
      }
      return push(to, kTrap, &from, true);
    }
    case Transfer::trap_return:
      return return_from_trap(to);
    default:
      if (!is_in(frames_.back(), to) && !unwind_to_function_of(to)) replace_top(to, kEntered);
  }
}

void CallStack::return_from_call(const Instruction& to) {
  if (auto frame = frame_returning_to(to)) {
    pop_to(*frame);
  } else if (!frames_.back().left_at || !unwind_to_function_of(to)) {
    // The call was made before the log began, or the program set its own return address.
    return replace_top(to, kEntered);
  }
  if (frames_.empty()) return push(to, kEntered, nullptr, false);
  if (!is_in(frames_.back(), to)) replace_top(to, kEntered);
}

void CallStack::return_from_trap(const Instruction& to) {
  size_t size = frames_.size();
  while (size && frames_.size() - size < kSearchDepth && !frames_[size - 1].is_trap) --size;
  if (size > 1 && frames_[size - 1].is_trap) {
    const Instruction& interrupted = *frames_[size - 1].left_at;
    pop_to(size - 1);
    if (to.pc == interrupted.pc && is_in(frames_.back(), to)) return;
    // The trap may have come between a call or a return and the place that it goes to.
    const Transfer resumed = classify(interrupted, {}, to);
    if (resumed == Transfer::trap_return) return return_from_trap(to);
    if (resumed != Transfer::trap) return apply(resumed, interrupted, to);
  }
  if (is_in(frames_.back(), to) || unwind_to_function_of(to)) return;
  // Another task goes on, or a less privileged mode begins. Its callers are not known.
  pop_to(0);
  push(to, kEntered, nullptr, false);
}

// To the nearest caller that `to` lies in, as after a longjmp.
bool CallStack::unwind_to_function_of(const Instruction& to) {
  if (!to.function || to.location.is_entry) return false;
  for (size_t size = frames_.size() - 1; size && frames_.size() - size <= kSearchDepth; --size) {
    if (frames_[size - 1].function == to.function) return pop_to(size), true;
  }
  return false;
}

FunctionId CallStack::function_of(const Instruction& entry) {
  if (entry.function) return entry.function;
  FunctionId& known = unnamed_entries_[entry.pc];
  const std::string& logged = next_name_.empty() ? entry.logged.function : next_name_;
  if (!known) known = program_.function_named(logged.empty() ? address_text(entry.pc) : logged);
  return known;
}

void CallStack::push(const Instruction& to, Entry entry, const Instruction* left_at, bool is_trap) {
  const FunctionId function = function_of(to);
  frames_.push_back({function, to.function != kNoFunction, is_trap, left_at, now_});
  // Only at its entry does the line say where a function is.
  const bool has_place = to.function && to.location.is_entry;
  begin(program_.name_of(function), entry, has_place ? &to.location.frames[0] : nullptr);
}

void CallStack::replace_top(const Instruction& to, Entry entry) {
  const Instruction* left_at = frames_.back().left_at;
  const bool is_trap = frames_.back().is_trap;
  pop_to(frames_.size() - 1);
  push(to, entry, left_at, is_trap);
}

void CallStack::pop_to(size_t size) {
  for (; frames_.size() > size; frames_.pop_back()) {
    for (auto& open = frames_.back().inlined; !open.empty(); open.pop_back())
      end(open.back().start);
    end(frames_.back().start);
  }
}

void CallStack::show_inlined(const Instruction& to) {
  if (!shows_inlined_) return;
  const std::vector<SourceFrame>& chain = to.location.frames;
  std::vector<Inlined>& open = frames_.back().inlined;
  auto stays = [&](size_t i) {
    return i + 1 < chain.size() && open[i].frames[0].line == chain[i].line &&
           open[i].frames[1].function == chain[i + 1].function;
  };
  size_t kept = 0;
  while (kept < open.size() && stays(kept)) ++kept;
  for (; open.size() > kept; open.pop_back()) end(open.back().start);
  for (size_t i = kept; i + 1 < chain.size(); ++i) {
    open.push_back({&chain[i], now_});
    begin(chain[i + 1].function, kInlined, &chain[i]);
  }
}

void CallStack::begin(std::string_view name, Entry entry, const SourceFrame* place) {
  Site site{name, kCategories[entry]};
  if (place) site.file = place->file, site.line = static_cast<int32_t>(place->line);
  builder_.add(track_, {.kind = Kind::begin, .ts = now_.ts, .site = builder_.sites.intern(site)});
}

void CallStack::end(const Moment& start) {
  args_.clear();
  args_.open('{').key("cycles").integer(now_.cycles - start.cycles);
  args_.key("instructions").integer(now_.instructions - start.instructions);
  if (has_ended_) args_.key("returned").boolean(false);
  builder_.add(track_, {.kind = Kind::end, .ts = now_.ts, .payload = args_.close('}').view()});
}

}  // namespace traceglass::riscv
