#include "formats/ftrace/derive/machine.hpp"

#include "formats/ftrace/scanning.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Text kNoName = "<...>";

std::string cpu_name(int32_t cpu) { return "CPU " + std::to_string(cpu); }

}  // namespace

Machine::Machine(Builder& builder)
    : builder_(builder),
      names_table_(
          builder.declare_table("task_names", {{"pid", Type::int32}, {"comm", Type::text}})) {}

Task& Machine::find_task(int64_t pid, const KernelRecord& seen_in) {
  if (pid < 0 || pid > INT32_MAX) pid = kUnknown;
  Task*& found = by_key_[pid > 0 ? pid : pid - 2 * seen_in.cpu];
  if (found) return *found;
  Task& task = *(found = &tasks_.emplace_back());
  task.index = static_cast<uint32_t>(tasks_.size() - 1);
  task.pid = static_cast<int32_t>(pid);
  task.first_seen = seen_in.ts;
  if (pid > 0) {
    const auto saved = saved_.find(task.pid);
    use_name(task, saved == saved_.end() ? kNoName : Text(saved->second.first));
    if (saved != saved_.end()) task.tgid = saved->second.second;
    task.track = builder_.tracks.child(kNoTrack, "task", {}, static_cast<uint64_t>(pid));
  } else {
    task.only_cpu = seen_in.cpu;
    task.is_name_certain = true;
    use_name(task, pid == 0 ? "swapper/" + std::to_string(seen_in.cpu) : std::string(kNoName));
  }
  return task;
}

TrackId Machine::add_cpu(int32_t cpu) {
  const TrackId track = builder_.tracks.child(kNoTrack, "cpu", cpu_name(cpu));
  builder_.tracks[track].cpu = cpu;
  cpus_[cpu] = {track, builder_.sites.intern({.name = cpu_name(cpu), .category = "sched"})};
  return track;
}

void Machine::use_name(Task& task, Text name) {
  task.name = name;
  task.comm = builder_.sites.intern({.name = task.name, .category = "comm"});
  const std::string label = task.name + "-" + std::to_string(task.pid);
  task.label = builder_.sites.intern({.name = label, .category = "sched"});
}

void Machine::change_name(Task& task, Text name, int64_t ts) {
  if (task.pid <= 0) return;
  task.is_name_certain = true;
  use_name(task, name);
  add_name_row(task, ts);
}

void Machine::guess_name(Task& task, Text name) {
  // The kernel writes <...> for a task that it has forgotten, and systrace writes <pid>.
  const bool is_no_name = name.empty() || (name.starts_with('<') && name.ends_with('>'));
  if (!is_no_name && task.name != name) use_name(task, name);
}

void Machine::add_name_row(const Task& task, int64_t ts) {
  builder_.add(task.track, row_.clear().int32(task.pid).text(task.name).event(names_table_, ts));
}

TrackId Machine::thread_track(Task& task) {
  if (task.thread != kNoTrack) return task.thread;
  Tracks& tracks = builder_.tracks;
  if (task.pid > 0) {
    if (task.tgid <= 0) task.tgid = task.pid;
    return task.thread = tracks.thread(tracks.process({task.tgid}), {task.pid});
  }
  const bool is_idle = task.pid == 0;
  const TrackId process = tracks.process(is_idle ? Identity{0} : Identity{{}, "Unnamed tasks"});
  task.thread = tracks.child(process, "thread", is_idle ? task.name : cpu_name(task.only_cpu));
  tracks[task.thread].cpu = task.only_cpu;
  if (is_idle) tracks[process].name = "swapper", tracks[task.thread].tid = 0;
  return task.thread;
}

void Machine::finish() {
  Tracks& tracks = builder_.tracks;
  for (const Task& task : tasks_) {
    if (task.pid <= 0) continue;
    const bool is_named = task.name != kNoName;
    if (is_named && !task.is_name_certain) add_name_row(task, task.first_seen);
    const bool has_thread = task.thread != kNoTrack;
    const TrackId parent = has_thread ? task.thread : tracks.child(kNoTrack, "tasks", "Tasks");
    Track& track = tracks[task.track];
    track.name = builder_.sites[task.label].name;
    track.parent = parent;
    track.tid = track.sort_index = task.pid;
    if (task.tgid > 0) track.pid = task.tgid;
    if (has_thread && is_named && tracks[parent].name.empty()) tracks[parent].name = task.name;
  }
  // A process goes by the name of its main thread, unless the trace around this one has named it.
  for (TrackId id = 0; id < tracks.size(); ++id) {
    Track& track = tracks[id];
    if (track.kind != "process" || !track.name.empty() || track.pid.value_or(0) <= 0) continue;
    const auto main = by_key_.find(*track.pid);
    if (main != by_key_.end() && main->second->name != kNoName) track.name = main->second->name;
  }
}

}  // namespace traceglass::ftrace
