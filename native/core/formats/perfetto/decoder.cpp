// Perfetto's protobuf traces: track events with their descriptors, interned data and clocks.
// ftrace's events and stack samples are read too. Packets of other data sources are counted and
// skipped. docs/formats.md has the details.

#include "formats/decoder.hpp"

#include <deque>

#include "formats/perfetto/kernel_bundles.hpp"
#include "formats/perfetto/sequence.hpp"
#include "util/errors.hpp"
#include "util/parallel.hpp"

namespace traceglass::perfetto {
namespace {

constexpr Problem kDamaged{"damaged_packet", Severity::warning,
                           "Bytes that are no valid packet were skipped"};
constexpr Problem kOtherSource{"skipped_packets", Severity::warning,
                               "A packet of another data source (memory, power, logs) was skipped"};

constexpr char kPacketTag = 0x0A;
constexpr size_t kUnpackedBytesPerRound = 16 << 20;

// Statistics, profiles, logs, graphics, power and the events of other kernels.
bool is_other_source(uint64_t field) {
  constexpr uint64_t kFields[] = {7,  9,  37,  38,  39,  40,  52,  53,  54,  56,  57,
                                  62, 63, 65,  68,  71,  73,  74,  75,  76,  77,  84,
                                  91, 95, 110, 115, 117, 118, 119, 120, 129, 132, 135};
  return std::ranges::find(kFields, field) != std::end(kFields);
}

class PerfettoDecoder : public Decoder {
 public:
  explicit PerfettoDecoder(DecoderContext context)
      : context_(std::move(context)),
        builder_(context_.builder),
        descriptors_(builder_.tracks),
        kernel_(builder_, clocks_) {}

  void feed(std::string_view bytes) override {
    buffer_.append(bytes);
    read(false);
  }

  void finish() override {
    read(true);
    if (sequences_.empty()) throw InputError("it holds no whole Perfetto packet");
    kernel_.finish();
  }

 private:
  void read(bool is_last) {
    std::string_view rest = buffer_.view();
    while (!rest.empty()) {
      ByteReader in(rest.substr(1));
      const uint64_t size = in.varint();
      const bool has_tag = rest[0] == kPacketTag && size <= kMaxRecordBytes;
      const bool is_cut = has_tag && (in.ok() ? size > in.rest().size() : rest.size() < 11);
      if (is_cut && !is_last) break;
      if (has_tag && in.ok() && !is_cut && route(in.take(size), /*may_unpack=*/true)) {
        is_in_damage_ = false;
        rest = in.rest();
        continue;
      }
      if (!std::exchange(is_in_damage_, true)) {
        builder_.diagnostics.report_at_byte(is_cut ? kCutOff : kDamaged,
                                            file_offset_ + buffer_.size() - rest.size());
      }
      rest.remove_prefix(std::min(rest.find(kPacketTag, 1), rest.size()));
    }
    decode_sequences();
    file_offset_ += buffer_.size() - rest.size();
    buffer_.drop_front(buffer_.size() - rest.size());
  }

  // Applies what concerns all sequences, and queues the packet for its own.
  bool route(std::string_view bytes, bool may_unpack) {
    Field sequence_id{}, shared{};
    bool is_whole = for_each_field(bytes, [&](const Field& field) {
      using namespace packet;
      const uint64_t number = field.number;
      if (number == kSequenceId) sequence_id = field;
      if (field.wire != Wire::bytes || number == kTrackEvent || number == kInternedData) return;
      if (number != kDefaults) shared = field;
    });
    // Much decodes as protobuf by chance, so after damage only a packet with a sequence counts.
    if (!is_whole || (is_in_damage_ && (!sequence_id.number || sequence_id.wire != Wire::varint))) {
      return false;
    }
    switch (shared.number) {
      case packet::kTrackDescriptor:
        descriptors_.add_track(shared.bytes);
        break;
      case packet::kProcessDescriptor:
        descriptors_.add_process(shared.bytes);
        break;
      case packet::kThreadDescriptor:
        descriptors_.add_thread(shared.bytes);
        break;
      case packet::kClockSnapshot:
        clocks_.add_snapshot(shared.bytes, builder_.clock);
        break;
      case packet::kFtraceEvents:
        if (!kernel_.add_bundle(shared.bytes)) return false;
        break;
      case packet::kProcessTree:
        kernel_.add_process_tree(shared.bytes);
        break;
      case packet::kZlibPackets:
      case packet::kZstdPackets:
        return may_unpack && route_packed(shared);
      default:
        if (shared.number && is_other_source(shared.number)) {
          builder_.diagnostics.report(kOtherSource);
        }
    }
    Sequence& sequence =
        sequences_.try_emplace(sequence_id.value, descriptors_, clocks_).first->second;
    if (sequence.waiting.empty()) active_.push_back(&sequence);
    sequence.waiting.push_back(bytes);
    return true;
  }

  bool route_packed(const Field& packed) {
    if (unpacked_bytes_ > kUnpackedBytesPerRound) decode_sequences();
    std::string_view codec = packed.number == packet::kZlibPackets ? "zlib" : "zstd";
    auto plain = context_.unpack ? context_.unpack(codec, packed.bytes) : std::nullopt;
    if (!plain) return false;
    unpacked_bytes_ += plain->size();
    bool all_valid = true;
    bool is_whole =
        for_each_field(unpacked_.emplace_back(std::move(*plain)), [&](const Field& field) {
          all_valid &= field.number == 1 && route(field.bytes, /*may_unpack=*/false);
        });
    builder_.diagnostics.report(kDamaged, "in a compressed packet", !(is_whole && all_valid));
    return true;
  }

  void decode_sequences() {
    parallel_for(active_.size(), builder_.resources.threads,
                 [&](size_t i) { active_[i]->decode_waiting(); });
    for (Sequence* sequence : std::exchange(active_, {})) {
      sequence->batch.commit(builder_, [&](std::string_view key) {
        return descriptors_.find_track(load<TrackKey>(key.data()));
      });
      sequence->samples.commit(builder_);
      sequence->batch = {};  // an idle sequence should hold no memory
    }
    unpacked_.clear();
    unpacked_bytes_ = 0;
  }

  DecoderContext context_;
  Builder& builder_;
  Descriptors descriptors_;
  GlobalClocks clocks_;
  KernelBundles kernel_;
  std::unordered_map<uint64_t, Sequence> sequences_;
  std::vector<Sequence*> active_;
  std::deque<std::string> unpacked_;
  size_t unpacked_bytes_ = 0;

  Bytes buffer_;
  uint64_t file_offset_ = 0;
  bool is_in_damage_ = false;
};

const bool registered = register_decoder<PerfettoDecoder>("perfetto");

}  // namespace
}  // namespace traceglass::perfetto
