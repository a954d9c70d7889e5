#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace traceglass {

// A nameless file for data that does not fit in memory; it vanishes even if the process is killed.
// It is created on first use. Reads and writes may come from several threads.
class ScratchFile {
 public:
  explicit ScratchFile(std::string directory) : directory_(std::move(directory)) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { clear(); }

  // Returns the offset of `size` fresh bytes. Not thread-safe.
  uint64_t allocate(uint64_t size);
  void write(uint64_t offset, std::string_view bytes) const;
  void read(uint64_t offset, void* into, size_t size) const;
  void clear();

 private:
  std::string directory_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace traceglass
