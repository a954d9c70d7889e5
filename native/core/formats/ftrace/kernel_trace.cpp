#include "formats/ftrace/kernel_trace.hpp"

#include "formats/ftrace/meanings.hpp"
#include "util/errors.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Problem kLost{"lost_events", Severity::warning,
                        "Events are missing; the table `losses` says where. A larger buffer "
                        "(trace-cmd record -b) keeps the kernel from dropping them"};
constexpr Problem kRepeated{
    "event_in_two_buffers", Severity::info,
    "Two buffers record one event on one CPU; tracks are derived from the first of them"};

constexpr int64_t kCloneThread = 0x10000;

void refuse_beyond(size_t count, size_t limit, const std::string& what) {
  if (count <= limit) return;
  throw InputError("it has more than " + std::to_string(limit) + " " + what +
                   ", which is the limit");
}

}  // namespace

KernelTrace::KernelTrace(Builder& builder)
    : builder_(builder),
      events_(builder),
      machine_(builder),
      runs_(builder, machine_),
      waits_(builder, machine_, gaps_),
      hardware_(builder, machine_, gaps_),
      marks_(builder, machine_, gaps_),
      calls_(builder, machine_, gaps_) {
  buffer({});
}

BufferId KernelTrace::buffer(Text name) {
  const BufferId id = buffers_.intern(name);
  refuse_beyond(buffers_.size(), kMaxBuffers, "buffers");
  return id;
}

const Layout& KernelTrace::declare(Layout layout) {
  refuse_beyond(layouts_.size() + 1, kMaxLayouts, "kinds of event");
  refuse_beyond(layout.fields.size(), kMaxFields, "fields in one event");
  layout.index = static_cast<uint32_t>(layouts_.size());
  layout.name_id = event_names_.intern(layout.name);
  events_.place(layout, buffers_[layout.buffer]);
  find_meaning(layout);
  if (layout.meaning == Meaning::context_switch) states_ = TaskStates(layout.print_format);
  return layouts_.emplace_back(std::move(layout));
}

void KernelTrace::add(const KernelRecord& record) {
  if (record.ts <= -kTimeLimit || record.ts >= kTimeLimit) {
    return events_.add(0, record, kNoSite);  // which the builder refuses and counts
  }
  if (!first_ts_) first_ts_ = record.ts;
  last_ts_ = record.ts;
  Task& task = machine_.task(record.pid, record);
  if (!task.is_name_certain) machine_.guess_name(task, record.comm);
  if (record.tgid > 0 && task.thread == kNoTrack) task.tgid = record.tgid;
  runs_.observe(record, task);
  if (record.layout->meaning != Meaning::none && !is_repeat(record)) derive(record, task);
  events_.add(machine_.cpu_track(record.cpu), record, task.comm);
}

bool KernelTrace::is_repeat(const KernelRecord& record) {
  const Layout& layout = *record.layout;
  if (buffers_.size() == 1 || layout.meaning == Meaning::mark) return false;
  const uint64_t key = uint64_t{layout.name_id} * kMaxCpus + static_cast<uint64_t>(record.cpu);
  if (first_buffers_.try_emplace(key, layout.buffer).first->second == layout.buffer) return false;
  builder_.diagnostics.report(kRepeated, layout.name);
  return true;
}

Task& KernelTrace::named_task(const KernelRecord& record, size_t pid, size_t comm) {
  Task& task = machine_.task(record.has(pid) ? record[pid].number : record.pid, record);
  machine_.set_name(task, record[comm].text, record.ts);
  return task;
}

// meanings.cpp lists the operands.
void KernelTrace::derive(const KernelRecord& record, Task& task) {
  using enum Meaning;
  switch (const Meaning meaning = record.layout->meaning) {
    case none:
      return;
    case context_switch:
      return switch_tasks(record);
    case wakeup:
    case waking: {
      Task& woken = named_task(record, 0, 1);
      if (woken.pid <= 0) return;
      const auto priority = static_cast<int32_t>(record[2].number);
      const auto cpu = static_cast<int32_t>(record[3].number);
      return meaning == wakeup ? waits_.wakeup(record, woken, priority, cpu)
                               : waits_.waking(record, woken, priority, cpu);
    }
    case rename:
      return void(named_task(record, 0, 1));
    case new_task: {
      Task& child = named_task(record, 0, 1);
      if (!record.has(2) || child.thread != kNoTrack) return;
      child.tgid = record[2].number & kCloneThread ? task.tgid : child.pid;
      return;
    }
    case irq_entry:
    case softirq_entry:
    case vector_entry:
      return hardware_.enter_interrupt(record, meaning);
    case irq_exit:
      return hardware_.leave_interrupt(record, irq_entry);
    case softirq_exit:
      return hardware_.leave_interrupt(record, softirq_entry);
    case vector_exit:
      return hardware_.leave_interrupt(record, vector_entry);
    case frequency:
      return hardware_.set_frequency(record);
    case idle:
      return hardware_.set_idle_state(record);
    case clock_rate:
      return hardware_.set_clock_rate(record);
    case mark:
      return marks_.add(record, task, record[0].text);
    case call_entry:
      return calls_.enter(record, task);
    case call_exit:
      return calls_.leave(record, task);
  }
}

void KernelTrace::switch_tasks(const KernelRecord& record) {
  Task &from = named_task(record, 0, 1), &to = named_task(record, 3, 4);
  const Text state = record[2].text.empty() ? states_.name(record[2].number) : record[2].text;
  runs_.switch_tasks(record, from, state, to, static_cast<int32_t>(record[5].number));
  if (from.pid > 0) waits_.switch_out(record, from, state.starts_with('R'), to);
  if (to.pid > 0) waits_.switch_in(record, to);
}

void KernelTrace::open_gap(BufferId buffer, int32_t cpu) {
  if (!gap_starts_.try_emplace({buffer, cpu}, last_ts_).second) return;
  gaps_.open(buffer, cpu);
  runs_.lose_events(buffer, cpu);
}

void KernelTrace::close_gap(BufferId buffer, int32_t cpu, int64_t ts, int64_t count) {
  open_gap(buffer, cpu);
  ts = std::clamp(ts, -kTimeLimit + 1, kTimeLimit - 1);
  gaps_.close(buffer, cpu, ts);
  const auto known = gap_starts_.extract({buffer, cpu}).mapped();
  const int64_t start = std::min(ts, known.value_or(first_ts_.value_or(ts)));
  builder_.diagnostics.report(kLost, "on CPU " + std::to_string(cpu));
  builder_.add(machine_.cpu_track(cpu),
               {Kind::loss, start, ts - start, kNoSite, count < 0 ? Text() : bytes_of(count)});
}

void KernelTrace::finish() {
  runs_.finish(last_ts());
  waits_.finish();
  hardware_.finish();
  marks_.finish();
  calls_.finish();
  machine_.finish();
}

}  // namespace traceglass::ftrace
