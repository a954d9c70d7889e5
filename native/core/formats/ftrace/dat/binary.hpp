// The bytes of a trace.dat, which are in the byte order of the traced machine.
#pragma once

#include <functional>

#include "formats/decoder.hpp"
#include "formats/ftrace/scanning.hpp"

namespace traceglass::ftrace {

struct ByteOrder {
  bool is_big = false;

  // `size` is 1, 2, 4 or 8.
  uint64_t number(const char* at, size_t size) const {
    switch (size) {
      case 1:
        return load<uint8_t>(at);
      case 2:
        return is_big ? __builtin_bswap16(load<uint16_t>(at)) : load<uint16_t>(at);
      case 4:
        return is_big ? __builtin_bswap32(load<uint32_t>(at)) : load<uint32_t>(at);
      default:
        return is_big ? __builtin_bswap64(load<uint64_t>(at)) : load<uint64_t>(at);
    }
  }
  int64_t signed_number(const char* at, size_t size) const {
    const size_t unused = 64 - 8 * size;
    return static_cast<int64_t>(number(at, size) << unused) >> unused;
  }
};

inline bool is_number_size(size_t size) { return size <= 8 && std::has_single_bit(size); }

inline Text until_nul(Text text) { return text.substr(0, text.find('\0')); }

class DatFile {
 public:
  DatFile(int descriptor, decltype(DecoderContext::unpack) unpack);

  ByteOrder order;
  std::string codec;  // empty if there is none

  uint64_t size() const { return size_; }
  // Gives less than `count` at the end of the file.
  void read(uint64_t offset, uint64_t count, std::string& out) const;
  // A block is its packed size, its plain size and its bytes. Moves `offset` past it, if it can.
  bool unpack(uint64_t& offset, std::string& out) const;

 private:
  int descriptor_;
  uint64_t size_;
  decltype(DecoderContext::unpack) unpack_;
};

// Reads on through the file, or through bytes in memory. Past the end it gives zeros.
class DatReader {
 public:
  DatReader(const DatFile& file, uint64_t offset) : file_(&file), end_(file.size()), at_(offset) {}
  DatReader(const DatFile& file, std::string bytes)
      : file_(&file), buffer_(std::move(bytes)), end_(buffer_.size()), is_in_memory_(true) {}

  bool ok() const { return ok_; }
  bool done() const { return at_ >= end_; }
  uint64_t offset() const { return at_; }

  // Valid until the next call.
  Text take(uint64_t count);
  void skip(uint64_t count) { has(count) ? void(at_ += count) : fail(); }
  uint64_t number(size_t size) {
    const Text bytes = take(size);
    return bytes.empty() ? 0 : file_->order.number(bytes.data(), size);
  }
  std::string name();  // up to a NUL
  Text sized(size_t size_bytes) { return take(number(size_bytes)); }

 private:
  bool has(uint64_t count) const { return ok_ && at_ <= end_ && count <= end_ - at_; }
  void fail() { ok_ = false; }

  const DatFile* file_;
  std::string buffer_;
  uint64_t end_;
  uint64_t at_ = 0, buffer_at_ = 0;
  bool is_in_memory_ = false, ok_ = true;
};

}  // namespace traceglass::ftrace
