// GstShark's `datastream`: one CTF packet of events that have no length and no marker between them.
// An event is a u16 id, a u32 time in microseconds, and fields. So where the layout is unknown or
// the bytes are damaged, a reading is believed only if sound events follow it.

#include "formats/decoder.hpp"
#include "formats/gstreamer/ctf_layouts.hpp"
#include "util/errors.hpp"

namespace traceglass::gstreamer {
namespace {

using Outcome = Fields::Outcome;

constexpr std::string_view kMagic = "\xC1\x1F\xFC\xC1";
constexpr size_t kPacketHeaderBytes = 40;
constexpr size_t kShortHeaderBytes = 6;
constexpr uint16_t kLongHeader = 0xFFFF;
constexpr size_t kLookaheadBytes = 64 << 10;
constexpr int kWitnesses = 3;
constexpr uint32_t kMinute = 60'000'000;

constexpr Problem kBadBytes{"bad_bytes", Severity::warning,
                            "Bytes that make no event were skipped"};
constexpr Problem kBadTime{"bad_time", Severity::warning,
                           "An event whose time fits neither neighbour was skipped"};
constexpr Problem kClockWrapped{"clock_wrapped", Severity::info,
                                "The 32-bit clock ran over, and 71.6 minutes were added"};
constexpr Problem kLayoutAssumed{
    "layout_assumed", Severity::info,
    "The metadata does not declare a kind of event, so its layout was worked out from the data"};
constexpr Problem kUnknownEvent{"unknown_event", Severity::warning,
                                "An event of a kind that GstShark does not write was skipped"};
constexpr Problem kEmptyStream{
    "empty_stream", Severity::warning,
    "The datastream holds no events. GstShark writes late, so a killed run can lose them all; "
    "GST_SHARK_FILE_BUFFERING=0 prevents that"};

struct EventHeader {
  uint32_t id, time;

  static EventHeader read(ByteReader& in) {
    auto id = in.get<uint16_t>();
    if (id != kLongHeader) return {id ? id : UINT32_MAX, in.get<uint32_t>()};
    auto long_id = in.get<uint32_t>();
    return {long_id, static_cast<uint32_t>(in.get<uint64_t>())};
  }
};

class CtfDecoder final : public Decoder {
 public:
  explicit CtfDecoder(DecoderContext context)
      : diagnostics_(context.builder.diagnostics),
        pipeline_(context.builder),
        layouts_(declared_layouts(context.options["events"])) {
    layouts_[0] = {};  // init
  }

  void feed(std::string_view bytes) override {
    waiting_.append(bytes);
    read_waiting(kLookaheadBytes);
  }

  void finish() override {
    read_waiting(0);
    if (!waiting_.empty()) {
      diagnostics_.report_at_byte(is_lost_ ? kBadBytes : kCutOff, position_,
                                  is_lost_ ? static_cast<int64_t>(waiting_.size()) : 1);
    }
    if (!has_events_) diagnostics_.report(kEmptyStream);
    pipeline_.arrange_tracks();
  }

 private:
  void read_waiting(size_t reserve) {
    std::string_view rest = waiting_.view();
    auto advance = [&](size_t count) { rest.remove_prefix(count), position_ += count; };
    if (position_ == 0) {
      if (rest.size() < kPacketHeaderBytes) return;
      if (!rest.starts_with(kMagic)) throw InputError("the datastream lacks CTF's magic number");
      advance(kPacketHeaderBytes);
    }
    while (rest.size() > reserve) {
      ByteReader in(rest);
      Outcome outcome = read_event(in);
      if (outcome == Outcome::cut) break;
      is_lost_ = outcome == Outcome::invalid;
      if (!is_lost_) {
        advance(rest.size() - in.rest().size());
        continue;
      }
      // No event starts with two zero bytes, and a crash may leave very many.
      const size_t zeros = std::min(rest.find_first_not_of('\0'), rest.size());
      const size_t skipped = std::max<size_t>(zeros, 2) - 1;
      diagnostics_.report_at_byte(kBadBytes, position_, static_cast<int64_t>(skipped));
      advance(skipped);
    }
    waiting_.drop_front(waiting_.size() - rest.size());
  }

  Outcome read_event(ByteReader& in) {
    EventHeader header = EventHeader::read(in);
    if (!in.ok()) return Outcome::cut;
    auto& [id, layout] = recent_[header.id % recent_.size()];
    if (id != header.id || !layout) {
      if (!layouts_.contains(header.id)) {
        if (Outcome found = find_layout(header, in); found != Outcome::read) return found;
      }
      id = header.id, layout = &layouts_[id];
    }
    if (Outcome read = fields_.read(*layout, in); read != Outcome::read) return read;
    if (is_lost_ && !is_followed_well(header.time, in)) return Outcome::invalid;
    if (header.id != 0 && advance_clock(header.time, in)) add(*layout);
    return Outcome::read;
  }

