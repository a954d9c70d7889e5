#include "thread.hpp"

#include <pthread.h>
#include <unistd.h>

namespace tgpy {
namespace {

constexpr uint32_t kLongestNamingInterval = 1 << 14;

bool is_main_thread() { return PyThread_get_thread_native_id() == static_cast<unsigned>(getpid()); }

// These read private fields, because the public properties are Python code.
std::string thread_name() {
  Ref threads = attribute(loaded_module("threading"), "_active");
  if (!threads || !PyDict_Check(threads.get())) return is_main_thread() ? "MainThread" : "";
  Ref ident = quietly(PyLong_FromUnsignedLong(PyThread_get_thread_ident()));
  PyObject* thread = ident ? PyDict_GetItem(threads.get(), ident.get()) : nullptr;
  return text_of(attribute(thread, "_name").get());
}

std::string process_name() {
  Ref process = attribute(loaded_module("multiprocessing.process"), "_current_process");
  std::string name = text_of(attribute(process.get(), "_name").get());
  return name == "MainProcess" ? "" : name;
}

}  // namespace

[[gnu::noinline]] Thread& Thread::look_up() {
  static const pthread_key_t key = [] {
    pthread_key_t made;
    pthread_key_create(&made, [](void* thread) {
      void* owner = __builtin_thread_pointer();
      last_owner_.compare_exchange_strong(owner, nullptr);  // this runs without the GIL
      delete static_cast<Thread*>(thread);
    });
    return made;
  }();
  last_ = static_cast<Thread*>(pthread_getspecific(key));
  if (!last_) pthread_setspecific(key, last_ = new Thread);
  last_owner_ = __builtin_thread_pointer();
  // After a start, a stop or a fork, what was open belongs to another recording or process.
  if (last_->generation_ != tg_rt_generation()) *last_ = Thread();
  return *last_;
}

[[gnu::noinline]] void Thread::find_task(const PyThreadState* state) {
  task_ = state->context ? running_task_track() : nullptr;
  context_version_ = state->context_ver;
  state_id_ = state->id;
}

[[gnu::noinline]] void Thread::read_names() {
  until_naming_ = naming_interval_;
  naming_interval_ = std::min(naming_interval_ * 2, kLongestNamingInterval);
  if (std::string name = thread_name(); !name.empty() && name != name_)
    tg_name_thread((name_ = name).c_str());
  if (!is_main_thread()) return;
  if (std::string name = process_name(); !name.empty() && name != process_name_)
    tg_name_process((process_name_ = name).c_str());
}

}  // namespace tgpy
