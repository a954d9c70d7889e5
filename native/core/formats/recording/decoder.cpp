// Reads traceglass's own recordings (.tgr), all of which docs/recording-format.md specifies.
//
// Sealed blocks are decoded as they arrive. Buffers lie early in the file but hold the newest
// records, so they wait for its end. A file that is still being written has to come through a
// Follower, which sends sealed blocks only.

#include "formats/decoder.hpp"

#include <algorithm>
#include <tuple>

#include "formats/recording/stream.hpp"
#include "util/errors.hpp"

namespace traceglass::recording {
namespace {

constexpr Problem kBadBlock{"bad_block", Severity::warning,
                            "A block of the recording is damaged and was skipped"};
constexpr Problem kUnknownBlock{"unknown_block", Severity::info,
                                "A block of a kind that a newer release writes was skipped"};

static_assert(sizeof(tg_rt_file_header) == 64 && sizeof(tg_rt_block) == 48);

constexpr uint64_t kMaxBlockWords = 1 << 22;  // sixteen times the largest that is written
constexpr uint64_t kMaxHeaderBytes = 1 << 20;

size_t size_of(const tg_rt_block& block) { return sizeof block + size_t{block.capacity} * 8 + 8; }
auto place_of(const tg_rt_block& block) {
  return std::tuple(block.writer, block.stream, block.offset);
}

Piece piece_of(const tg_rt_block& block, std::string_view content, uint64_t position) {
  std::string_view records = content.substr(0, (block.published & UINT32_MAX) * 8);
  return {block.offset, records, content.substr(records.size(), (block.published >> 32) * 8),
          position + sizeof block};
}

// Drops a last record that the end of the file cuts through.
std::string_view whole_records(std::string_view content) {
  size_t size = 0;
  while (size + 8 <= content.size()) {
    auto word = load<uint64_t>(content.data() + size);
    size_t next = (word & 0xff) < TG_RT_FIRST_ITEM ? 8 : (word >> 8 & 0xffffff) * 8;
    if (next == 0 || size + next > content.size()) break;
    size += next;
  }
  return content.substr(0, size);
}

class RecordingDecoder : public Decoder {
 public:
  explicit RecordingDecoder(DecoderContext context)
      : builder_(context.builder), tracers_(builder_) {
    declare_context_switches(builder_);  // so that a query works on any recording
  }

  void feed(std::string_view bytes) override {
    if (leftover_.empty()) {
      leftover_.append(bytes.substr(read_blocks(bytes, false)));
    } else {
      leftover_.append(bytes);
      leftover_.drop_front(read_blocks(leftover_.view(), false));
    }
    tracers_.settle();
  }

  void finish() override {
    read_blocks(leftover_.view(), true);
    if (!has_header_) throw InputError("the recording ends inside its 64-byte header");
    std::ranges::stable_sort(buffers_, {}, [](const Held& held) { return place_of(held.block); });
    for (const Held& held : buffers_) read_piece(held.block, held.content, held.position);
    for (const Held& held : torn_) report_if_missed(held);
    for (auto& [key, stream] : streams_) stream.finish();
    tracers_.settle();
    builder_.diagnostics.report(kRecordsDropped, {},
                                static_cast<int64_t>(file_.unplaced << 16 >> 16));
    explain_if_empty();
  }

 private:
  struct Held {
    tg_rt_block block;
    std::string content;
    uint64_t position;
    bool is_last = false;
  };

  // These return how many bytes they used; 0 asks for more.

  size_t read_blocks(std::string_view bytes, bool is_end) {
    size_t used = 0;
    while (used < bytes.size()) {
      size_t size = has_header_ ? read_block(bytes.substr(used), is_end) : read_header(bytes);
      if (size == 0) break;
      used += size;
      position_ += size;
    }
    return used;
  }

  size_t read_header(std::string_view bytes) {
    if (bytes.size() < sizeof file_) return 0;
    file_ = load<tg_rt_file_header>(bytes.data());
    if (file_.magic != TG_RT_MAGIC)
      throw InputError("at byte 0: this is not a traceglass recording");
    if (file_.version != TG_RT_FORMAT_VERSION) {
      throw InputError("at byte 8: the recording has format version " +
                       std::to_string(file_.version) +
                       " and this release reads version 1; upgrade traceglass");
    }
    if (file_.size < sizeof file_ || file_.size > kMaxHeaderBytes) {
      throw InputError("at byte 12: the header gives its size as " + std::to_string(file_.size));
    }
    if (bytes.size() < file_.size) return 0;
    has_header_ = true;
    if (file_.flags & TG_RT_FILE_IS_COPY) builder_.metadata["snapshot"] = "true";
    builder_.clock = {.domain = "monotonic", .origin = wrapping_sub(file_.wall, file_.start)};
    return file_.size;
  }

