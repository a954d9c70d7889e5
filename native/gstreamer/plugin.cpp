// The GStreamer tracer `traceglass`. It is one translation unit, so that it builds with one short
// command on a machine whose wheel came without it: see formats/gstreamer/plugin.py.

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <utility>

// GStreamer's scanner loads each plugin, and must not join the recording, let alone replace it.
// This comes before the recorder's header, so it runs before the recorder's own constructor.
static __attribute__((constructor(101))) void keep_the_scanner_out() {
  if (strcmp(program_invocation_short_name, "gst-plugin-scanner") != 0) return;
  unsetenv("TRACEGLASS_RECORD");
  unsetenv("TRACEGLASS_LISTEN");
}

#define GST_USE_UNSTABLE_API
#define GLIB_VERSION_MIN_REQUIRED GLIB_VERSION_2_56
#define GLIB_VERSION_MAX_ALLOWED GLIB_VERSION_2_64
#include "probes.hpp"
#include "ticker.hpp"

namespace traceglass::tracer {
namespace {

// --- Data ---

void push(GstClockTime ts, GstPad* object, Data data) {
  Pad& pad = graph.up_to_date(object, ts);
  ticker.start();
  const bool has_probes = watch_probes(object, pad);
  if (!pad.is_proxy.load(relaxed)) {
    StreamingThread::current().push(object, pad, data, has_probes, hook_time(ts));
  } else if (has_probes) {
    StreamingThread::current().enter_probes(pad, hook_time(ts));
  }
}

void on_push(GObject*, GstClockTime ts, GstPad* pad, GstBuffer* buffer) {
  push(ts, pad, {buffer, nullptr});
}

void on_push_list(GObject*, GstClockTime ts, GstPad* pad, GstBufferList* list) {
  push(ts, pad, {nullptr, list});
}

void on_pushed(GObject*, GstClockTime ts, GstPad* pad, GstFlowReturn) {
  StreamingThread::current().leave(pad, nullptr, hook_time(ts));
}

// GStreamer has this hook from 1.22 on. Before that, a sink pad's probes count for its element.
void on_chain(GObject*, GstClockTime ts, GstPad* object, void*) {
  if (G_LIKELY(object->num_probes == 0)) return;
  Pad& pad = graph.up_to_date(object, ts);
  if (watch_probes(object, pad)) StreamingThread::current().enter_probes(pad, hook_time(ts));
}

void on_pull(GObject*, GstClockTime ts, GstPad* object, guint64, guint) {
  Pad& pad = graph.up_to_date(object, ts);
  ticker.start();
  if (!pad.is_proxy) StreamingThread::current().pull(object, pad, hook_time(ts));
}

void on_pulled(GObject*, GstClockTime ts, GstPad* pad, GstBuffer* buffer, GstFlowReturn result) {
  StreamingThread::current().leave(pad, result == GST_FLOW_OK ? buffer : nullptr, hook_time(ts));
}

// Newer releases call this with the pad locked.
void on_event(GObject*, GstClockTime ts, GstPad* object, GstEvent* event) {
  Pad* pad = GST_PAD_IS_SRC(object) ? graph.known(object) : nullptr;
  if (!pad || pad->is_proxy) return;
  Element& element = *pad->element;
  const bool is_described = pad->described_in == tg_rt_generation();
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
      pad->checked_at = 0;
      break;
    case GST_EVENT_SEGMENT:
      pad->ended_at = 0;
      break;
    case GST_EVENT_EOS:
      StreamingThread::count_last_leaks(*pad, hook_time(ts));
      if (pad->ended_at.exchange(hook_time(ts)) == 0 && is_described) {
        write_notice(element.id, "event", "eos");
      }
      break;
    case GST_EVENT_FLUSH_STOP:
      ++element.restarts;
      pad->lane.load()->clear();
      if (is_described) write_notice(element.id, "event", "flush-stop");
      break;
    default:
      break;
  }
}

// --- The graph ---

void on_link_changed(GObject*, GstClockTime ts) {
  hook_time.calibrate(ts);
  graph.note_change();
}

void on_added(GObject*, GstClockTime, GstElement* bin, GstElement* element, gboolean is_added) {
  if (is_added) graph.adopt(bin, element);
}

// Describes the links before data flows, since in a stuck pipeline some never carry any.
gboolean start_pad(GstElement*, GstPad* object, void*) {
  graph.up_to_date(object);
  return TRUE;
}

gboolean stop_pad(GstElement*, GstPad* object, void*) {
  Pad* pad = graph.known(object);
  if (pad && !pad->ended_at) pad->ended_at = monotonic_now();
  return TRUE;
}

// Whether it holds each buffer until that is due, as a sink does.
bool keeps_pace(GstElement* object) {
  std::string_view type = G_OBJECT_TYPE_NAME(object);
  gboolean syncs = FALSE;
  if (type == "GstClockSync" || type == "GstIdentity")
    g_object_get(object, "sync", &syncs, nullptr);
  return syncs;
}

void on_state_changed(GObject*, GstClockTime ts, GstElement* object, GstStateChange change,
                      GstStateChangeReturn result) {
  hook_time.calibrate(ts);
  if (change == GST_STATE_CHANGE_READY_TO_PAUSED) {
    graph.element(object).keeps_pace = keeps_pace(object);
    Element& element = graph.described(object);
    element.is_live = result == GST_STATE_CHANGE_NO_PREROLL;
    if (element.role != ElementRole::bin) gst_element_foreach_src_pad(object, start_pad, nullptr);
    // It has started, but will reach PAUSED only when each of its sinks has a buffer.
    if (!GST_OBJECT_PARENT(object) && GST_STATE(object) < GST_STATE_PAUSED) {
      write_notice(element.id, "state", "PREROLLING");
    }
    ticker.start();
  } else if (change == GST_STATE_CHANGE_PLAYING_TO_PAUSED) {
    ++graph.element(object).restarts;
  } else if (change == GST_STATE_CHANGE_PAUSED_TO_READY) {
    Element& element = graph.described(object);
    graph.restart(element);
    if (element.role != ElementRole::bin && object->numsinkpads == 0) {
      write_notice(element.id, "event", "stop");  // so its silence is no fault
    }
    gst_element_foreach_src_pad(object, stop_pad, nullptr);
    if (!GST_OBJECT_PARENT(object)) ticker.tick(true);
  }
}

// --- Messages ---

void report_state(GstElement* pipeline, GstMessage* message) {
  GstState old_state, state, pending;
  gst_message_parse_state_changed(message, &old_state, &state, &pending);
  if (std::max(old_state, state) < GST_STATE_PAUSED) return;
  const char* names[] = {"", "NULL", "READY", "PAUSED", "PLAYING"};
  write_notice(graph.described(pipeline).id, "state", names[state],
               names[GST_STATE_TARGET(pipeline)]);
}

void report_problem(GstElement* object, GstMessage* message) {
  const bool is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  GError* error = nullptr;
  (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &error, nullptr);
  write_notice(graph.described(object).id, "message", is_error ? "error" : "warning",
               error && error->message ? error->message : "");
  g_clear_error(&error);
}

void report_late_buffers(GstElement* object, GstMessage* message, int64_t now) {
  GstFormat format;
  guint64 total;
  gst_message_parse_qos_stats(message, &format, nullptr, &total);
  if (format != GST_FORMAT_BUFFERS || total == G_MAXUINT64 || !is_recording()) return;
  Element& element = graph.described(object);
  guint64 before = element.late_buffers.exchange(total);
  auto count = static_cast<int64_t>(total >= before ? total - before : total);  // a seek resets it
  gint64 lateness;  // decoders also report what they drop for other reasons, such as headers
  gst_message_parse_qos_values(message, &lateness, nullptr, nullptr);
  if (count > 0 && lateness > 0) write(kDropped, element.id, now, Dropped{count, kLate});
}

void on_message(GObject*, GstClockTime ts, GstElement* object, GstMessage* message) {
  if (GST_MESSAGE_SRC(message) != GST_OBJECT(object)) return;  // a bin is passing it on
  const GstMessageType type = GST_MESSAGE_TYPE(message);
  if (type == GST_MESSAGE_STATE_CHANGED && !GST_OBJECT_PARENT(object)) {
    report_state(object, message);
  } else if (type == GST_MESSAGE_ERROR || type == GST_MESSAGE_WARNING) {
    report_problem(object, message);
  } else if (type == GST_MESSAGE_QOS) {
    report_late_buffers(object, message, hook_time.calibrate(ts));
  }
}

// --- The GObject ---

GObjectClass* parent_class;

void on_constructed(GObject* self) {
  parent_class->constructed(self);
  static std::atomic<bool> has_instance{false};
  if (has_instance.exchange(true)) return;  // it was named twice in GST_TRACERS
  gchar* parameters = nullptr;
  g_object_get(self, "params", &parameters, nullptr);
  settings.read(parameters);
  g_free(parameters);

  const std::pair<const char*, GCallback> hooks[] = {
      {"pad-push-pre", G_CALLBACK(on_push)},
      {"pad-push-post", G_CALLBACK(on_pushed)},
      {"pad-push-list-pre", G_CALLBACK(on_push_list)},
      {"pad-push-list-post", G_CALLBACK(on_pushed)},
      {"pad-chain-pre", G_CALLBACK(on_chain)},
      {"pad-chain-list-pre", G_CALLBACK(on_chain)},
      {"pad-pull-range-pre", G_CALLBACK(on_pull)},
      {"pad-pull-range-post", G_CALLBACK(on_pulled)},
      {"pad-push-event-pre", G_CALLBACK(on_event)},
      {"pad-link-post", G_CALLBACK(on_link_changed)},
      {"pad-unlink-post", G_CALLBACK(on_link_changed)},
      {"bin-add-post", G_CALLBACK(on_added)},
      {"element-change-state-post", G_CALLBACK(on_state_changed)},
      {"element-post-message-pre", G_CALLBACK(on_message)},
  };
  int count = 0;
  for (auto [name, hook] : hooks) {
    // A release that lacks this hook would call ours at every one, with other arguments.
    if (!g_quark_try_string(name)) continue;
    gst_tracing_register_hook(GST_TRACER(self), name, hook);
    ++count;
  }
  // GStreamer looks in a hash table at every hook, even at each reference. Ours all but fill it,
  // which makes that slow; the sixteenth name doubles its size.
  for (; count < 16; ++count) {
    const std::string unused = "traceglass-unused-" + std::to_string(count);
    g_quark_from_string(unused.c_str());
    gst_tracing_register_hook(GST_TRACER(self), unused.c_str(), [] {});
  }
}

void init_class(void* klass, void*) {
  parent_class = G_OBJECT_CLASS(g_type_class_peek_parent(klass));
  G_OBJECT_CLASS(klass)->constructed = on_constructed;
}

gboolean init_plugin(GstPlugin* plugin) {
  GType type = g_type_from_name("TraceglassTracer");
  if (!type) {
    type =
        g_type_register_static_simple(GST_TYPE_TRACER, "TraceglassTracer", sizeof(GstTracerClass),
                                      init_class, sizeof(GstTracer), nullptr, GTypeFlags{});
  }
  return gst_tracer_register(plugin, "traceglass", type);
}

}  // namespace
}  // namespace traceglass::tracer

// GStreamer refuses a plugin that states a newer release than its own, so this is the oldest whose
// functions suffice, and not the one that it was built with.
#define PACKAGE "traceglass"
GST_PLUGIN_DEFINE(1, 14, traceglass, "Records pipelines for traceglass",
                  traceglass::tracer::init_plugin, "1", "MIT/X11", "traceglass", "traceglass")
