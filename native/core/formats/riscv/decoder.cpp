// Instruction logs of RISC-V simulators; see docs/riscv.md.
//
// An instruction lasts until the next one of its core starts, so each is held until that is read.

#include "formats/decoder.hpp"

#include <cstdio>
#include <numeric>

#include "formats/riscv/cores.hpp"
#include "formats/riscv/cycle_clock.hpp"
#include "formats/riscv/instruction_tables.hpp"
#include "formats/riscv/log/log_reader.hpp"

namespace traceglass::riscv {
namespace {

constexpr int64_t kNanosecondFs = 1'000'000;

constexpr Problem kAssumedUnit{"assumed_time_unit", Severity::info,
                               "Its times have no unit and were taken for picoseconds; --time-unit "
                               "or --clock-period sets that"};
constexpr Problem kAssumedPeriod{
    "assumed_clock_period", Severity::info,
    "It has no times, so a cycle was taken for a nanosecond; --clock-period sets that"};
constexpr Problem kAssumedCycles{"assumed_cycles", Severity::info,
                                 "It has no cycles, so each instruction was taken for one"};
constexpr Problem kTimeGoesBack{"time_goes_back", Severity::warning,
                                "Time goes back, as if logs were joined; the instructions are kept "
                                "in the order of their lines"};
constexpr Problem kCyclesGoBack{
    "cycles_go_back", Severity::warning,
    "The cycle count goes back; the instruction before counts no cycles"};
constexpr Problem kClockChanges{
    "clock_changes", Severity::info,
    "The clock changes or stops, so an axis in cycles fits only its longest steady stretch"};
constexpr Problem kNoInstructions{"no_instructions", Severity::info, "The core ran no instruction"};
constexpr Problem kOtherLayout{"other_layout", Severity::warning,
                               "A line has another layout than the first one and was skipped"};

struct Core {
  TrackId track;
  CallStack stack;
  CycleClock clock = {};
  Execution held = {};
  bool has_trapped = false;
  std::string cause = {};  // of the trap, where the log gives it
  Moment now = {};
  int64_t logged_time = 0, first_time = 0, shift = 0;
};

std::string decimal(double value) {
  char text[40];
  std::snprintf(text, sizeof text, "%.15g", value);
  return text;
}

class LogDecoder final : public Decoder {
 public:
  explicit LogDecoder(DecoderContext context)
      : builder_(context.builder),
        options_(std::move(context.options)),
        scale_(time_scale()),
        program_(options_.contains("elf_fd") ? static_cast<int>(number("elf_fd")) : -1,
                 std::move(context.unpack)),
        tables_(builder_, program_,
                options_["rows"] == "function"  ? Rows::function
                : options_["rows"] == "inlined" ? Rows::inlined
                                                : Rows::core,
                options_["label"] == "pc"),
        reader_(scale_, builder_.resources.threads, builder_.diagnostics,
                [this](const Piece& piece) {
                  for (const Line& line : piece.lines) read(piece, line);
                }) {}

  void feed(std::string_view bytes) override { reader_.feed(bytes); }

  void finish() override {
    reader_.finish();
    if (cores_.empty()) add_core({});
    for (Core& core : cores_) {
      if (!core.held.instruction) continue;
      tables_.add(core.track, core.held, 0, 0, Transfer::end, nullptr);
      ++core.now.instructions;
      core.stack.finish(core.now);
    }
    if (!layout_) builder_.diagnostics.report(kNoInstructions);
    program_.report(builder_.diagnostics);
    set_clock();
  }

 private:
  int64_t number(const char* option) { return std::atoll(options_[option].c_str()); }

  TimeScale time_scale() {
    const int64_t unit = number("time_unit_fs");
    return unit > 0 ? TimeScale{std::gcd(unit, TimeScale{}.tick_fs), unit} : TimeScale{};
  }

  void add_core(std::string_view logged_name) {
    const std::string name = logged_name.empty() ? options_["core"] : core_name(logged_name);
    const TrackId track = builder_.tracks.child(kNoTrack, "core", name, cores_.size());
    // By the number that the name ends in, since the cores of a merged log start in any order.
    const size_t digits = name.find_last_not_of("0123456789") + 1;
    const auto group = groups_.intern(std::string_view(name).substr(0, digits));
    builder_.tracks[track].sort_index =
        int64_t{group} << 32 | (std::atoll(name.substr(digits, 9).c_str()));
    cores_.push_back({track, CallStack(builder_, track, program_, number("inline_frames"))});
  }

  void read(const Piece& piece, const Line& line) {
    if (line.form && !fits_layout(line)) {
      return builder_.diagnostics.report(kOtherLayout, piece.place_of(line));
    }
    const uint32_t index = numbers_.of(line);
    if (index == cores_.size()) add_core(line.core);
    Core& core = cores_[index];
    if (line.kind == Line::symbol) return core.stack.name_next(line.text);
    if (line.kind == Line::trap) {
      core.has_trapped = true;
      core.cause = line.text;
    } else if (line.kind == Line::instruction && is_commit_of(line, core.held.effects)) {
      core.held.effects = line.form;
      core.held.values = line.values;
    } else if (line.kind == Line::instruction) {
      run(core, piece, line);
    }
    if (line.extra_count && core.held.instruction) {
      for (const auto& effect : piece.extras_of(line)) {
        tables_.add_extra(core.track, core.held, effect);
      }
    }
  }

