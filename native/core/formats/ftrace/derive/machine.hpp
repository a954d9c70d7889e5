// The CPUs and tasks of the traced machine, with their names and tracks.
#pragma once

#include <deque>
#include <unordered_map>

#include "formats/ftrace/record.hpp"
#include "ingest/builder.hpp"

namespace traceglass::ftrace {

struct Task {
  uint32_t index = 0;  // for those who keep more about it, see PerTask
  int32_t pid = kUnknown;
  int32_t tgid = kUnknown;
  int32_t only_cpu = kUnknown;  // of an idle task, or of the stand-in for unnamed tasks
  std::string name;
  bool is_name_certain = false;
  SiteId comm = kNoSite;
  SiteId label = kNoSite;  // comm-pid
  TrackId track = kNoTrack;
  TrackId thread = kNoTrack;
  int64_t first_seen = 0;
  int64_t switches = 0;  // in and out
};

template <class State>
class PerTask {
 public:
  State& operator[](const Task& task) {
    if (task.index >= states_.size()) states_.resize(task.index + 1);
    return states_[task.index];
  }

 private:
  std::vector<State> states_;
};

template <class State>
class PerCpu {
 public:
  State& operator[](int32_t cpu) {
    if (static_cast<size_t>(cpu) >= states_.size()) states_.resize(cpu + 1);
    return states_[cpu];
  }
  int32_t size() const { return static_cast<int32_t>(states_.size()); }

 private:
  std::vector<State> states_;
};

class Machine {
 public:
  explicit Machine(Builder& builder);

  // Pid 0 is another task on each CPU, and so is an unknown pid.
  Task& task(int64_t pid, const KernelRecord& seen_in) {
    Task*& recent = recent_[static_cast<size_t>(pid > 0 ? pid : ~seen_in.cpu) % recent_.size()];
    const bool is_it = recent && recent->pid == pid && (pid > 0 || recent->only_cpu == seen_in.cpu);
    return is_it ? *recent : *(recent = &find_task(pid, seen_in));
  }
  std::deque<Task>& tasks() { return tasks_; }

  // From a field of an event, which holds the name of that moment.
  void set_name(Task& task, std::string_view name, int64_t ts) {
    if (!task.is_name_certain || task.name != name) change_name(task, name, ts);
  }
  // From the kernel's table of names, which holds the last one.
  void guess_name(Task& task, std::string_view name);
  void save_name(int32_t pid, std::string_view name, int32_t tgid = kUnknown) {
    saved_[pid] = {std::string(name), tgid};
  }

  TrackId cpu_track(int32_t cpu) {
    const TrackId known = cpus_[cpu].track;
    return known == kNoTrack ? add_cpu(cpu) : known;
  }
  SiteId cpu_site(int32_t cpu) { return cpu_track(cpu), cpus_[cpu].site; }
  TrackId thread_track(Task& task);

  void finish();

 private:
  struct Cpu {
    TrackId track = kNoTrack;
    SiteId site = kNoSite;
  };

  Task& find_task(int64_t pid, const KernelRecord& seen_in);
  TrackId add_cpu(int32_t cpu);
  void change_name(Task& task, std::string_view name, int64_t ts);
  void use_name(Task& task, std::string_view name);
  void add_name_row(const Task& task, int64_t ts);

  Builder& builder_;
  TableId names_table_;
  std::deque<Task> tasks_;
  std::unordered_map<int64_t, Task*> by_key_;
  std::array<Task*, 1024> recent_{};
  std::unordered_map<int32_t, std::pair<std::string, int32_t>> saved_;  // name and tgid
  PerCpu<Cpu> cpus_;
  RowPayload row_;
};

}  // namespace traceglass::ftrace
