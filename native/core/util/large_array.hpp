#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

namespace traceglass {

struct FreeLargeArray {
  void operator()(void* memory) const { std::free(memory); }
};

template <class T>
using LargeArray = std::unique_ptr<T[], FreeLargeArray>;

// Uninitialised memory that will be filled. In huge pages, that takes a 512th of the page faults.
template <class T>
LargeArray<T> make_large_array(size_t count) {
  constexpr size_t kHugePage = 2 << 20;
  const size_t bytes = count * sizeof(T);
  void* memory = nullptr;
  if (posix_memalign(&memory, bytes < kHugePage ? 64 : kHugePage, bytes)) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (bytes >= kHugePage) madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
  return LargeArray<T>(static_cast<T*>(memory));
}

}  // namespace traceglass
