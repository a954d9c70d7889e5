// What a streaming thread does at each push. Only what needs several threads, or GStreamer's own
// objects, is worked out here; the rest follows from the records when they are read.
#pragma once

#include "cpu_meter.hpp"
#include "graph.hpp"

namespace traceglass::tracer {

// A buffer, or a list of them.
struct Data {
  GstBuffer* buffer = nullptr;
  GstBufferList* list = nullptr;

  guint size() const { return list ? gst_buffer_list_length(list) : buffer != nullptr; }
  GstBuffer* operator[](guint index) const {
    return list ? gst_buffer_list_get(list, index) : buffer;
  }
};

inline Header header_of(GstBuffer* buffer) {
  auto word = [](guint64 value) { return static_cast<int64_t>(value); };
  return {static_cast<uint32_t>(std::min<gsize>(gst_buffer_get_size(buffer), UINT32_MAX)),
          GST_BUFFER_FLAGS(buffer),
          word(buffer->pts),
          word(buffer->duration),
          word(buffer->dts),
          word(buffer->offset),
          word(buffer->offset_end)};
}

// Until when a sink will hold this buffer before it renders it: 0 if not at all, and kNone if until
// the pipeline plays.
inline int64_t due_time(GstBaseSink* sink, const Header& header, int64_t now) {
  if (GST_STATE(sink) != GST_STATE_PLAYING) return kNone;
  const GstSegment segment = sink->segment;  // a flush may reset it meanwhile
  if (!sink->sync || segment.format != GST_FORMAT_TIME) return 0;
  auto stamp = static_cast<guint64>(header.pts != kNone ? header.pts : header.dts);
  GstClockTime running = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, stamp);
  GstClock* clock =
      GST_CLOCK_TIME_IS_VALID(running) ? gst_element_get_clock(&sink->element) : nullptr;
  if (!clock) return 0;
  auto ahead = static_cast<int64_t>(
      gst_element_get_base_time(&sink->element) + running + gst_base_sink_get_latency(sink) +
      static_cast<guint64>(gst_base_sink_get_ts_offset(sink)) -
      gst_base_sink_get_render_delay(sink) - gst_clock_get_time(clock));
  gst_object_unref(clock);
  return ahead > 0 && ahead < INT64_MAX / 2 ? now + ahead : 0;
}

class StreamingThread {
 public:
  static void count_last_leaks(Pad& source, int64_t now) {
    Element& queue = *source.element;
    if (queue.leak.load(relaxed) == Leak::none) return;
    report_leaks(queue, source.lane.load()->drain(), now);
  }

  static StreamingThread& current() {
    if (G_UNLIKELY(!current_)) {
      static GPrivate owner = G_PRIVATE_INIT([](void* thread) {
        delete static_cast<StreamingThread*>(thread);
        current_ = nullptr;
      });
      g_private_set(&owner, current_ = new StreamingThread);
    }
    return *current_;
  }

  void push(GstPad* object, Pad& pad, Data data, bool has_probes, int64_t now) {
    const guint count = data.size();
    const Header header = count ? header_of(data[0]) : Header{};
    Frame& frame = open(object, pad, now);
    frame.header = header;
    frame.is_in_own_probes = has_probes;
    frame.is_written &= count > 0;
    if (has_probes) {
      frame.how |= kHasProbes;
    } else {
      find_receiver(frame);
    }
    if (!count) return;
    find_trip(frame, data, header, now);
    note_turn(frame, pad, now);
    count_buffer(pad, header, now);
    if (frame.is_written) write_push(frame, GST_MINI_OBJECT_REFCOUNT_VALUE(data[0]), now);
    for (guint i = 1; i < count; ++i) add_buffer(frame, pad, data[i], now);
    if (!has_probes) deliver(frame, data, header, now);
  }

