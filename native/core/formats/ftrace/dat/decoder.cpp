// trace-cmd's trace.dat, versions 6 and 7. The CPUs of all buffers are read side by side and merged
// by time; at equal times the earlier in the file comes first.

#include "formats/decoder.hpp"

#include "formats/ftrace/dat/event_format.hpp"
#include "formats/ftrace/dat/pages.hpp"
#include "formats/ftrace/kernel_trace.hpp"
#include "util/errors.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Problem kUnknownEvent{
    "unknown_event", Severity::warning,
    "The file has no format for an event; it is kept as unknown_ID, with its bytes"};
constexpr Problem kShortEvent{"short_event", Severity::warning,
                              "An event is shorter than its format; the missing fields are 0"};
constexpr Problem kOverwritten{
    "events_overwritten", Severity::warning,
    "The kernel's statistics count lost events, but no page says where they were"};
constexpr Problem kMixedClocks{"mixed_clocks", Severity::warning,
                               "The buffers use different clocks, so their times do not compare"};

constexpr size_t kRecordsPerStep = 1 << 18;
constexpr uint64_t kBlockBytes = 128 << 10, kAllBlocksBytes = 32 << 20;

std::string domain_of(const std::string& clock) {
  if (clock == "mono") return "monotonic";
  return clock == "boot" ? "boottime" : clock.empty() ? "local" : clock;
}

FormatFile unknown_format(uint64_t id) {
  return {"unknown",
          "name: unknown_" + std::to_string(id) + "\nfield:u8 bytes[]; offset:8; size:0;"};
}

class DatDecoder : public Decoder {
 public:
  explicit DatDecoder(DecoderContext context)
      : context_(std::move(context)),
        builder_(context_.builder),
        file_(std::stoi(context_.options.at("fd")), context_.unpack) {}

  void feed(Text) override { throw std::logic_error("a trace.dat is read from its descriptor"); }

  double advance() override {
    if (!contents_) start();
    for (size_t i = 0; i < kRecordsPerStep && !waiting_.empty(); ++i) step();
    uint64_t done = 0;
    for (const Stream& stream : streams_) done += stream.pages.blocks().bytes_done();
    return waiting_.empty() ? 1 : std::min(0.999, double(done) / double(file_.size()));
  }

  void finish() override {
    while (advance() < 1) {
    }
    if (!trace_) return read_text();
    for (const Stream& stream : streams_) {
      if (!stream.pages.lost) continue;
      trace_->close_gap(stream.buffer, stream.pages.cpu, trace_->last_ts(), *stream.pages.lost);
    }
    trace_->finish();
    if (contents_->overwritten <= 0) return;
    builder_.metadata["events lost"] = std::to_string(contents_->overwritten);
    if (!builder_.diagnostics.entries().contains("lost_events")) {
      builder_.diagnostics.report(kOverwritten, {}, contents_->overwritten);
    }
  }

 private:
  struct Stream {
    Pages pages;
    BufferId buffer;
  };
  struct EventType {
    EventFormat format;
    bool is_unknown;
    std::vector<const Layout*> by_buffer = {};
  };
  using Head = std::pair<int64_t, size_t>;  // the time of a stream's next record, and the stream

  void start() {
    const Contents& contents = contents_.emplace(read_contents(file_, builder_));
    set_clock();
    if (contents.buffers[0].text) return;
    trace_.emplace(builder_);
    addresses_.emplace(contents);
    for (Text rest = contents.task_names; !rest.empty();) {
      Text line = take_until(rest, '\n');
      if (const auto pid = take_number<int32_t>(line); pid && take(line, " ")) {
        trace_->machine().save_name(*pid, line);
      }
    }
    const uint64_t block_bytes = std::min(kBlockBytes, kAllBlocksBytes / (count_extents() + 1));
    for (const Buffer& buffer : contents.buffers) {
      const BufferId id = trace_->buffer(buffer.name);
      for (const Extent& extent : buffer.extents) {
        if (extent.size == 0) continue;
        streams_.push_back(
            {{file_, contents, buffer, extent, block_bytes, builder_.diagnostics}, id});
        if (pull(streams_.back()))
          waiting_.emplace_back(streams_.back().pages.ts, streams_.size() - 1);
      }
    }
    std::ranges::sort(waiting_);  // which makes it a heap
  }

  // Refuses tables that would have the same pages read over and over.
  size_t count_extents() const {
    std::vector<Extent> all;
    for (const Buffer& buffer : contents_->buffers) {
      std::ranges::copy_if(buffer.extents, std::back_inserter(all),
                           [](auto& e) { return e.size > 0; });
    }
    std::ranges::sort(all, {}, &Extent::offset);
    for (size_t i = 1; i < all.size(); ++i) {
      if (all[i].offset >= file_.size() || all[i].offset - all[i - 1].offset >= all[i - 1].size)
        continue;
      throw InputError("at byte " + std::to_string(all[i].offset) +
                       ": its table of CPUs gives the same pages to two of them");
    }
    return all.size();
  }

