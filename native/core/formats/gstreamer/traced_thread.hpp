// Replays the pushes of one streaming thread, and makes spans and rows of them.
//
// Each record ends a slice of time. The slice belongs to the receiver of the innermost push, or to
// the probes that are running; between two outermost pushes it belongs to their sender.
#pragma once

#include "formats/gstreamer/traced_process.hpp"
#include "formats/recording/stream.hpp"

namespace traceglass::gstreamer {

class TracedThread {
 public:
  TracedThread(TracedProcess& process, recording::Stream& stream)
      : process_(process), pipeline_(process.pipeline), stream_(stream) {}

  // Returns whether it knows the kind.
  bool read(const recording::Item& item, int64_t time);
  void lose();

 private:
  using Key = int64_t;  // pairs the begin of a span with its end; 0 if there is no span

  struct Trip {
    const TracedPad* origin = nullptr;
    records::Journey journey{};
  };
  struct Frame {
    const TracedPad *from = nullptr, *to = nullptr, *probed = nullptr;
    Trip trip = {};
    std::optional<records::Header> header = {};
    uint8_t how = 0;
    bool found_it_full = false;
    int64_t entered = 0, due = 0;
    int64_t own = 0, waited = 0, in_probes = 0;
    Key sender_span = 0, span = 0, preroll_span = 0, probes_span = 0;
  };

  void push(const recording::Item& item);
  void start_round(Frame& frame, int64_t gap, int64_t off_cpu);
  void follow_buffer(Frame& frame);
  void add_buffer(const TracedPad& pad, const records::Header& header, int64_t refcount);
  void add_gap(uint32_t pad_id);
  void add_level(const TracedPad& pad, const records::Level& level);
  void enter_receiver(Frame& frame, const records::Route& route);
  void enter_probes(Frame& frame, const TracedPad& pad);
  void leave_probes(Frame& frame);
  void end_slice(Frame& frame);
  void leave();
  void add_sink_times(Frame& frame);
  void keep_frames(size_t depth);

  bool is_timed(const TracedPad* pad) const {
    return pad && pad->element->is_selected && process_.wants(records::kProctime);
  }
  Moment now() const { return {now_, stream_.tid()}; }
  Key begin(SiteId site, int64_t time, std::string_view args, std::span<const Link> links = {});
  void end(Key& span, std::string_view args = {});
  void add_span(const Site& site, int64_t start, int64_t length);
  void add_flow_start(uint64_t key);
  std::string_view args_of(const Trip& trip);
  uint64_t flow_of(int64_t ticket) const {
    return hash_pair(process_.writer, static_cast<uint64_t>(ticket));
  }

  TracedProcess& process_;
  Pipeline& pipeline_;
  recording::Stream& stream_;
  std::vector<Frame> frames_;
  std::unordered_map<uint32_t, int64_t> last_push_;
  std::optional<Trip> next_trip_;
  int64_t now_ = 0, slice_start_ = 0, off_cpu_ = 0, sender_time_ = 0, last_span_end_ = 0;
  Key last_key_ = 0;
  json::Writer args_;
};

}  // namespace traceglass::gstreamer