  Outcome find_layout(EventHeader header, ByteReader payload) {
    const std::vector<Layout>& possible = possible_layouts(header.id);
    if (is_lost_ && header.time - static_cast<uint32_t>(now_) > kMinute) return Outcome::invalid;
    const Layout* best = nullptr;
    bool is_cut = false;
    for (const Layout& layout : possible) {
      ByteReader in = payload;
      Outcome outcome = fields_.read(layout, in);
      is_cut |= outcome == Outcome::cut && &layout == &possible.front();
      if (outcome != Outcome::read) continue;
      if (possible.size() > 1 && !is_followed_well(header.time, in)) continue;
      // A scrap too short for a header bears no witness, so a better fit is still sought.
      bool has_witness = in.done() || in.rest().size() >= kShortHeaderBytes;
      if (has_witness || !best) best = &layout;
      if (has_witness) break;
    }
    if (!best) return is_cut ? Outcome::cut : Outcome::invalid;
    layouts_[header.id] = *best;
    diagnostics_.report_at_byte(kLayoutAssumed, position_);
    return Outcome::read;
  }

  bool is_followed_well(uint32_t time, ByteReader in) {
    for (int i = 0; i < kWitnesses; ++i) {
      EventHeader next = EventHeader::read(in);
      if (!in.ok()) return true;
      if (next.time - time > (is_lost_ ? kMinute : 10 * kMinute)) return false;
      auto known = layouts_.find(next.id);
      if (known == layouts_.end()) return !possible_layouts(next.id).empty();
      Outcome outcome = witness_.read(known->second, in);
      if (outcome != Outcome::read) return outcome == Outcome::cut;
      time = next.time;
    }
    return true;
  }

  // Steps are taken modulo 2^32, which undoes the wrap. One damaged time must not pass for a wrap.
  bool advance_clock(uint32_t time, ByteReader following) {
    auto before = static_cast<uint32_t>(now_);
    uint32_t step = time - before;
    if (before - time < kMinute && before - time <= now_) return now_ -= before - time, true;
    if (step > kMinute && has_events_) {
      EventHeader next = EventHeader::read(following);
      if (following.ok() && next.time - before < step) {
        return diagnostics_.report_at_byte(kBadTime, position_), false;
      }
    }
    if (time < before) diagnostics_.report_at_byte(kClockWrapped, position_);
    return now_ += step, true;
  }

  void add(const Layout& layout) {
    has_events_ = true;
    if (!layout.metric) return diagnostics_.report_at_byte(kUnknownEvent, position_);
    const Moment at{wrapping_mul(now_, 1000)};
    const auto texts = fields_.texts;
    const auto n = fields_.integers;
    const auto reals = fields_.reals;
    switch (Metric metric = *layout.metric) {
      case Metric::cpuusage:
        for (size_t cpu = 0; cpu < reals.size(); ++cpu) {
          pipeline_.add_cpu_load(at, static_cast<int32_t>(cpu), reals[cpu]);
        }
        return;
      case Metric::interlatency:
        return pipeline_.add_latency(metric, at, texts[0], texts[1], n[0]);
      case Metric::queuelevel:
        return pipeline_.add_level(at, texts[0],
                                   n.size() == 3
                                       ? QueueLevel{n[1], kUnset, n[0], kUnset, n[2], kUnset}
                                       : QueueLevel{n[2], n[3], n[0], n[1], n[4], n[5]});
      case Metric::buffer:
        return pipeline_.add_buffer(at, texts[0], {n[0], n[1], n[2], n[5], n[6], n[3], n[4], n[7]});
      default:
        if (!texts.empty()) return pipeline_.add_value(metric, at, texts[0], n[0]);
        for (size_t i = 0; i < n.size(); ++i) {
          pipeline_.add_value(
              metric, at,
              i < layout.names.size() ? layout.names[i] : "unknown_pad" + std::to_string(i), n[i]);
        }
    }
  }

  Diagnostics& diagnostics_;
  Pipeline pipeline_;
  std::map<uint32_t, Layout> layouts_;
  std::array<std::pair<uint32_t, const Layout*>, 16> recent_{};
  Fields fields_, witness_;
  Bytes waiting_;
  uint64_t position_ = 0;
  int64_t now_ = 0;  // in microseconds
  bool is_lost_ = false, has_events_ = false;
};

const bool has_ctf = register_decoder<CtfDecoder>("gstshark");

}  // namespace
}  // namespace traceglass::gstreamer
