#include "util/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace traceglass {
namespace {

template <class Transfer>
void transfer_all(size_t size, Transfer transfer) {
  for (size_t done = 0; done < size;) {
    ssize_t moved = transfer(done);
    if (moved > 0) {
      done += static_cast<size_t>(moved);
    } else if (moved == 0 || errno != EINTR) {
      throw std::system_error(moved ? errno : EIO, std::generic_category());
    }
  }
}

}  // namespace

uint64_t ScratchFile::allocate(uint64_t size) {
  if (descriptor_ < 0) {
    std::string path = directory_ + "/scratch-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category());
    unlink(path.c_str());
  }
  return std::exchange(size_, size_ + size);
}

void ScratchFile::write(uint64_t offset, std::string_view bytes) const {
  transfer_all(bytes.size(), [&](size_t done) {
    return pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                  static_cast<off_t>(offset + done));
  });
}

void ScratchFile::read(uint64_t offset, void* into, size_t size) const {
  transfer_all(size, [&](size_t done) {
    return pread(descriptor_, static_cast<char*>(into) + done, size - done,
                 static_cast<off_t>(offset + done));
  });
}

void ScratchFile::clear() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  size_ = 0;
}

}  // namespace traceglass
