// Tasks, the relations between them, markers, and what ITT says of threads.
#include "tasks.hpp"

#include <atomic>
#include <string>
#include <utility>

#include "api.hpp"
#include "clocks.hpp"

namespace itt {
namespace {

constinit thread_local Thread* this_thread = nullptr;

// Not a thread_local object: programs call ITT from destructors that run after those.
pthread_key_t thread_key;
const bool has_thread_key =
    pthread_key_create(&thread_key, [](void*) { delete std::exchange(this_thread, nullptr); }) == 0;

[[gnu::noinline]] Thread& make_thread() {
  this_thread = new Thread;
  if (has_thread_key) pthread_setspecific(thread_key, this_thread);
  return *this_thread;
}

// A parent's anchor follows from its id, so no table joins the threads.
uint64_t anchor_of(const Id& id) {
  uint64_t hash = 0;
  for (uint64_t word : {id.d1, id.d2, id.d3}) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return hash | 1;
}

// One that is pushed out of here costs a missing_parent warning, no more.
constinit std::atomic<uint64_t> other_anchors[4096];

std::atomic<uint64_t>& slot_of(uint64_t anchor) {
  return other_anchors[(anchor >> 1) % std::size(other_anchors)];
}

bool may_be_task(const Id& id) {
  return slot_of(anchor_of(id)).load(std::memory_order_relaxed) != anchor_of(id);
}

// Kept apart from task_begin, so that the usual task pays for none of this.
[[gnu::noinline]] tg_span begin_related(Thread& thread, const Name& name, const Id& id,
                                        const Id& parent) {
  const IdText id_text(name.opencv ? Id{} : id), parent_text(parent);
  tg_rt_arg args[2];
  size_t count = 0;
  if (id && !name.opencv) args[count++] = tg_rt_text("id", id_text.text);
  if (parent && (thread.tasks.empty() || thread.tasks.back().id != parent)) {
    args[count++] = may_be_task(parent) ? tg_rt_parent({anchor_of(parent)})
                                        : tg_rt_text("is_child_of", parent_text.text);
  }
  return tg_rt_begin_with(name.site, args, count);
}

void begin_on_track(Thread& thread, const Name& name, const Id& id, int64_t time) {
  const uint64_t track = (thread.chosen_track ? *thread.chosen_track : thread.timed_track).number();
  const IdText id_text(id);
  const tg_rt_arg arg = tg_rt_text("id", id_text.text);
  const bool is_written =
      thread.records() && tg_rt_emit_at(TG_RT_BEGIN, name.site, track, time, 0, &arg, bool(id));
  if (id) note_not_a_task(id);
  thread.tasks.push_back({id, &name, {}, is_written ? track : 0, tg_rt_generation()});
}

void task_begin(const Domain* domain, Id id, Id parent, StringHandle* handle) {
  Thread& thread = Thread::current();
  const Name& name = name_of(domain, handle);
  if (thread.chosen_track) return begin_on_track(thread, name, id, tg_now());
  tg_span span{};
  if (thread.records()) {
    // OpenCV gives every region an id, but names only its loops as parents on other threads.
    const bool may_be_parent = name.opencv ? name.opencv.meaning == OpenCvName::kLoop : bool(id);
    span = parent || (id && !name.opencv) ? begin_related(thread, name, id, parent)
                                          : tg_rt_begin(name.site);
    if (may_be_parent && span.token) tg_rt_emit(TG_RT_ANCHOR, nullptr, anchor_of(id), nullptr, 0);
  }
  thread.tasks.push_back({id, &name, span, 0});
}

void task_begin_fn(const Domain* domain, Id id, Id parent, void* function) {
  task_begin(domain, id, parent, handle_of_function(function));
}

void task_begin_ex(const Domain* domain, ClockDomain* clock, Timestamp timestamp, Id id, Id parent,
                   StringHandle* handle) {
  if (timestamp == kNoTimestamp) return task_begin(domain, id, parent, handle);
  begin_on_track(Thread::current(), name_of(domain, handle), id, time_of(clock, timestamp));
}

void task_begin_fn_ex(const Domain* domain, ClockDomain* clock, Timestamp timestamp, Id id,
                      Id parent, void* function) {
  task_begin_ex(domain, clock, timestamp, id, parent, handle_of_function(function));
}

void task_end_ex(const Domain*, ClockDomain* clock, Timestamp timestamp) {
  std::vector<Task>& tasks = Thread::current().tasks;
  if (tasks.empty()) return;
  const Task& task = tasks.back();
  if (task.span.token) {
    tg_rt_end(task.span);
  } else if (task.track && task.generation == tg_rt_generation()) {
    tg_rt_emit_at(TG_RT_END, nullptr, task.track, time_of(clock, timestamp), 0, nullptr, 0);
  }
  tasks.pop_back();
}

void task_end(const Domain* domain) { task_end_ex(domain, nullptr, kNoTimestamp); }

void task_group(const Domain* domain, Id id, Id parent, StringHandle* handle) {
  note_not_a_task(id);
  if (!Thread::current().records()) return;
  const IdText id_text(id), parent_text(parent);
  const tg_rt_arg args[] = {tg_rt_text("id", id_text.text),
                            tg_rt_text("is_child_of", parent_text.text)};
  tg_rt_emit(TG_RT_INSTANT, name_of(domain, handle).site, 0, args, parent ? 2 : 1);
}

void relation_add(const Domain* domain, Id head, Relation relation, Id tail) {
  static constexpr const char* kNames[] = {"is_related_to",   "is_dependent_on",    "is_sibling_of",
                                           "is_parent_of",    "is_continuation_of", "is_child_of",
                                           "is_continued_by", "is_predecessor_to"};
  Thread& thread = Thread::current();
  if (!tail || head == tail || !thread.records()) return;
  if (relation == Relation::is_parent_of && thread.find(tail)) {
    if (!head && thread.tasks.size() > 1) head = thread.tasks.back().id;
    if (head) return relation_add(domain, tail, Relation::is_child_of, head);
  }
  const Task* task = thread.find(head);
  if (task && !task->track && relation == Relation::is_child_of && may_be_task(tail)) {
    if (task->span.token && (task == thread.tasks.data() || task[-1].id != tail)) {
      const tg_rt_arg parent = tg_rt_parent({anchor_of(tail)});
      tg_rt_annotate(task->span, &parent, 1);
    }
    return;
  }
  if (is_opencv(text_of(domain))) return;  // from a loop's body that its limits dropped
  const auto number = static_cast<size_t>(relation);
  const IdText head_text(head), tail_text(tail);
  const tg_rt_arg args[] = {
      tg_rt_text(kNames[number < std::size(kNames) ? number : 0], tail_text.text),
      tg_rt_text("id", head_text.text)};
  if (task && !task->track) return tg_rt_annotate(task->span, args, 1);
  tg_rt_emit(TG_RT_INSTANT, name_of(domain, handle_of("relation")).site, 0, args, 2);
}

void relation_add_to_current(const Domain* domain, Relation relation, Id tail) {
  relation_add(domain, {}, relation, tail);
}
void relation_add_ex(const Domain* domain, ClockDomain*, Timestamp, Id head, Relation relation,
                     Id tail) {
  relation_add(domain, head, relation, tail);
}
void relation_add_to_current_ex(const Domain* domain, ClockDomain*, Timestamp, Relation relation,
                                Id tail) {
  relation_add(domain, {}, relation, tail);
}

void marker_ex(const Domain* domain, ClockDomain* clock, Timestamp timestamp, Id id,
               StringHandle* handle, Scope) {
  const Thread& thread = Thread::current();
  if (!thread.records()) return;
  const IdText id_text(id);
  const tg_rt_arg arg = tg_rt_text("id", id_text.text);
  tg_rt_emit_at(TG_RT_INSTANT, name_of(domain, handle).site,
                thread.chosen_track ? thread.chosen_track->number() : 0, time_of(clock, timestamp),
                0, &arg, bool(id));
}

void marker(const Domain* domain, Id id, StringHandle* handle, Scope scope) {
  marker_ex(domain, nullptr, kNoTimestamp, id, handle, scope);
}

void thread_set_name(const char* name) { tg_name_thread(name); }

int thr_name_set(const char* name, int size) {
  if (name && size >= 0) thread_set_name(std::string(name, size).c_str());
  return 0;
}

void thread_ignore() { Thread::current().is_ignored = true; }
void thr_ignore() { thread_ignore(); }

// The program only hands these back, so a group is its name.
StringHandle* track_group_create(StringHandle* name, int) { return name; }

Track* track_create(StringHandle* group, StringHandle* handle, int) {
  return new Track((group ? text_of(group) + std::string(": ") : "") + text_of(handle));
}

void set_track(Track* track) { Thread::current().chosen_track = track; }

}  // namespace

Thread& Thread::current() { return this_thread ? *this_thread : make_thread(); }

void note_not_a_task(const Id& id) {
  slot_of(anchor_of(id)).store(anchor_of(id), std::memory_order_relaxed);
}

void* task_function(std::string_view name) {
  const Function functions[] = {ITT_FUNCTION(task_begin),
                                ITT_FUNCTION(task_begin_fn),
                                ITT_FUNCTION(task_begin_ex),
                                ITT_FUNCTION(task_begin_fn_ex),
                                ITT_FUNCTION(task_end),
                                ITT_FUNCTION(task_end_ex),
                                ITT_FUNCTION(task_group),
                                ITT_FUNCTION(relation_add),
                                ITT_FUNCTION(relation_add_to_current),
                                ITT_FUNCTION(relation_add_ex),
                                ITT_FUNCTION(relation_add_to_current_ex),
                                ITT_FUNCTION(marker),
                                ITT_FUNCTION(marker_ex),
                                ITT_FUNCTION(thread_set_name),
                                ITT_FUNCTION(thr_name_set),
                                ITT_FUNCTION(thread_ignore),
                                ITT_FUNCTION(thr_ignore),
                                ITT_FUNCTION(track_group_create),
                                ITT_FUNCTION(track_create),
                                ITT_FUNCTION(set_track)};
  return find_in(functions, name);
}

}  // namespace itt
