#include "formats/gstreamer/traced_thread.hpp"

namespace traceglass::gstreamer {
namespace {

using namespace records;
using recording::Item;

constexpr std::string_view kWaitCategory = "gst.wait", kForClock = "waiting for the clock";
constexpr int64_t kClearOfStamps = 8;  // records of one time are moved a nanosecond apart
constexpr uint32_t kGrey = 0xff9aa0a6;

int64_t between(int64_t start, int64_t end) {
  return std::clamp<int64_t>(wrapping_sub(end, start), 0, int64_t{1} << 52);
}

// The level includes the buffer that is entering. A queue reckons its time a little differently.
bool overflows(const TracedElement& queue, const Level& level) {
  return (queue.max_buffers > 0 && level.buffers > queue.max_buffers) ||
         (queue.max_bytes > 0 && level.bytes > queue.max_bytes) ||
         (queue.max_time > 0 && level.time >= queue.max_time);
}

Site wait_site(std::string_view name) { return {name, kWaitCategory, {}, 0, kGrey}; }

}  // namespace

bool TracedThread::read(const Item& item, int64_t time) {
  now_ = time;
  Frame* top = frames_.empty() ? nullptr : &frames_.back();
  switch (item.kind) {
    case kPush:
      push(item);
      break;
    case kReturn:
      keep_frames(size_t{item.site} + 1);
      if (frames_.size() > item.site) leave();
      slice_start_ = now_, off_cpu_ = 0;
      break;
    case kBuffer:
      if (top && (top->how & kPulls)) add_gap(item.site);
      add_buffer(process_.pad(item.site), content_of<Header>(item), kUnset);
      break;
    case kProbes:
      if (top) enter_probes(*top, process_.pad(item.site));
      break;
    case kProbed:
      if (top) leave_probes(*top);
      if (top && top->from && !top->to) enter_receiver(*top, content_of<Route>(item));
      break;
    case kJourney:
      next_trip_ = {&process_.pad(item.site), content_of<Journey>(item)};
      break;
    case kPrevious:
      last_push_[item.site] = content_of<int64_t>(item);
      break;
    case kHeld:
      if (top && top->span) add_flow_start(flow_of(content_of<int64_t>(item)));
      break;
    case kLevel:
      add_level(process_.pad(item.site), content_of<Level>(item));
      if (top && top->to == &process_.pad(item.site)) {
        top->found_it_full = overflows(*top->to->element, content_of<Level>(item));
      }
      break;
    case kDue:
      if (!top) break;
      top->due = content_of<int64_t>(item);
      if (top->due == kNone && top->span && !top->preroll_span) {
        top->preroll_span = begin(process_.builder.sites.intern(wait_site("preroll")), now_, {});
      }
      break;
    case kOffCpu:
      off_cpu_ = content_of<int64_t>(item);
      break;
    default:
      return process_.read(item, now());
  }
  return true;
}

void TracedThread::lose() {
  keep_frames(0);
  last_push_.clear();
  next_trip_.reset();
  slice_start_ = off_cpu_ = sender_time_ = 0;
}

// Only after a loss are there more. Their times are unknown, so they give no rows.
void TracedThread::keep_frames(size_t depth) {
  for (; frames_.size() > depth; frames_.pop_back()) {
    Frame& frame = frames_.back();
    for (Key* span : {&frame.probes_span, &frame.preroll_span, &frame.span, &frame.sender_span}) {
      end(*span, R"({"end_lost":true})");
    }
  }
}

void TracedThread::push(const Item& item) {
  const auto [route, header] = content_of<Push>(item);
  keep_frames(route.depth);
  const int64_t gap = slice_start_ ? between(slice_start_, now_) : 0, off_cpu = off_cpu_;
  if (!frames_.empty()) end_slice(frames_.back());
  slice_start_ = now_, off_cpu_ = 0;

  Frame frame{.from = &process_.pad(item.site), .how = route.how};
  if (next_trip_) {
    frame.trip = *std::exchange(next_trip_, {});
  } else if (!frames_.empty() && !(route.how & kPulls)) {
    frame.trip = frames_.back().trip;
    frame.trip.journey.entered = frame.trip.journey.ticket = kNone;
  }
  if (route.how & kStartsThread) start_round(frame, gap, std::clamp<int64_t>(off_cpu, 0, gap));
  if (!(route.how & kPulls)) {
    add_gap(item.site);
    if (!(route.how & kSameHeader)) {
      frame.header = header;
    } else if (!frames_.empty()) {
      frame.header = frames_.back().header;  // or it is among the records that were lost
    }
    if (frame.header) add_buffer(*frame.from, *frame.header, route.refcount);
    follow_buffer(frame);
  }
  if (route.how & kHasProbes) {
    enter_probes(frame, *frame.from);
  } else {
    enter_receiver(frame, route);
  }
  // Pushes that began before a loss are stood in for, so that the depths agree again.
  frames_.resize(std::min<size_t>(route.depth, frames_.size() + 256));
  frames_.push_back(frame);
}

void TracedThread::start_round(Frame& frame, int64_t gap, int64_t off_cpu) {
  if (!is_timed(frame.from)) return;
  const TracedElement& sender = *frame.from->element;
  const bool is_known = gap && (frame.how & kFollowsOwn);
  const int64_t waited = is_known && (frame.how & kSenderWaits) ? off_cpu : 0;
  const int64_t work = is_known ? gap - waited : 0;
  if (waited) pipeline_.add_blocked(now(), sender.name, "input", {}, waited);
  sender_time_ = is_known ? wrapping_add(sender_time_, work) : 0;
  // One that pulls may do so several times for each buffer that it sends.
  if (is_known && sender.role != ElementRole::queue &&
      !((frame.how & kPulls) && sender.has_outputs)) {
    pipeline_.add_value(Metric::proctime, now(), sender.name, sender_time_);
  }
  if (!(frame.how & kPulls) || !sender.has_outputs) sender_time_ = 0;
  Link arrival{flow_of(frame.trip.journey.ticket), Role::flow_end};
  const bool has_arrived = frame.trip.origin && frame.trip.journey.ticket != kNone;
  frame.sender_span = begin(sender.site, wrapping_sub(now_, work), args_of(frame.trip));
  if (has_arrived) {
    stream_.add(stream_.thread(), {.kind = Kind::flow_in_enclosing,
                                   .ts = stream_.stamp(now_),
                                   .site = process_.flow_site,
                                   .links = {&arrival, 1}});
  }
}

void TracedThread::follow_buffer(Frame& frame) {
  const auto& [origin, journey] = frame.trip;
  const TracedPad& pad = *frame.from;
  if (!origin || !pad.element->is_selected) return;
  if (origin != &pad && process_.wants(kInterlatency)) {
    pipeline_.add_latency(Metric::interlatency, now(), origin->full_name, pad.full_name,
                          between(journey.start, now_));
  }
  if (journey.entered != kNone && process_.wants(kInterlatency | kQueuelevel)) {
    pipeline_.add_element_latency(now(), pad.element->name, pad.name,
                                  between(journey.entered, now_));
  }
}

void TracedThread::add_buffer(const TracedPad& pad, const Header& h, int64_t refcount) {
  if (!pad.element->is_selected || !process_.wants(kBuffers)) return;
  pipeline_.add_buffer(
      now(), pad.full_name,
      {h.pts, h.dts, h.duration, h.size, h.flags, h.offset, h.offset_end, refcount});
}

void TracedThread::add_gap(uint32_t pad_id) {
  const TracedPad& pad = process_.pad(pad_id);
  int64_t before = std::exchange(last_push_[pad_id], now_);
  if (before && pad.element->is_selected && process_.wants(kScheduletime)) {
    pipeline_.add_value(Metric::scheduletime, now(), pad.full_name, between(before, now_));
  }
}

void TracedThread::add_level(const TracedPad& pad, const Level& level) {
  const TracedElement& queue = *pad.element;
  if (!queue.is_selected || !process_.wants(kQueuelevel)) return;
  // The tracer also counts the buffer that waits to get in. A multiqueue may outgrow its limit.
  const bool has_lanes = queue.type == "GstMultiQueue";
  const int64_t most = queue.max_buffers && !has_lanes ? queue.max_buffers : level.buffers;
  pipeline_.add_level(now(), queue.name,
                      {std::min(level.buffers, most), queue.max_buffers, level.bytes,
                       queue.max_bytes, level.time, queue.max_time},
                      has_lanes ? " of stream " + pad.name.substr(pad.name.rfind('_') + 1) : "");
}

void TracedThread::enter_receiver(Frame& frame, const Route& route) {
  if (!route.to) return;
  frame.to = &process_.pad(route.to);
  frame.how = route.how;
  frame.entered = now_;
  const TracedElement& receiver = *frame.to->element;
  const auto& [origin, journey] = frame.trip;
  if (origin && !receiver.has_outputs && receiver.is_selected && process_.wants(kInterlatency)) {
    for (Metric metric : {Metric::interlatency, Metric::latency}) {
      pipeline_.add_latency(metric, now(), origin->full_name, frame.to->full_name,
                            between(journey.start, now_));
    }
  }
  if (!is_timed(frame.to)) return;
  const bool has_sender = frame.sender_span || (!frames_.empty() && is_timed(frame.from));
  Link arrival{hash_pair(stream_.thread(), static_cast<uint64_t>(last_key_)) + 1, Role::flow_end};
  const size_t arrows = origin && has_sender;
  if (arrows) add_flow_start(arrival.key);
  frame.span = begin(receiver.site, now_, args_of(frame.trip), {&arrival, arrows});
}

void TracedThread::enter_probes(Frame& frame, const TracedPad& pad) {
  leave_probes(frame);
  frame.probed = &pad;
  const TracedPad* owner = frame.to ? frame.to : frame.from;
  if (!is_timed(owner)) return;
  args_.clear();
  args_.open('{').key("element").text(owner->element->name).close('}');
  SiteId site = process_.builder.sites.intern({"probe on " + pad.full_name, "gst.callback"});
  frame.probes_span = begin(site, now_, args_.view());
}

void TracedThread::leave_probes(Frame& frame) {
  end_slice(frame);
  const TracedPad *pad = std::exchange(frame.probed, nullptr),
                  *owner = frame.to ? frame.to : frame.from;
  if (!pad || !frame.probes_span) return;
  pipeline_.add_kind(Metric::callback, now(), owner->element->name, "probe on " + pad->full_name,
                     std::exchange(frame.in_probes, 0));
  end(frame.probes_span);
  frame.entered = now_;
}

void TracedThread::end_slice(Frame& frame) {
  const int64_t start = std::exchange(slice_start_, now_), length = between(start, now_);
  const int64_t off_cpu = std::clamp<int64_t>(std::exchange(off_cpu_, 0), 0, length);
  int64_t& total = frame.probed ? frame.in_probes : frame.own;
  total = wrapping_add(total, length);
  if (frame.probed || !off_cpu || !frame.span) return;
  const bool is_paced = frame.to->element->keeps_pace, is_blocked = frame.how & kReceiverWaits;
  if (frame.due == kNone || is_paced || is_blocked) {
    frame.waited = wrapping_add(frame.waited, off_cpu);
  }
  if (is_paced || is_blocked) add_span(wait_site(is_paced ? kForClock : "blocked"), start, off_cpu);
}

void TracedThread::leave() {
  Frame& frame = frames_.back();
  leave_probes(frame);
  if (frame.span) {
    const TracedElement& receiver = *frame.to->element;
    if (receiver.role == ElementRole::sink) add_sink_times(frame);
    if (frame.waited) {
      const char* reason = frame.due == kNone                 ? "preroll"
                           : frame.due || receiver.keeps_pace ? "clock"
                           : frame.found_it_full              ? "full"
                                                              : "handover";
      pipeline_.add_blocked(now(), receiver.name, reason, frame.from->full_name, frame.waited);
    }
    pipeline_.add_value(Metric::proctime, now(), receiver.name, between(frame.waited, frame.own));
  }
  for (Key* span : {&frame.preroll_span, &frame.span, &frame.sender_span}) end(*span);
  frames_.pop_back();
}

// An appsink does next to nothing of its own: once the buffer is due, the time is the program's.
void TracedThread::add_sink_times(Frame& frame) {
  const TracedElement& sink = *frame.to->element;
  if (frame.due == kNone) return;
  if (frame.due) {
    frame.waited = std::min(between(frame.entered, frame.due), frame.own);
    add_span(wait_site(kForClock), frame.entered, frame.waited);
  }
  if (sink.type != "GstAppSink") return;
  const int64_t time = between(frame.waited, frame.own);
  pipeline_.add_kind(Metric::callback, now(), sink.name, "appsink callback", time);
  add_span({"callback of " + sink.name, "gst.callback"}, wrapping_add(frame.entered, frame.waited),
           time);
  frame.own = frame.waited;
}

TracedThread::Key TracedThread::begin(SiteId site, int64_t time, std::string_view args,
                                      std::span<const Link> links) {
  stream_.add(stream_.thread(), {Kind::begin, stream_.stamp(time), ++last_key_, site, args, links});
  return last_key_;
}

void TracedThread::end(Key& span, std::string_view args) {
  if (!span) return;
  stream_.add(stream_.thread(), {Kind::end, stream_.stamp(args.empty() ? now_ : 0),
                                 std::exchange(span, 0), kNoSite, args});
}

// It lies in the innermost push, and ends by now. The program's own spans may lie inside it.
void TracedThread::add_span(const Site& site, int64_t start, int64_t length) {
  start = std::max(wrapping_add(start, kClearOfStamps), last_span_end_);
  length = std::min(length, between(start, now_));
  if (length <= 0) return;
  stream_.add(stream_.thread(), {Kind::span, start, length, process_.builder.sites.intern(site)});
  stream_.stamp(last_span_end_ = wrapping_add(start, length));
}

void TracedThread::add_flow_start(uint64_t key) {
  Link link{key, Role::flow_start};
  stream_.add(stream_.thread(), {.kind = Kind::flow_in_enclosing,
                                 .ts = stream_.stamp(now_),
                                 .site = process_.flow_site,
                                 .links = {&link, 1}});
}

std::string_view TracedThread::args_of(const Trip& trip) {
  args_.clear();
  if (trip.origin) args_.open('{').key("buffer").integer(trip.journey.number).close('}');
  return args_.view();
}

}  // namespace traceglass::gstreamer