  void pull(GstPad* object, Pad& pad, int64_t now) {
    pad.element.load(relaxed)->pulls.store(true, relaxed);
    Frame& frame = open(object, pad, now);
    frame.how |= kPulls;
    find_receiver(frame);
    if (frame.is_written) write(kPush, pad.id.load(relaxed), now, route_of(frame));
  }

  // The end of a push or of a pull.
  void leave(GstPad* object, GstBuffer* pulled, int64_t now) {
    if (frames_.empty() || frames_.back().object != object) return;
    Frame& frame = frames_.back();
    end_slice(frame, now);
    if (pulled && frame.to) {
      note_turn(frame, *frame.to, now);
      add_buffer(frame, *frame.to, pulled, now);
    }
    if (frame.receiver && frame.receiver->leak.load(relaxed) != Leak::none) count_leaks(frame, now);
    if (frame.sender->leak.load(relaxed) != Leak::none) frame.from->lane.load()->mark_push(false);
    if (frame.is_written) write(kReturn, frame.depth, now);
    frames_.pop_back();
  }

  // Of a pad that the buffer passes after the sender's own.
  void enter_probes(Pad& pad, int64_t now) {
    if (frames_.empty() || frames_.back().is_in_own_probes) return;
    end_slice(frames_.back(), now);
    if (frames_.back().is_written) write(kProbes, pad.id.load(relaxed), now);
  }

  // A probe may have replaced the buffer, or linked the pad elsewhere.
  void leave_probes(GstPad* object, Data data, int64_t now) {
    if (frames_.empty()) return;
    Frame& frame = frames_.back();
    const bool were_own = frame.is_in_own_probes;
    if (were_own != (object == frame.object)) return;
    end_slice(frame, now);
    frame.is_in_own_probes = false;
    if (were_own) find_receiver(frame);
    if (frame.is_written) write(kProbed, 0, now, route_of(frame));
    if (were_own && data.size()) deliver(frame, data, header_of(data[0]), now);
  }

 private:
  static constexpr uint32_t kNeedPushes =
      kProctime | kInterlatency | kScheduletime | kQueuelevel | kBuffers;

  struct Frame {
    GstPad* object;
    Pad *from, *to;
    Element *sender, *receiver;
    Trip trip;
    Header header;
    uint16_t depth;  // among the frames that are written
    uint8_t how;
    bool is_written, is_in_own_probes;
  };

  Frame& open(GstPad* object, Pad& pad, int64_t now) {
    Element* sender = pad.element.load(relaxed);
    Pad* peer = pad.peer.load(relaxed);
    bool is_written = settings.wants(kNeedPushes) && is_recording() &&
                      (sender->is_selected.load(relaxed) ||
                       (peer && peer->element.load(relaxed)->is_selected.load(relaxed)));
    uint16_t depth = 0;
    uint8_t how = 0;
    if (frames_.empty()) {
      how = start_round(*sender, is_written, now);
    } else {
      end_slice(frames_.back(), now);
      depth = static_cast<uint16_t>(frames_.back().depth + frames_.back().is_written);
    }
    frames_.push_back({object,
                       &pad,
                       {},
                       sender,
                       {},
                       {},
                       {0, 0, kNone, 0, 0, 0, 0},
                       depth,
                       how,
                       is_written,
                       false});
    return frames_.back();
  }

  // Between two outermost pushes of one element, the thread is taken to be in that element.
  uint8_t start_round(Element& sender, bool is_written, int64_t now) {
    std::pair round(sender.id.load(relaxed), sender.restarts.load(relaxed));
    bool follows_own = std::exchange(last_round_, round) == round;
    if (!follows_own && sender.has_inputs && !sender.pulls && sender.role != ElementRole::queue) {
      sender.has_own_thread = sender.holds_buffers = true;
    }
    bool is_timed = std::exchange(was_written_, is_written) && is_written && follows_own;
    end_slice(follows_own ? &sender : nullptr, is_timed, now);
    return kStartsThread | (is_timed ? kFollowsOwn : 0) |
           (sender.waits_for_input() ? kSenderWaits : 0);
  }