  // Ticks mean one thing for a whole log, so a line that counts them otherwise cannot be placed.
  bool fits_layout(const Line& line) {
    const Layout layout = line.form->layout;
    if (!layout_) layout_ = layout, has_bare_times_ = line.has_bare_time;
    return has_time(layout) == has_time(*layout_) && has_cycles(layout) == has_cycles(*layout_);
  }

  void run(Core& core, const Piece& piece, const Line& line) {
    const Instruction& instruction = program_.instruction_of(*line.form);
    Execution& held = core.held;
    const bool is_first = !held.instruction;
    const int64_t cycle = has_cycles(*layout_) ? line.cycle : is_first ? 0 : held.cycle + 1;
    const int64_t time = has_time(*layout_) ? line.time : cycle;
    if (is_first) {
      core.now.ts = core.first_time = time;
      core.stack.start(instruction, core.now);
    } else {
      if (time < core.logged_time) [[unlikely]] {
        builder_.diagnostics.report(kTimeGoesBack, piece.place_of(line));
        // A second run goes on where the first ended. A lone line that is late moves nothing.
        const bool starts_over = time - core.first_time <= (core.logged_time - core.first_time) / 2;
        if (starts_over) core.shift = std::min(held.ts - time, kTimeLimit / 2);
      } else if (cycle < held.cycle) [[unlikely]] {
        builder_.diagnostics.report(kCyclesGoBack, piece.place_of(line));
      }
      const int64_t cycles = std::max<int64_t>(cycle - held.cycle, 0);
      core.now = {std::max(time + core.shift, held.ts), wrapping_add(core.now.cycles, cycles),
                  core.now.instructions + 1};
      const Transfer transfer =
          core.stack.step(*held.instruction, outcome_of(core), instruction, core.now);
      tables_.add(core.track, held, core.now.ts - held.ts, cycles, transfer, &instruction);
    }
    if (!core.cause.empty()) [[unlikely]] {
      const SiteId site = builder_.sites.intern({std::exchange(core.cause, {}), "trap"});
      builder_.add(core.track, {.kind = Kind::instant, .ts = core.now.ts, .site = site});
    }
    core.stack.name_next({});
    core.logged_time = time;
    core.has_trapped = line.form->has_trapped;
    core.clock.add({core.now.ts, cycle});
    held = {&instruction, line.form, core.stack.function(), core.now.ts, cycle, line.values};
  }

  Outcome outcome_of(const Core& core) const {
    Outcome outcome{core.has_trapped};
    // CVA6 prints its register file as it was a cycle before, which may lack the latest write.
    if (core.held.instruction->flow.kind == Flow::indirect_jump &&
        core.held.effects->effects[kRead1].is_known && *layout_ != Layout::cva6_log) {
      outcome.base = core.held.values[kRead1];
    }
    return outcome;
  }

  void set_clock() {
    CycleClock::Stretch steady;
    for (Core& core : cores_) {
      const CycleClock::Stretch own = core.clock.finish();
      if (steady.cycles() <= 0 || steady.ticks() <= 0) steady = own;
      if (core.clock.has_changed()) builder_.diagnostics.report(kClockChanges);
    }
    const bool is_measured = steady.cycles() > 0 && steady.ticks() > 0;
    const bool is_timed = !layout_ || has_time(*layout_), has_unit = number("time_unit_fs") > 0;
    const int64_t period_fs = number("clock_period_fs");
    __int128 numerator = scale_.tick_fs, denominator = kNanosecondFs;
    if (!is_timed) {
      numerator = period_fs ? period_fs : kNanosecondFs;
      if (!has_cycles(*layout_)) builder_.diagnostics.report(kAssumedCycles);
      if (!period_fs) builder_.diagnostics.report(kAssumedPeriod);
    } else if (period_fs && !has_unit && is_measured) {
      numerator = __int128{period_fs} * steady.cycles();
      denominator *= steady.ticks();
    } else if (has_bare_times_ && !has_unit) {
      builder_.diagnostics.report(kAssumedUnit);
    }
    set_tick(numerator, denominator);
    if (!is_measured) return;
    const double tick = static_cast<double>(numerator) / static_cast<double>(denominator);
    const double origin = static_cast<double>(steady.first.ts) -
                          static_cast<double>(steady.first.cycle) * steady.period();
    builder_.metadata["cycle_ns"] = decimal(steady.period() * tick);
    builder_.metadata["cycle_origin_ns"] = decimal(origin * tick);
  }

  void set_tick(__int128 numerator, __int128 denominator) {
    __int128 divisor = numerator;
    for (__int128 rest = denominator; rest;) divisor = std::exchange(rest, divisor % rest);
    numerator /= divisor, denominator /= divisor;
    while (std::max(numerator, denominator) >= kTimeLimit) numerator /= 2, denominator /= 2;
    builder_.clock = {"simulation", std::max<int64_t>(static_cast<int64_t>(numerator), 1),
                      std::max<int64_t>(static_cast<int64_t>(denominator), 1)};
  }

  Builder& builder_;
  std::map<std::string, std::string> options_;
  TimeScale scale_;
  Program program_;
  InstructionTables tables_;
  LogReader reader_;
  CoreNumbers numbers_;
  Interner groups_;
  std::deque<Core> cores_;
  std::optional<Layout> layout_;
  bool has_bare_times_ = false;
};

const bool registered = register_decoder<LogDecoder>("riscv");

}  // namespace
}  // namespace traceglass::riscv
