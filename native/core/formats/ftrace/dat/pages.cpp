#include "formats/ftrace/dat/pages.hpp"

namespace traceglass::ftrace {
namespace {

constexpr uint32_t kLongEvent = 0, kPadding = 29, kTimeExtend = 30, kTimeStamp = 31;
constexpr uint32_t kDeltaBits = 27, kDeltaMask = (1 << kDeltaBits) - 1;
constexpr uint64_t kStampRange = uint64_t{1} << 59;
constexpr uint64_t kUsedMask = (1 << 27) - 1, kLostFlag = uint64_t{1} << 31, kCountFlag = 1 << 30;

}  // namespace

Blocks::Blocks(const DatFile& file, const Extent& extent, bool is_packed, uint64_t plain_block_size)
    : file_(file),
      start_(std::min(extent.offset, file.size())),
      offset_(start_),
      end_(start_ + std::min(extent.size, file.size() + 1)),
      plain_block_size_(plain_block_size) {
  if (!is_packed || extent.size == 0) return;
  std::string count;
  file.read(std::exchange(offset_, offset_ + 4), 4, count);
  packed_left_ = count.size() == 4 ? file.order.number(count.data(), 4) : 1;
}

Blocks::Outcome Blocks::next(std::string& block) {
  if (packed_left_ ? *packed_left_ == 0 : offset_ >= end_) return Outcome::ended;
  if (packed_left_) {
    --*packed_left_;
    if (offset_ < end_ && file_.unpack(offset_, block)) return Outcome::read;
    if (offset_ >= std::min(end_, file_.size())) packed_left_ = 0;
    return end_ > file_.size() && packed_left_ == 0 ? Outcome::cut_short : Outcome::damaged;
  }
  file_.read(offset_, std::min(plain_block_size_, end_ - offset_), block);
  offset_ = block.empty() ? end_ : offset_ + block.size();
  return block.empty() ? Outcome::cut_short : Outcome::read;
}

Pages::Pages(const DatFile& file, const Contents& contents, const Buffer& buffer,
             const Extent& extent, uint64_t block_bytes, Diagnostics& diagnostics)
    : cpu(extent.cpu),
      order_(file.order),
      contents_(contents),
      page_size_(buffer.page_size),
      diagnostics_(diagnostics),
      blocks_(file, extent, buffer.is_packed, (block_bytes / page_size_ + 1) * page_size_) {}

bool Pages::next() {
  while (!records_.empty() || next_page()) {
    if (records_.size() < 8) {  // no record is shorter, but a page may end in a word of padding
      if (records_.size() % 4) skip_damage();
      records_ = {};
      continue;
    }
    const auto head = static_cast<uint32_t>(order_.number(records_.data(), 4));
    const uint32_t type = order_.is_big ? head >> kDeltaBits : head & 31;
    const uint64_t delta = order_.is_big ? head & kDeltaMask : head >> 5;
    const uint64_t word = order_.number(records_.data() + 4, 4);
    if (type >= kTimeExtend) {
      const uint64_t time = word << kDeltaBits | delta;
      // A stamp holds the low 59 bits.
      const uint64_t high = time_ & ~(kStampRange - 1);
      const uint64_t stamp = high + time + (high && high + time < time_ ? kStampRange : 0);
      time_ = type == kTimeStamp ? stamp : time_ + time;
      records_.remove_prefix(8);
      continue;
    }
    const bool has_length = type == kLongEvent || type == kPadding;
    const uint64_t size = 4 + (has_length ? (word + 3) & ~uint64_t{3} : 4 * type);
    if (type == kPadding && (delta == 0 || size > records_.size())) {
      records_ = {};
    } else if (size > records_.size() || size < 8) {
      skip_damage();
    } else {
      time_ += delta;
      payload = records_.substr(0, size).substr(has_length ? 8 : 4);
      records_.remove_prefix(size);
      if (type != kPadding) return ts = contents_.correction(time_, cpu), true;
    }
  }
  return false;
}

bool Pages::next_page() {
  while (next_page_ < block_.size() || next_block()) {
    const Text page =
        Text(block_).substr(std::exchange(next_page_, next_page_ + page_size_), page_size_);
    const size_t start = contents_.data_offset, long_size = contents_.long_size;
    is_page_cut_ = page.size() < page_size_;
    if (page.size() < start) continue;
    time_ = order_.number(page.data(), 8);
    const uint64_t commit = order_.number(page.data() + contents_.commit_offset, long_size);
    const uint64_t used = commit & kUsedMask;
    if (commit & kLostFlag) {
      const bool has_count = (commit & kCountFlag) && start + used + long_size <= page.size();
      lose(has_count ? order_.signed_number(page.data() + start + used, long_size) : kUnknown);
    }
    records_ = page.substr(start, used);
    if (used > page_size_ - start) skip_damage();
    if (!records_.empty()) return true;
  }
  return false;
}

bool Pages::next_block() {
  next_page_ = 0;
  while (true) {
    const uint64_t offset = blocks_.offset();
    const auto outcome = blocks_.next(block_);
    if (outcome == Blocks::Outcome::read) {
      if (!block_.empty()) return true;
      continue;
    }
    block_.clear();
    if (outcome == Blocks::Outcome::ended) return false;
    diagnostics_.report_at_byte(outcome == Blocks::Outcome::damaged ? kDamagedPage : kCutOff,
                                offset);
    lose(kUnknown);
  }
}

void Pages::lose(int64_t count) {
  lost = count < 0 || lost == kUnknown ? kUnknown : wrapping_add(lost.value_or(0), count);
}

void Pages::skip_damage() {
  if (!is_page_cut_) diagnostics_.report(kDamagedPage, "on CPU " + std::to_string(cpu));
  lose(kUnknown);
  records_ = {};
}

}  // namespace traceglass::ftrace
