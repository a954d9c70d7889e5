// The records of one CPU, out of the pages of its ring buffer.
#pragma once

#include "formats/ftrace/dat/contents.hpp"
#include "formats/ftrace/record.hpp"

namespace traceglass::ftrace {

inline constexpr Problem kDamagedPage{
    "damaged_page", Severity::warning,
    "A page of events is damaged; the rest of it was skipped and counts as a loss"};

// The bytes of an extent, a block at a time.
class Blocks {
 public:
  Blocks(const DatFile& file, const Extent& extent, bool is_packed, uint64_t plain_block_size);

  enum class Outcome { read, damaged, cut_short, ended };
  Outcome next(std::string& block);
  uint64_t offset() const { return offset_; }
  uint64_t bytes_done() const { return std::min(offset_, end_) - start_; }

 private:
  const DatFile& file_;
  uint64_t start_, offset_, end_;
  uint64_t plain_block_size_;
  std::optional<uint64_t> packed_left_;
};

class Pages {
 public:
  Pages(const DatFile& file, const Contents& contents, const Buffer& buffer, const Extent& extent,
        uint64_t block_bytes, Diagnostics& diagnostics);

  // Moves on to the next record; false at the end.
  bool next();

  const int32_t cpu;
  int64_t ts = 0;
  Text payload;
  std::optional<int64_t> lost;  // before this record; it may be kUnknown. The caller resets it.

  const Blocks& blocks() const { return blocks_; }

 private:
  bool next_page();
  bool next_block();
  void lose(int64_t count);
  void skip_damage();

  const ByteOrder order_;
  const Contents& contents_;
  const uint64_t page_size_;
  Diagnostics& diagnostics_;
  Blocks blocks_;
  std::string block_;
  size_t next_page_ = 0;
  Text records_;
  uint64_t time_ = 0;
  bool is_page_cut_ = false;
};

}  // namespace traceglass::ftrace
