#include "formats/ftrace/derive/hardware.hpp"

#include "formats/ftrace/scanning.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Text kSoftirqs[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                              "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
// Real ones nest three deep. More are entries whose exits are not recorded.
constexpr size_t kMaxNesting = 16;

}  // namespace

SiteId Hardware::site_of(const KernelRecord& record, Meaning kind) {
  const int64_t number = record[0].number;
  Text name = record[1].text;
  if (kind == Meaning::softirq_entry) {
    if (static_cast<uint64_t>(number) < std::size(kSoftirqs)) name = kSoftirqs[number];
    if (name.empty()) name = name_.assign("softirq ").append(std::to_string(number));
    return builder_.sites.intern({.name = name, .category = "softirq"});
  }
  if (kind == Meaning::irq_entry) {
    name = name_.assign(name).append(" (irq ").append(std::to_string(number)).append(")");
  } else if (name.empty()) {
    take_last(name = record.layout->name, "_entry");
  }
  return builder_.sites.intern({.name = name, .category = "irq"});
}

void Hardware::enter_interrupt(const KernelRecord& record, Meaning kind) {
  auto& open = cpus_[record.cpu].open;
  const int64_t number = record[0].number;
  const size_t before = open.size();
  std::erase_if(open, [&](const auto& each) { return each.kind == kind && each.number == number; });
  if (open.size() == kMaxNesting) open.erase(open.begin());
  builder_.diagnostics.report(kUnpaired, {}, static_cast<int64_t>(before - open.size()));
  open.push_back({kind, number, site_of(record, kind), Moment::of(record)});
}

void Hardware::leave_interrupt(const KernelRecord& record, Meaning kind) {
  Cpu& cpu = cpus_[record.cpu];
  const auto found = std::ranges::find_if(cpu.open, [&](const Interrupt& each) {
    return each.kind == kind && each.number == record[0].number;
  });
  if (found == cpu.open.end()) return builder_.diagnostics.report(kUnpaired);
  const Interrupt ended = *found;
  cpu.open.erase(found);
  if (!gaps_.none_on_cpu_between(ended.start, record)) {
    return builder_.diagnostics.report(kCutByLoss);
  }
  if (cpu.interrupts == kNoTrack)
    cpu.interrupts = add_track(machine_.cpu_track(record.cpu), "irq", "Interrupts", record.cpu);
  builder_.add(cpu.interrupts,
               {Kind::span, ended.start.ts, record.ts - ended.start.ts, ended.site});
}

TrackId Hardware::add_track(TrackId parent, Text kind, Text name, int32_t cpu) {
  const TrackId id = builder_.tracks.child(parent, kind, name);
  builder_.tracks[id].cpu = cpu;
  return id;
}

void Hardware::set_counter(const KernelRecord& record, TrackId Cpu::* track, Text name, Text unit,
                           double value) {
  // One CPU may log the change of another.
  const int64_t named = record.has(1) ? record[1].number : record.cpu;
  if (named < 0 || named >= kMaxCpus) return;
  const auto cpu = static_cast<int32_t>(named);
  TrackId& id = cpus_[cpu].*track;
  if (id == kNoTrack) {
    // In a group of their own, they leave the CPUs next to each other.
    const TrackId group = builder_.tracks.child(kNoTrack, "counter", "CPU " + std::string(name));
    id = add_track(group, "counter", "CPU " + std::to_string(cpu) + " " + std::string(name), cpu);
    builder_.tracks[id].unit = unit;
  }
  builder_.add(id, counter_event(record.ts, value));
}

void Hardware::set_frequency(const KernelRecord& record) {
  set_counter(record, &Cpu::frequency, "frequency", "kHz", static_cast<double>(record[0].number));
}

void Hardware::set_idle_state(const KernelRecord& record) {
  // Leaving idle is -1, which the kernel writes without a sign.
  set_counter(record, &Cpu::idle, "idle state", {}, static_cast<int32_t>(record[0].number));
}

void Hardware::set_clock_rate(const KernelRecord& record) {
  Tracks& tracks = builder_.tracks;
  const TrackId clocks = tracks.child(kNoTrack, "counter", "Clocks");
  const TrackId id = tracks.child(clocks, "counter", record[1].text);
  tracks[clocks].sort_index = 1;
  tracks[id].unit = "Hz";
  builder_.add(id, counter_event(record.ts, static_cast<double>(record[0].number)));
}

void Hardware::finish() {
  for (int32_t cpu = 0; cpu < cpus_.size(); ++cpu) {
    builder_.diagnostics.report(kUnpaired, {}, static_cast<int64_t>(cpus_[cpu].open.size()));
  }
}

}  // namespace traceglass::ftrace
