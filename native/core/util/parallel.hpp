#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace traceglass {

// Calls work(i) for each i below count on up to `threads` threads, the caller's among them.
// The first exception stops the rest and is rethrown.
template <class Work>
void parallel_for(size_t count, unsigned threads, Work work) {
  std::atomic<size_t> next = 0;
  std::exception_ptr failure;
  std::once_flag failed;
  auto run = [&] {
    try {
      for (size_t i; (i = next++) < count;) work(i);
    } catch (...) {
      next = count;
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  };
  {
    std::vector<std::jthread> others;
    for (size_t i = 1; i < std::min<size_t>(threads, count); ++i) others.emplace_back(run);
    run();
  }
  if (failure) std::rethrow_exception(failure);
}

// Like parallel_for, and calls finish(i) after work(i): in order and one at a time, on whichever
// thread gets there, while the others work on.
template <class Work, class Finish>
void parallel_then_in_order(size_t count, unsigned threads, Work work, Finish finish) {
  std::mutex mutex;
  std::vector<bool> is_ready(count + 1);
  size_t next = 0;
  parallel_for(count, threads, [&](size_t i) {
    work(i);
    std::unique_lock lock(mutex);
    is_ready[i] = true;
    for (; i == next && is_ready[i]; next = ++i) {
      lock.unlock();
      finish(i);
      lock.lock();
    }
  });
}

}  // namespace traceglass
