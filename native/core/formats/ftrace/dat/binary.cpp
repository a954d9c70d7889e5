#include "formats/ftrace/dat/binary.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "util/errors.hpp"

namespace traceglass::ftrace {
namespace {

constexpr uint64_t kReadBytes = 64 << 10;
constexpr size_t kMaxNameBytes = 4096;

[[noreturn]] void cannot_read() { throw InputError(std::generic_category().message(errno)); }

}  // namespace

DatFile::DatFile(int descriptor, decltype(DecoderContext::unpack) unpack)
    : descriptor_(descriptor), unpack_(std::move(unpack)) {
  struct stat status;
  if (fstat(descriptor, &status) != 0) cannot_read();
  size_ = static_cast<uint64_t>(status.st_size);
}

void DatFile::read(uint64_t offset, uint64_t count, std::string& out) const {
  out.resize(offset < size_ ? std::min(count, size_ - offset) : 0);
  for (size_t done = 0; done < out.size();) {
    const ssize_t got =
        pread(descriptor_, out.data() + done, out.size() - done, static_cast<off_t>(offset + done));
    if (got == 0) return out.resize(done);
    if (got < 0 && errno != EINTR) cannot_read();
    if (got > 0) done += static_cast<size_t>(got);
  }
}

bool DatFile::unpack(uint64_t& offset, std::string& out) const {
  read(offset, 8, out);
  const uint64_t packed_size = out.size() == 8 ? order.number(out.data(), 4) : 0;
  if (packed_size == 0 || packed_size > kMaxRecordBytes) return offset = UINT64_MAX, false;
  read(offset + 8, packed_size, out);
  offset += 8 + packed_size;
  auto plain = unpack_ ? unpack_(codec, out) : std::nullopt;
  if (!plain) return false;
  out = std::move(*plain);
  return true;
}

Text DatReader::take(uint64_t count) {
  if (!has(count) || count > kMaxRecordBytes) return fail(), Text();
  if (!is_in_memory_ && (at_ < buffer_at_ || at_ + count > buffer_at_ + buffer_.size())) {
    file_->read(buffer_at_ = at_, std::max(count, kReadBytes), buffer_);
    if (buffer_.size() < count) return fail(), Text();
  }
  return Text(buffer_).substr(std::exchange(at_, at_ + count) - buffer_at_, count);
}

std::string DatReader::name() {
  std::string name;
  while (const auto byte = static_cast<char>(number(1))) {
    name += byte;
    if (name.size() > kMaxNameBytes) fail();
  }
  return name;
}

}  // namespace traceglass::ftrace