  void end_slice(const Frame& frame, int64_t now) {
    end_slice(frame.is_in_own_probes ? frame.sender : frame.receiver, frame.is_written, now);
  }
  void end_slice(Element* owner, bool is_written, int64_t now) {
    if (!settings.wants(kProctime | kCpuusage)) return;
    int64_t off_cpu = meter_.end_slice(owner, now);
    if (off_cpu > kLeastOffCpu && is_written) write(kOffCpu, 0, now, off_cpu);
  }

  static void find_receiver(Frame& frame) {
    frame.to = frame.from->peer.load(relaxed);
    frame.receiver = frame.to ? frame.to->element.load(relaxed) : nullptr;
    if (frame.receiver && frame.receiver->makes_senders_wait()) frame.how |= kReceiverWaits;
  }

  static Route route_of(const Frame& frame, int refcount = 0) {
    return {frame.to ? frame.to->id.load(relaxed) : 0, frame.depth, frame.how,
            static_cast<uint8_t>(refcount)};
  }

  // Most elements pass on the buffer that they got, and most of a push's cost is in its bytes.
  void write_push(const Frame& frame, int refcount, int64_t now) {
    Route route = route_of(frame, std::min(refcount, 255));
    const Frame* outer = frames_.size() > 1 ? &frame - 1 : nullptr;
    if (outer && outer->is_written && !(outer->how & kPulls) &&
        !std::memcmp(&outer->header, &frame.header, sizeof(Header))) {
      route.how |= kSameHeader;
      write(kPush, frame.from->id.load(relaxed), now, route);
    } else {
      write(kPush, frame.from->id.load(relaxed), now, Push{route, frame.header});
    }
  }

  void find_trip(Frame& frame, Data data, const Header& header, int64_t now) {
    Element& sender = *frame.sender;
    const Frame* outer = frames_.size() > 1 ? &frame - 1 : nullptr;
    const bool is_inside = outer && outer->receiver == &sender && outer->trip.origin;
    std::optional<Trip> held;
    if (sender.role.load(relaxed) == ElementRole::queue) {
      held = dequeue(frame, data, header, now);
    } else if (is_inside && outer->header.pts == header.pts) {
      // the buffer that came in
    } else if (sender.holds_buffers.load(relaxed)) {
      held = frame.from->lane.load(relaxed)->recall(header.pts);
    } else if (is_inside && outer->header.pts != kNone && header.pts != kNone) {
      sender.holds_buffers = true;  // an earlier one, as from an encoder that looks ahead
    }
    frame.trip = held        ? *held
                 : is_inside ? outer->trip
                             : Trip{frame.from->id.load(relaxed), {++last_number_, now}};
    if (frame.is_written && (held || !is_inside || !outer->is_written)) {
      write(kJourney, frame.trip.origin, now, frame.trip.journey);
    }
    frame.trip.journey.entered = frame.trip.journey.ticket = kNone;
  }

  std::optional<Trip> dequeue(const Frame& frame, Data data, const Header& header, int64_t now) {
    Lane& lane = *frame.from->lane.load(relaxed);
    Lane::Leaving first = lane.dequeue(header);
    for (guint i = 1; i < data.size(); ++i) first.level = lane.dequeue(header_of(data[i])).level;
    if (frame.is_written) write(kLevel, frame.from->id.load(relaxed), now, first.level);
    if (frame.sender->leak.load(relaxed) != Leak::none) {
      lane.mark_push(true);
      report_leaks(*frame.sender, first.passed_over, now);
    }
    return first.trip;
  }

