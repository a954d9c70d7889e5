// GStreamer has no hook around a pad's probes. So on a pad that has some for buffers, the tracer
// keeps one of its own last in line, which only notes the time.
#pragma once

#include "streaming.hpp"

namespace traceglass::tracer {

inline constexpr auto kDataProbe =
    GstPadProbeType(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST);

inline GstPadProbeReturn on_probes_done(GstPad* pad, GstPadProbeInfo* info, void*) {
  Data data;
  if (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST) {
    data.list = static_cast<GstBufferList*>(info->data);
  } else {
    data.buffer = static_cast<GstBuffer*>(info->data);
  }
  graph.up_to_date(pad);
  StreamingThread::current().leave_probes(pad, data, monotonic_now());
  return GST_PAD_PROBE_OK;
}

inline bool has_other_data_probes(GstPad* object) {
  bool is_found = false;
  GST_OBJECT_LOCK(object);
  for (GHook* hook = object->probes.hooks; hook; hook = hook->next) {
    is_found |= G_HOOK_IS_VALID(hook) && (hook->flags >> G_HOOK_FLAG_USER_SHIFT & kDataProbe);
  }
  GST_OBJECT_UNLOCK(object);
  return is_found;
}

// Returns whether probes will run on this pad, followed by the tracer's.
inline bool watch_probes(GstPad* object, Pad& pad) {
  if (G_LIKELY(object->num_probes == 0) || !settings.wants(kProctime)) return false;
  auto fingerprint = [&] { return object->probes.seq_id << 16 ^ gulong(object->num_probes); };
  if (pad.probes_seen.load(relaxed) != fingerprint()) {
    if (gulong old = pad.marker.exchange(0)) gst_pad_remove_probe(object, old);
    if (has_other_data_probes(object)) {
      auto type = GstPadProbeType(kDataProbe | GST_PAD_PROBE_TYPE_PUSH);
      pad.marker = gst_pad_add_probe(object, type, on_probes_done, nullptr, nullptr);
    }
    pad.probes_seen = fingerprint();
  }
  return pad.marker.load(relaxed) != 0;
}

}  // namespace traceglass::tracer