  void set_clock() {
    std::string clock;
    for (const Buffer& buffer : contents_->buffers) {
      const bool has_pages = std::ranges::any_of(buffer.extents, &Extent::size);
      if (!has_pages || buffer.clock.empty()) continue;
      if (clock.empty()) clock = buffer.clock;
      if (clock != buffer.clock)
        builder_.diagnostics.report(kMixedClocks, clock + " and " + buffer.clock);
    }
    if (clock.empty()) clock = contents_->clock;
    if (!clock.empty()) builder_.metadata["clock"] = clock;
    const TimeCorrection& correction = contents_->correction;
    const bool counts_ticks =
        clock == "counter" || clock == "uptime" || clock == "x86-tsc" || clock == "ppc-tb";
    if (counts_ticks && !correction.multiplier) builder_.diagnostics.report(kTicks, clock);
    if (contents_->has_date) {
      builder_.clock = {.domain = "realtime", .origin = 0};
    } else if (!correction.is_guest()) {
      builder_.clock.domain = domain_of(clock);
    }
  }

  bool pull(Stream& stream) {
    const bool has_record = stream.pages.next();
    if (stream.pages.lost) trace_->open_gap(stream.buffer, stream.pages.cpu);
    return has_record;
  }

  void step() {
    Head head = waiting_[0];
    Stream& stream = streams_[head.second];
    add_record(stream);
    if (pull(stream)) {
      head.first = stream.pages.ts;
    } else {
      head = waiting_.back();
      waiting_.pop_back();
      if (waiting_.empty()) return;
    }
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < waiting_.size(); at = child) {
      child += child + 1 < waiting_.size() && waiting_[child + 1] < waiting_[child];
      if (head < waiting_[child]) break;
      waiting_[at] = waiting_[child];
    }
    waiting_[at] = head;
  }

  void add_record(Stream& stream) {
    Pages& pages = stream.pages;
    if (const auto lost = std::exchange(pages.lost, std::nullopt)) {
      trace_->close_gap(stream.buffer, pages.cpu, pages.ts, *lost);
    }
    if (pages.payload.size() < 2) return report(kShortEvent, pages);
    EventType& type = type_of(file_.order.number(pages.payload.data(), 2));
    if (stream.buffer >= type.by_buffer.size()) type.by_buffer.resize(stream.buffer + 1);
    const Layout*& layout = type.by_buffer[stream.buffer];
    if (!layout) {
      Layout placed = type.format.layout();
      placed.buffer = stream.buffer;
      layout = &trace_->declare(std::move(placed));
    }
    KernelRecord record{layout, pages.ts, pages.cpu};
    if (!type.format.decode(pages.payload, record)) report(kShortEvent, pages);
    if (type.is_unknown) report(kUnknownEvent, pages);
    trace_->add(record);
  }

  EventType& type_of(uint64_t id) {
    if (id >= types_.size()) types_.resize(id + 1);
    if (!types_[id]) {
      const auto found = contents_->formats.find(static_cast<uint32_t>(id));
      const bool is_unknown = found == contents_->formats.end();
      types_[id].reset(new EventType{{is_unknown ? unknown_format(id) : found->second, file_.order,
                                      contents_->long_size, *addresses_},
                                     is_unknown});
    }
    return *types_[id];
  }

  void report(const Problem& problem, const Pages& pages) {
    builder_.diagnostics.report(
        problem, "on CPU " + std::to_string(pages.cpu) + " at " + std::to_string(pages.ts) + " ns");
  }

  // The latency tracers' output is saved as the kernel's text.
  void read_text() {
    const Buffer& buffer = contents_->buffers[0];
    const auto text = decoders().at("ftrace-text")({builder_});
    Blocks blocks(file_, *buffer.text, buffer.is_packed, kBlockBytes);
    std::string block;
    for (Blocks::Outcome outcome; (outcome = blocks.next(block)) != Blocks::Outcome::ended;) {
      outcome == Blocks::Outcome::read ? text->feed(block) : builder_.diagnostics.report(kCutOff);
    }
    text->finish();
  }

  DecoderContext context_;
  Builder& builder_;
  DatFile file_;
  std::optional<Contents> contents_;
  std::optional<Addresses> addresses_;
  std::optional<KernelTrace> trace_;
  std::deque<Stream> streams_;
  std::vector<Head> waiting_;  // a heap, the earliest first
  std::vector<std::unique_ptr<EventType>> types_;
};

const bool has_dat = register_decoder<DatDecoder>("ftrace-dat");

}  // namespace
}  // namespace traceglass::ftrace
