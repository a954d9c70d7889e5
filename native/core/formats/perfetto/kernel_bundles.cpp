#include "formats/perfetto/kernel_bundles.hpp"

namespace traceglass::perfetto {
namespace {

using ftrace::FieldType;
using ftrace::kUnknown;

constexpr Problem kUnknownKernelEvent{
    "unknown_event", Severity::warning,
    "A kernel event has a number that is not known here; it is kept as unknown_NUMBER, without "
    "its fields"};

enum BundleField : uint64_t {
  kBundleCpu = 1,
  kBundleEvent = 2,
  kBundleLost = 3,
  kBundleCompact = 4,
  kBundleClock = 5,
  kBundleFtraceTime = 6,
  kBundleBootTime = 7,
  kBundleError = 8,
  kBundlePreviousEnd = 10,
};
constexpr uint64_t kSchedSwitch = 4, kSchedWaking = 20, kGenericEvent = 327;
constexpr uint64_t kFtraceMonotonicRaw = 4, kMonotonicRaw = 5;

// The fields stand in the order of their numbers. $ marks text, # an address, and - one left out.
struct KnownEvent {
  uint64_t number;
  std::string_view system, name, fields;
};
constexpr std::string_view kWakeupFields = "$comm pid prio - target_cpu";
constexpr KnownEvent kKnownEvents[] = {
    {3, "ftrace", "print", "- $buf"},
    {kSchedSwitch, "sched", "sched_switch",
     "$prev_comm prev_pid prev_prio prev_state $next_comm next_pid next_prio"},
    {11, "power", "cpu_frequency", "state cpu_id"},
    {13, "power", "cpu_idle", "state cpu_id"},
    {16, "power", "clock_set_rate", "$name state cpu_id"},
    {17, "sched", "sched_wakeup", kWakeupFields},
    {18, "sched", "sched_blocked_reason", "pid #caller io_wait"},
    {kSchedWaking, "sched", "sched_waking", kWakeupFields},
    {21, "ipi", "ipi_entry", "$reason"},
    {22, "ipi", "ipi_exit", "$reason"},
    {23, "ipi", "ipi_raise", "target_cpus $reason"},
    {24, "irq", "softirq_entry", "vec"},
    {25, "irq", "softirq_exit", "vec"},
    {26, "irq", "softirq_raise", "vec"},
    {36, "irq", "irq_handler_entry", "irq $name"},
    {37, "irq", "irq_handler_exit", "irq ret"},
    {57, "workqueue", "workqueue_execute_end", "#work #function"},
    {58, "workqueue", "workqueue_execute_start", "#work #function"},
    {113, "power", "suspend_resume", "$action val start"},
    {114, "sched", "sched_wakeup_new", kWakeupFields},
    {235, "task", "task_newtask", "pid $comm clone_flags oom_score_adj"},
    {236, "task", "task_rename", "pid $oldcomm $newcomm oom_score_adj"},
    {237, "sched", "sched_process_exec", "$filename pid old_pid"},
    {238, "sched", "sched_process_exit", "$comm pid tgid prio"},
    {239, "sched", "sched_process_fork", "$parent_comm parent_pid $child_comm child_pid"},
    {240, "sched", "sched_process_free", "$comm pid prio"},
    {322, "clk", "clk_set_rate", "$name rate"},
    {329, "raw_syscalls", "sys_enter", "id"},
    {330, "raw_syscalls", "sys_exit", "id ret"},
    {491, "sched", "sched_migrate_task", "$comm pid prio orig_cpu dest_cpu"},
};

const KnownEvent* known_event(uint64_t number) {
  const auto found = std::ranges::find(kKnownEvents, number, &KnownEvent::number);
  return found == std::end(kKnownEvents) ? nullptr : found;
}

ftrace::Value value_of(const Field& field) {
  std::string_view text = field.bytes;
  ftrace::take_last(text, "\n");
  return {field.integer(), text};
}

void read_known(const KnownEvent& known, std::string_view event,
                std::vector<ftrace::Value>& values) {
  std::array<ftrace::Value, 8> by_number = {};
  for_each_field(event, [&](const Field& field) {
    if (field.number < by_number.size()) by_number[field.number] = value_of(field);
  });
  size_t number = 1;
  for (std::string_view names = known.fields; !names.empty(); ++number) {
    if (ftrace::take_until(names, ' ') != "-") values.push_back(by_number[number]);
  }
}

}  // namespace

bool KernelBundles::add_bundle(std::string_view bundle) {
  std::array<Field, kBundlePreviousEnd + 1> head = {};
  entries_.clear();
  const bool is_whole = for_each_field(bundle, [&](const Field& field) {
    if (field.number < head.size()) head[field.number] = field;
    if (field.number != kBundleEvent) return;
    entries_.push_back({field_of(field.bytes, 1).value, Entry::whole, field.bytes});
  });
  if (!is_whole || head[kBundleCpu].value >= ftrace::kMaxCpus) return false;
  if (!list_compact(head[kBundleCompact].bytes)) return false;
  std::ranges::stable_sort(entries_, {}, &Entry::ts);

  if (entries_.empty() && !kernel_) return true;
  if (!kernel_) kernel_.emplace(builder_);
  const auto number = static_cast<int32_t>(head[kBundleCpu].value);
  Cpu& cpu = cpus_[number];
  const bool lacks_bundle = cpu.last_ts && head[kBundlePreviousEnd].value > *cpu.last_ts;
  if (head[kBundleLost].value || head[kBundleError].number || lacks_bundle) {
    kernel_->ordered.lose(0, number, kUnknown);
    cpu = {};
  }
  if (head[kBundleFtraceTime].number && head[kBundleBootTime].number) {
    boot_offset_ = wrapping_sub(head[kBundleBootTime].integer(), head[kBundleFtraceTime].integer());
  }
  const bool is_raw = head[kBundleClock].value == kFtraceMonotonicRaw;
  for (const Entry& entry : entries_) {
    const int64_t own = wrapping_add(static_cast<int64_t>(entry.ts), is_raw ? 0 : boot_offset_);
    const int64_t ts =
        clocks_.convert(is_raw ? kMonotonicRaw : GlobalClocks::kBootTime, own).value_or(own);
    values_.clear();
    entry.form == Entry::whole ? add_whole(entry.event_or_comm, {nullptr, ts, number})
                               : add_compact(entry, {nullptr, ts, number});
    cpu.last_ts = entry.ts;
  }
  return true;
}

// A column of numbers for each field, by the field's number. Names are indices into a table.
bool KernelBundles::list_compact(std::string_view compact) {
  constexpr uint64_t kNames = 5;
  std::array<std::vector<int64_t>, 13> columns;
  std::vector<std::string_view> names;
  bool is_sound = for_each_field(compact, [&](const Field& field) {
    if (field.number == kNames) return names.push_back(field.bytes);
    if (field.number >= columns.size()) return;
    field.for_each_value(Wire::varint, [&](uint64_t value) {
      columns[field.number].push_back(static_cast<int64_t>(value));
    });
  });
  auto list = [&](auto form, size_t times, size_t comms, size_t pids, size_t priorities,
                  size_t others, size_t flags) {
    const size_t count = columns[times].size();
    for (size_t column : {comms, pids, priorities, others}) {
      is_sound &= columns[column].size() == count;
    }
    uint64_t ts = 0;
    for (size_t i = 0; is_sound && i < count; ++i) {
      const auto name = static_cast<uint64_t>(columns[comms][i]);
      if (name >= names.size()) return void(is_sound = false);
      entries_.push_back({ts += static_cast<uint64_t>(columns[times][i]), form, names[name],
                          columns[pids][i], columns[priorities][i], columns[others][i],
                          i < columns[flags].size() ? columns[flags][i] : kUnknown});
    }
  };
  list(Entry::compact_waking, 7, 11, 8, 10, 9, 12);
  list(Entry::compact_switch, 1, 6, 3, 4, 2, 0);
  return is_sound;
}

void KernelBundles::add_compact(const Entry& entry, ftrace::KernelRecord record) {
  const Cpu& cpu = cpus_[record.cpu];
  record.pid = cpu.pid;
  record.flags = static_cast<int32_t>(entry.flags);
  const std::string previous =
      cpu.pid ? threads_[cpu.pid].name : "swapper/" + std::to_string(record.cpu);
  if (entry.form == Entry::compact_switch) {
    record.layout = &known_layout(kSchedSwitch);
    values_ = {{0, previous},
               {cpu.pid},
               {cpu.priority},
               {entry.state_or_cpu},
               {0, entry.event_or_comm},
               {entry.pid},
               {entry.priority}};
  } else {
    record.layout = &known_layout(kSchedWaking);
    values_ = {{0, entry.event_or_comm}, {entry.pid}, {entry.priority}, {entry.state_or_cpu}};
  }
  add(record);
}

void KernelBundles::add_whole(std::string_view event, ftrace::KernelRecord record) {
  constexpr uint64_t kPid = 2, kFlags = 5;
  Field body{};
  record.pid = 0;
  for_each_field(event, [&](const Field& field) {
    if (field.wire == Wire::bytes) body = field;
    if (field.number == kPid) record.pid = static_cast<int32_t>(field.value);
    if (field.number == kFlags) record.flags = static_cast<int32_t>(field.value & 0xffff);
  });
  if (body.number == kGenericEvent) {
    record.layout = &read_generic(body.bytes);
  } else if (record.layout = &known_layout(body.number); auto known = known_event(body.number)) {
    read_known(*known, body.bytes, values_);
  } else {
    builder_.diagnostics.report(kUnknownKernelEvent, record.layout->name);
  }
  add(record);
}

const ftrace::Layout& KernelBundles::known_layout(uint64_t number) {
  const ftrace::Layout*& found = known_[number];
  if (found) return *found;
  ftrace::Layout layout{"unknown_" + std::to_string(number)};
  if (const KnownEvent* known = known_event(number)) {
    layout = {std::string(known->name), std::string(known->system)};
    for (std::string_view names = known->fields; !names.empty();) {
      std::string_view name = ftrace::take_until(names, ' ');
      const FieldType type = ftrace::take(name, "$")   ? FieldType::text
                             : ftrace::take(name, "#") ? FieldType::unsigned64
                                                       : FieldType::integer;
      if (name != "-") layout.fields.push_back({std::string(name), type});
    }
  }
  if (number == kSchedSwitch) {
    layout.print_format = R"("prev_state=%s", __print_flags(REC->prev_state, "|", { 0x01, "S" }, )"
                          R"({ 0x02, "D" }, { 0x04, "T" }, { 0x08, "t" }, { 0x10, "X" }, )"
                          R"({ 0x20, "Z" }, { 0x40, "P" }, { 0x80, "I" }))";
  }
  return *(found = &kernel_->trace.declare(std::move(layout)));
}

// An event that Perfetto has no message for names its own fields.
const ftrace::Layout& KernelBundles::read_generic(std::string_view event) {
  constexpr uint64_t kText = 3, kUnsigned = 5;
  ftrace::Layout layout{std::string(field_of(event, 1).bytes)};
  std::string key = layout.name;
  for_each_field(event, [&](const Field& member) {
    if (member.number != 2) return;
    Field name{}, value{};
    for_each_field(member.bytes,
                   [&](const Field& field) { (field.number == 1 ? name : value) = field; });
    const FieldType type = value.number == kText       ? FieldType::text
                           : value.number == kUnsigned ? FieldType::unsigned64
                                                       : FieldType::integer;
    layout.fields.push_back({std::string(name.bytes), type});
    values_.push_back(value_of(value));
    key.append(name.bytes).append(bytes_of(name.bytes.size())).append(bytes_of(type));
  });
  key.append(bytes_of(layout.fields.size()));
  const ftrace::Layout*& found = generic_[key];
  return *(found ? found : found = &kernel_->trace.declare(std::move(layout)));
}

void KernelBundles::add(ftrace::KernelRecord& record) {
  record.values = values_.data();
  kernel_->ordered.add(record);
  // meanings.cpp lists the operands.
  if (record.layout->meaning == ftrace::Meaning::context_switch) {
    Cpu& cpu = cpus_[record.cpu];
    cpu.pid = static_cast<int32_t>(record[3].number);
    cpu.priority = record[5].number;
    threads_[cpu.pid].name = record[4].text;
  } else if (record.layout->meaning == ftrace::Meaning::rename) {
    threads_[record[0].number].name = record[1].text;
  }
}

void KernelBundles::add_process_tree(std::string_view tree) {
  constexpr uint64_t kProcess = 1, kThread = 2;
  for_each_field(tree, [&](const Field& entry) {
    if (entry.number != kProcess && entry.number != kThread) return;
    const auto id = static_cast<int32_t>(field_of(entry.bytes, 1).value);
    Thread& thread = threads_[id];
    if (entry.number == kThread) {
      thread.tgid = static_cast<int32_t>(field_of(entry.bytes, 3).value);
      if (thread.name.empty()) thread.name = field_of(entry.bytes, 2).bytes;
      return;
    }
    thread.tgid = id;
    std::string command;
    for_each_field(entry.bytes, [&](const Field& word) {
      if (word.number == 3 && command.empty()) command = word.bytes;
    });
    if (!command.empty()) commands_[id] = command;
  });
}

void KernelBundles::finish() {
  if (!kernel_) return;
  for (const auto& [id, thread] : threads_) {
    if (id <= 0 || id > INT32_MAX) continue;
    const std::string_view name = thread.name;
    kernel_->trace.machine().save_name(static_cast<int32_t>(id), name.empty() ? "<...>" : name,
                                       thread.tgid);
  }
  Tracks& tracks = builder_.tracks;
  std::vector<bool> was_named;
  for (TrackId id = 0; id < tracks.size(); ++id) was_named.push_back(!tracks[id].name.empty());
  kernel_->ordered.finish();
  // A command is not cut to fifteen characters, as the name of its main thread is.
  was_named.resize(tracks.size());
  for (TrackId id = 0; id < tracks.size(); ++id) {
    if (was_named[id] || tracks[id].kind != "process") continue;
    const auto command = commands_.find(tracks[id].pid.value_or(0));
    if (command != commands_.end()) tracks[id].name = command->second;
  }
}

}  // namespace traceglass::perfetto
