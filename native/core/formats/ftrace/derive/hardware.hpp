// Interrupts as spans, and frequencies and idle states as counters.
#pragma once

#include "formats/ftrace/derive/gaps.hpp"
#include "formats/ftrace/derive/machine.hpp"

namespace traceglass::ftrace {

class Hardware {
 public:
  Hardware(Builder& builder, Machine& machine, const Gaps& gaps)
      : builder_(builder), machine_(machine), gaps_(gaps) {}

  // Operands: the interrupt's number if it has one, then its name if it has one.
  void enter_interrupt(const KernelRecord& record, Meaning kind);
  void leave_interrupt(const KernelRecord& record, Meaning kind);

  // Operands: the value, then the CPU or the name of the clock.
  void set_frequency(const KernelRecord& record);
  void set_idle_state(const KernelRecord& record);
  void set_clock_rate(const KernelRecord& record);

  void finish();

 private:
  struct Interrupt {
    Meaning kind;
    int64_t number;
    SiteId site;
    Moment start;
  };
  struct Cpu {
    std::vector<Interrupt> open;
    TrackId interrupts = kNoTrack, frequency = kNoTrack, idle = kNoTrack;
  };

  SiteId site_of(const KernelRecord& record, Meaning kind);
  TrackId add_track(TrackId parent, std::string_view kind, std::string_view name, int32_t cpu);
  void set_counter(const KernelRecord& record, TrackId Cpu::* track, std::string_view name,
                   std::string_view unit, double value);

  Builder& builder_;
  Machine& machine_;
  const Gaps& gaps_;
  PerCpu<Cpu> cpus_;
  std::string name_;
};

}  // namespace traceglass::ftrace