  void deliver(const Frame& frame, Data data, const Header& header, int64_t now) {
    if (!frame.receiver) return;
    const ElementRole role = frame.receiver->role.load(relaxed);
    if (role == ElementRole::queue || frame.receiver->holds_buffers.load(relaxed)) {
      hand_over(frame, data, header, now);
    } else if (role == ElementRole::sink && frame.is_written) {
      with_object(*frame.receiver, ElementRole::sink, [&](void* sink) {
        int64_t due = due_time(static_cast<GstBaseSink*>(sink), header, now);
        if (due) write(kDue, 0, now, due);
      });
    }
  }

  void hand_over(const Frame& frame, Data data, const Header& header, int64_t now) {
    Lane& lane = *frame.to->lane.load(relaxed);
    const bool is_queue = frame.receiver->role.load(relaxed) == ElementRole::queue;
    Trip trip = frame.trip;
    trip.journey.entered = now;
    if (frame.is_written && (is_queue || frame.receiver->has_own_thread)) {
      write(kHeld, 0, now, trip.journey.ticket = ++last_ticket_);
    }
    if (!is_queue) return lane.hold(header, trip);
    Level level = lane.enqueue(header, trip);
    trip.journey.ticket = kNone;
    for (guint i = 1; i < data.size(); ++i) level = lane.enqueue(header_of(data[i]), trip);
    if (frame.is_written && frame.receiver->leak.load(relaxed) == Leak::none) {
      write(kLevel, frame.to->id.load(relaxed), now, level);
    }
  }

  static void count_leaks(const Frame& frame, int64_t now) {
    Element& queue = *frame.receiver;
    with_object(queue, ElementRole::queue, [&](void* object) {
      auto read_level = [&] {
        guint buffers = 0;
        g_object_get(object, "current-level-buffers", &buffers, nullptr);
        return buffers;
      };
      Level level;
      int64_t count = frame.to->lane.load()->trim(queue.leak == Leak::newest, read_level, level);
      report_leaks(queue, count, now);
      if (frame.is_written) write(kLevel, frame.to->id.load(relaxed), now, level);
    });
  }

  static void report_leaks(Element& queue, int64_t count, int64_t now) {
    if (count > 0 && is_recording()) write(kDropped, queue.id, now, Dropped{count, kLeaked});
  }

  template <class Use>
  static void with_object(Element& element, ElementRole role, Use use) {
    void* object = g_weak_ref_get(&element.object);
    if (!object) return;
    if (element.role == role) use(object);
    g_object_unref(object);
  }

  static void add_buffer(const Frame& frame, Pad& pad, GstBuffer* buffer, int64_t now) {
    const Header header = header_of(buffer);
    count_buffer(pad, header, now);
    if (frame.is_written) write(kBuffer, pad.id.load(relaxed), now, header);
  }

  // Where threads take turns on a pad, as after some muxers, no one stream tells the gaps.
  void note_turn(const Frame& frame, Pad& pad, int64_t now) {
    int64_t before = pad.last_time.load(relaxed);
    pad.last_time.store(now, relaxed);
    if (pad.last_thread.load(relaxed) == this) return;
    pad.last_thread = this;
    if (before && frame.is_written) write(kPrevious, pad.id, now, before);
  }

  // One thread at a time streams through a pad, so these need no atomic addition.
  static void count_buffer(Pad& pad, const Header& header, int64_t now) {
    int64_t before = pad.buffers.load(relaxed);
    pad.buffers.store(before + 1, relaxed);
    pad.bytes.store(pad.bytes.load(relaxed) + header.size, relaxed);
    if (G_UNLIKELY(before == 0)) pad.first_bytes = header.size, pad.first_time = now;
  }

  static constexpr int64_t kLeastOffCpu = 10'000;  // less is within the error of a reading
  static inline thread_local StreamingThread* current_ = nullptr;
  static inline std::atomic<int64_t> last_number_{0}, last_ticket_{0};

  std::vector<Frame> frames_;
  std::pair<uint32_t, uint32_t> last_round_{};
  bool was_written_ = false;
  CpuMeter meter_;
};

}  // namespace traceglass::tracer