  size_t read_block(std::string_view bytes, bool is_end) {
    if (bytes.size() < sizeof(tg_rt_block)) {
      if (!is_end) return 0;
      if (!was_full()) builder_.diagnostics.report_at_byte(kCutOff, position_ + bytes.size());
      return bytes.size();
    }
    auto block = load<tg_rt_block>(bytes.data());
    if (block.mark != file_.mark || block.capacity > kMaxBlockWords || block.offset >> 60) {
      return skip_damage(bytes);
    }
    if (bytes.size() < size_of(block) && !is_end) return 0;
    if (bytes.size() < size_of(block) ||
        load<uint64_t>(bytes.data() + size_of(block) - 8) != (~block.mark ^ block.capacity)) {
      return skip_torn(block, bytes, is_end);
    }
    is_skipping_ = false;
    std::string_view content = bytes.substr(sizeof block, size_t{block.capacity} * 8);
    if (block.kind == TG_RT_BLOCK_SEALED) {
      read_piece(block, content, position_);
    } else if (block.kind == TG_RT_BLOCK_BUFFER) {
      hold(block, content);
    } else {
      builder_.diagnostics.report_at_byte(kUnknownBlock, position_);
    }
    return size_of(block);
  }

  size_t skip_damage(std::string_view bytes) {
    if (!std::exchange(is_skipping_, true))
      builder_.diagnostics.report_at_byte(kBadBlock, position_);
    return std::min(bytes.find(bytes_of(file_.mark), 1), bytes.size() - 7);
  }

  // A kill or a full disk can cut a write short, and then the records are elsewhere or counted.
  size_t skip_torn(const tg_rt_block& block, std::string_view bytes, bool is_end) {
    size_t next = bytes.find(bytes_of(file_.mark), 1);
    bool is_last = is_end && next == bytes.npos && bytes.size() < size_of(block);
    if (was_full()) {
      // Counted by the writer.
    } else if (next < sizeof block) {
      builder_.diagnostics.report_at_byte(kBadBlock, position_);
    } else {
      torn_.push_back({block, {}, position_ + (is_last ? bytes.size() : 0), is_last});
      if (is_last) hold(block, whole_records(bytes.substr(sizeof block)));
    }
    is_skipping_ = true;
    return is_last ? bytes.size() : skip_damage(bytes);
  }

  void hold(const tg_rt_block& block, std::string_view content) {
    Piece piece = piece_of(block, content, 0);
    if (piece.records.empty()) return;
    content = content.substr(0, piece.records.size() + piece.provisional.size());
    buffers_.push_back({block, std::string(content), position_});
  }

  void read_piece(const tg_rt_block& block, std::string_view content, uint64_t position) {
    Writer& writer =
        writers_.try_emplace(block.writer, builder_, block.writer, block.pid).first->second;
    streams_
        .try_emplace({block.writer, block.stream}, writer, tracers_, file_, block.stream, block.tid)
        .first->second.read(piece_of(block, content, position));
  }

  // Nothing is missed if the buffer that was being copied is still there.
  void report_if_missed(const Held& torn) {
    auto place = [](const Held& held) { return place_of(held.block); };
    const auto first = std::ranges::lower_bound(buffers_, place(torn), {}, place),
               last = std::ranges::upper_bound(buffers_, place(torn), {}, place);
    uint64_t bytes = (torn.block.published & UINT32_MAX) * 8;
    bool is_kept =
        torn.block.kind == TG_RT_BLOCK_BUFFER
            ? bytes == 0
            : std::any_of(
                  first, first + std::min<ptrdiff_t>(last - first, 2), [&](const Held& held) {
                    return held.block.kind == TG_RT_BLOCK_BUFFER && held.content.size() >= bytes;
                  });
    if (!is_kept)
      builder_.diagnostics.report_at_byte(torn.is_last ? kCutOff : kBadBlock, torn.position);
  }

  void explain_if_empty() {
    if (std::ranges::any_of(writers_, [](const auto& entry) { return entry.second.has_events; }))
      return;
    std::string reason = was_full() ? "the disk was full, or the program lost access to the file"
                         : file_.unplaced   ? "the program had no memory left for the recorder"
                         : writers_.empty() ? "the program ended as the recording began"
                                            : writers_.rbegin()->second.why_empty();
    builder_.diagnostics.report(
        {"empty_recording", Severity::warning, "The recording is empty: " + reason});
  }

  bool was_full() const { return file_.flags & TG_RT_FILE_WAS_FULL; }

  Builder& builder_;
  Tracers tracers_;
  tg_rt_file_header file_{};
  bool has_header_ = false, is_skipping_ = false;
  Bytes leftover_;
  uint64_t position_ = 0;
  std::map<uint32_t, Writer> writers_;
  std::map<std::pair<uint32_t, uint32_t>, Stream> streams_;
  std::vector<Held> buffers_, torn_;
};

const bool registered = register_decoder<RecordingDecoder>("recording");

}  // namespace
}  // namespace traceglass::recording
