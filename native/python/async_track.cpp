#include "async_track.hpp"

namespace tgpy {

bool AsyncTrack::write(int kind, tg_rt_site* site, int64_t time, const Arguments* arguments) {
  if (!is_current()) return false;
  if (!id_) id_ = tg_rt_make_track(name_.c_str(), "async");
  return tg_rt_emit_at(kind, site, id_, time, 0, arguments ? arguments->data() : nullptr,
                       arguments ? arguments->size() : 0);
}

void AsyncTrack::write_held_back() {
  for (; settled_ < open_.size(); ++settled_) {
    Open& open = open_[settled_];
    open.is_written = open.site && write(TG_RT_BEGIN, open.site, open.start);
  }
}

void AsyncTrack::begin_call(const void* key, tg_rt_site* site, int64_t shortest) {
  open_.push_back({key, site, site ? tg_now() : 0, shortest, true});
  ++calls_;
  if (!shortest) write_held_back();
}

void AsyncTrack::begin_span(const void* key, tg_rt_site* site, const Arguments& arguments) {
  write_held_back();
  open_.push_back({key, site, 0, 0, false, write(TG_RT_BEGIN, site, tg_now(), &arguments)});
  ++settled_;
}

void AsyncTrack::instant(tg_rt_site* site, const Arguments& arguments) {
  write_held_back();
  write(TG_RT_INSTANT, site, tg_now(), &arguments);
}

void AsyncTrack::pop() {
  const Open& open = open_.back();
  if (open.site) {
    int64_t time = tg_now();
    if (time - open.start >= open.shortest) write_held_back();
    if (open.is_written) write(TG_RT_END, nullptr, time);
  }
  calls_ -= open.is_call;
  suspended_ -= open.is_suspended;
  open_.pop_back();
  settled_ = std::min(settled_, open_.size());
}

bool AsyncTrack::end(const void* key) {
  for (size_t i = open_.size(); i-- > 0;) {
    if (open_[i].key != key) continue;
    while (open_.size() > i) pop();
    return true;
  }
  return false;
}

bool AsyncTrack::suspend(const void* key, bool is_await) {
  for (size_t i = open_.size(); i-- > 0;) {
    if (open_[i].key != key || open_[i].is_suspended) continue;
    open_[i].is_suspended = true;
    ++suspended_;
    if (!is_await && i + 1 == open_.size()) pop();
    return true;
  }
  return false;
}

bool AsyncTrack::resume(const void* key) {
  for (size_t i = suspended_ ? open_.size() : 0; i-- > 0;) {
    if (open_[i].key != key || !open_[i].is_suspended) continue;
    open_[i].is_suspended = false;
    --suspended_;
    return true;
  }
  return false;
}

namespace {

using SharedTrack = std::shared_ptr<AsyncTrack>;

// Goes through asyncio's C half alone, so that no Python code runs, and with it no signal handler.
Ref running_task() {
  static PyObject *get_loop = nullptr, *tasks = nullptr;
  if (!tasks) {
    PyObject* module = loaded_module("_asyncio");
    get_loop = attribute(module, "_get_running_loop").release();
    tasks = attribute(module, TG_HAS_MONITORING ? "current_task" : "_current_tasks").release();
  }
  Ref loop = get_loop && tasks ? quietly(PyObject_CallNoArgs(get_loop)) : nullptr;
  if (!loop || loop.get() == Py_None) return nullptr;
  Ref task = TG_HAS_MONITORING ? quietly(PyObject_CallOneArg(tasks, loop.get()))
                               : Ref(Py_XNewRef(PyDict_GetItem(tasks, loop.get())));
  return task.get() == Py_None ? nullptr : std::move(task);
}

SharedTrack& track_in(PyObject* capsule) {
  return *static_cast<SharedTrack*>(PyCapsule_GetPointer(capsule, nullptr));
}

}  // namespace

SharedTrack running_task_track() {
  Ref task = running_task();
  if (!task) return nullptr;
  // From weak references to tasks, which remove themselves.
  static PyObject* tracks = PyDict_New();
  static PyObject* forget = attribute(tracks, "pop").release();
  Ref key = quietly(PyWeakref_NewRef(task.get(), forget));
  if (!key) return nullptr;
  Ref capsule(Py_XNewRef(PyDict_GetItem(tracks, key.get())));
  if (!capsule) {
    capsule = quietly(
        PyCapsule_New(new SharedTrack, nullptr, [](PyObject* dead) { delete &track_in(dead); }));
    if (!capsule) return nullptr;
    if (PyDict_SetItem(tracks, key.get(), capsule.get()) != 0) PyErr_Clear();
  }
  SharedTrack& track = track_in(capsule.get());
  if (!track || !track->is_current()) {
    Untraced untraced;
    std::string name = text_of(quietly(PyObject_CallMethod(task.get(), "get_name", nullptr)).get());
    track = std::make_shared<AsyncTrack>(name.empty() ? "Task" : name);
  }
  return track;
}

SharedTrack spare_track() {
  static auto& tracks = *new std::vector<SharedTrack>;
  if (!tracks.empty() && !tracks.front()->is_current()) tracks.clear();
  for (const SharedTrack& track : tracks)
    if (track->is_idle()) return track;
  return tracks.emplace_back(
      std::make_shared<AsyncTrack>("Suspended spans " + std::to_string(tracks.size() + 1)));
}

}  // namespace tgpy
