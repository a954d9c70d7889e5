// Finds the tracer's Element or Pad for GStreamer's, and describes them in the recording.
//
// GStreamer calls some hooks with its own locks held, so nothing under the lock here may take one.
#pragma once

#include <gst/base/gstbasesink.h>
#include <pthread.h>

#include "objects.hpp"
#include "writing.hpp"

namespace traceglass::tracer {

class Graph {
 public:
  // A forked child frees objects too, and must not find the lock held by a thread that it lacks.
  Graph() {
    auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  // Grows whenever a link, or the recording, changes.
  uint64_t version() const { return changes_.load(relaxed) + tg_rt_generation(); }
  void note_change() { ++changes_; }

  // Asking GLib takes a lock, so a small table comes first.
  Pad* known(GstPad* object) {
    auto& slot =
        recent_[reinterpret_cast<uintptr_t>(object) * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
    Pad* pad = slot.load(std::memory_order_acquire);
    if (G_LIKELY(pad && pad->object.load(std::memory_order_acquire) == object)) return pad;
    return slot = static_cast<Pad*>(attached(object));
  }

  // The caller holds no lock of a pad.
  Pad& up_to_date(GstPad* object, GstClockTime hook_ts = GST_CLOCK_TIME_NONE) {
    Pad* pad = known(object);
    if (G_LIKELY(pad && pad->checked_at.load(std::memory_order_acquire) == version())) return *pad;
    if (GST_CLOCK_TIME_IS_VALID(hook_ts)) hook_time.calibrate(hook_ts);
    return refresh(object);
  }

  Element& element(GstElement* object) {
    if (auto* element = static_cast<Element*>(attached(object))) return *element;
    std::unique_lock lock(mutex_);
    if (auto* element = static_cast<Element*>(attached(object))) return *element;
    Element& element = new_element(GST_OBJECT_NAME(object), G_OBJECT_TYPE_NAME(object));
    element.role = role_of(object);
    g_weak_ref_set(&element.object, object);
    g_object_set_qdata_full(G_OBJECT(object), quark_, &element, on_element_freed);
    lock.unlock();
    if (element.role == ElementRole::queue) {
      g_signal_connect(object, "notify", G_CALLBACK(on_queue_changed), nullptr);
      read_limits(object, element);
    }
    return element;
  }

  Element& described(GstElement* object) {
    open_recording();
    Element& found = element(object);
    std::lock_guard lock(mutex_);
    describe(found);
    return found;
  }

  void adopt(GstElement* bin, GstElement* object) {
    Element &parent = element(bin), &child = element(object);
    std::lock_guard lock(mutex_);
    ++parent.users;
    release(std::exchange(child.parent, &parent));
    if (child.label.empty()) rename(child, GST_OBJECT_NAME(object));
  }

  void restart(Element& element) {
    std::lock_guard lock(mutex_);
    ++element.restarts;
    for (auto& [key, lane] : element.lanes) lane.clear();
  }

  // Visits those that are selected, and described in the open recording.
  template <class VisitElement, class VisitPad>
  void for_each(VisitElement visit_element, VisitPad visit_pad) {
    std::lock_guard lock(mutex_);
    const uint64_t generation = tg_rt_generation();
    for (Element* each : elements_.in_use()) {
      if (each->described_in == generation && each->is_selected) visit_element(*each);
    }
    for (Pad* each : pads_.in_use()) {
      if (each->described_in == generation && each->element.load()->is_selected) visit_pad(*each);
    }
  }

 private:
  static constexpr int kMostGhosts = 200, kRecentBits = 12;

  static Graph& instance();

  void* attached(void* object) const {
    return g_object_get_qdata(static_cast<GObject*>(object), quark_);
  }

  static ElementRole role_of(GstElement* object) {
    std::string_view type = G_OBJECT_TYPE_NAME(object);
    if (type == "GstQueue" || type == "GstQueue2" || type == "GstMultiQueue")
      return ElementRole::queue;
    return GST_IS_BIN(object)         ? ElementRole::bin
           : GST_IS_BASE_SINK(object) ? ElementRole::sink
                                      : ElementRole::other;
  }

  // With a reference.
  static GstPad* real_peer(GstPad* pad) {
    GstPad* peer = gst_pad_get_peer(pad);
    for (int i = 0; i < kMostGhosts && peer && GST_IS_PROXY_PAD(peer); ++i) {
      auto* inner = reinterpret_cast<GstPad*>(gst_proxy_pad_get_internal(GST_PROXY_PAD(peer)));
      gst_object_unref(std::exchange(peer, inner ? gst_pad_get_peer(inner) : nullptr));
      if (inner) gst_object_unref(inner);
    }
    return peer;
  }

  static std::string caps_of(GstPad* pad) {
    GstCaps* caps = gst_pad_get_current_caps(pad);
    if (!caps) return {};
    gchar* written = gst_caps_to_string(caps);
    std::string copy = written;
    g_free(written);
    gst_caps_unref(caps);
    return copy;
  }

  Pad& refresh(GstPad* object) {
    open_recording();
    const uint64_t checked_at = version();
    Pad& pad = find_or_add(object);
    Pad* peer = nullptr;
    if (GstPad* other = pad.is_proxy ? nullptr : real_peer(object)) {
      peer = &find_or_add(other);
      gst_object_unref(other);
    }
    std::string caps = peer && settings.wants(kGraph) ? caps_of(object) : "";

    std::lock_guard lock(mutex_);
    describe(pad);
    if (peer && pads_.in_use().count(peer)) {
      describe(*peer);
      std::string link = std::to_string(peer->id) + caps;
      if (settings.wants(kGraph) && std::exchange(pad.link, link) != link) {
        define(kLink, pad.is_source ? pad.id : peer->id,
               {tg_rt_uint("to", pad.is_source ? peer->id : pad.id), text("caps", caps)});
      }
    }
    pad.peer = peer;
    pad.checked_at = checked_at;
    return pad;
  }

  Pad& find_or_add(GstPad* object) {
    GstObject* parent = gst_object_get_parent(GST_OBJECT(object));
    if (parent && GST_IS_PAD(parent)) {  // the inner half of a ghost pad
      gst_object_unref(std::exchange(parent, gst_object_get_parent(parent)));
    }
    Element* owner = nullptr;
    if (parent && GST_IS_ELEMENT(parent)) {
      owner = &element(GST_ELEMENT(parent));
      owner->has_inputs = GST_ELEMENT(parent)->numsinkpads > 0;
      owner->merges = GST_ELEMENT(parent)->numsinkpads > 1;
    }
    Pad* pad;
    {
      std::lock_guard lock(mutex_);
      pad = known(object);
      if (!pad) pad = &new_pad(object, owner);
    }
    if (parent) gst_object_unref(parent);
    return *pad;
  }

  Pad& new_pad(GstPad* object, Element* owner) {
    Pad& pad = *pads_.take();
    pad.name = GST_OBJECT_NAME(object) ? GST_OBJECT_NAME(object) : "pad";
    if (owner) {
      ++owner->users;
    } else {
      owner = &new_element(pad.name.c_str(), "GstPad");  // a pad with no parent stands for one
    }
    // Each stream through a multiqueue is on its own, from sink_N to src_N.
    bool has_lanes = owner->type == "GstMultiQueue";
    pad.lane = &owner->lanes[has_lanes ? pad.name.substr(pad.name.rfind('_') + 1) : ""];
    pad.element = owner;
    pad.is_proxy = GST_IS_PROXY_PAD(object);
    pad.is_source = GST_PAD_IS_SRC(object);
    pad.peer = nullptr;
    pad.checked_at = pad.described_in = 0;
    pad.buffers = pad.bytes = pad.first_time = pad.last_time = pad.ended_at = 0;
    pad.marker = pad.probes_seen = 0;
    pad.reported = pad.reported_before = {};
    pad.object = object;
    g_object_set_qdata_full(G_OBJECT(object), quark_, &pad, on_pad_freed);
    return pad;
  }

  Element& new_element(const char* name, const char* type) {
    Element& element = *elements_.take();
    rename(element, name);
    element.type = type;
    element.role = ElementRole::other;
    element.leak = Leak::none;
    element.is_selected = element.is_live = element.has_inputs = element.merges = false;
    element.pulls = element.has_own_thread = element.holds_buffers = element.keeps_pace = false;
    element.cpu_time = element.reported_cpu_time = 0;
    element.late_buffers = element.described_in = 0;
    element.users = 1;
    return element;
  }

  void rename(Element& element, const char* name) {
    if (!element.name.empty()) names_.erase(names_.find(element.name));
    element.name = name && *name ? name : "unnamed";
    names_.insert(element.name);
  }

  void release(Element* element) {
    if (!element || --element->users > 0) return;
    names_.erase(names_.find(std::exchange(element->name, {})));
    labels_.erase(std::exchange(element->label, {}));
    for (auto& [key, lane] : element->lanes) lane.clear();
    release(std::exchange(element->parent, nullptr));
    elements_.retire(element);
  }

  // Its name; with its bin's in front if another element has that name too.
  void give_label(Element& element) {
    bool is_shared = element.parent && names_.count(element.name) > 1;
    const std::string base = is_shared ? element.parent->label + '/' + element.name : element.name;
    element.label = base;
    for (int n = 2; !labels_.insert(element.label).second; ++n) {
      element.label = base + '#' + std::to_string(n);
    }
    element.is_selected = settings.selects(element.name) || settings.selects(element.label);
  }

  void describe(Element& element) {
    const uint64_t generation = tg_rt_generation();
    if (std::exchange(element.described_in, generation) == generation) return;
    if (std::exchange(settings_described_in_, generation) != generation) {
      define(kSettings, 0,
             {tg_rt_uint("measures", settings.measures),
              tg_rt_uint("filtered", settings.is_filtered())});
      for (const std::string& each : settings.complaints) {
        tg_rt_note("bad_tracer_setting", "warning", each.c_str());
      }
    }
    if (element.parent) describe(*element.parent);
    if (element.label.empty()) give_label(element);
    define(
        kElement, element.id,
        {text("name", element.label), text("type", element.type),
         tg_rt_uint("parent", element.parent ? element.parent->id.load() : 0),
         tg_rt_uint("role", static_cast<uint64_t>(element.role.load())),
         tg_rt_uint("selected", element.is_selected), tg_rt_uint("keeps_pace", element.keeps_pace),
         tg_rt_uint("leaky", static_cast<uint64_t>(element.leak.load())),
         tg_rt_uint("max_buffers", element.limits.buffers),
         tg_rt_uint("max_bytes", element.limits.bytes),
         tg_rt_uint("max_time", element.limits.time)});
  }

  void describe(Pad& pad) {
    describe(*pad.element);
    const uint64_t generation = tg_rt_generation();
    if (pad.described_in == generation) return;
    pad.link.clear();
    define(kPad, pad.id,
           {tg_rt_uint("element", pad.element.load()->id), text("name", pad.name),
            tg_rt_uint("is_source", pad.is_source)});
    pad.described_in = generation;
  }

  void read_limits(GstElement* queue, Element& element) {
    QueueLimits limits;
    gint leaky = 0;
    g_object_get(queue, "max-size-buffers", &limits.buffers, "max-size-bytes", &limits.bytes,
                 "max-size-time", &limits.time, nullptr);
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(queue), "leaky")) {
      g_object_get(queue, "leaky", &leaky, nullptr);
    }
    std::lock_guard lock(mutex_);
    element.limits = limits;
    element.leak = static_cast<Leak>(leaky);
    if (std::exchange(element.described_in, 0)) describe(element);
  }

  static void on_queue_changed(GstElement* queue, GParamSpec* property, void*) {
    if (g_str_has_prefix(property->name, "max-size") || g_str_equal(property->name, "leaky")) {
      instance().read_limits(queue, instance().element(queue));
    }
  }

  static void on_element_freed(void* element) {
    std::lock_guard lock(instance().mutex_);
    instance().release(static_cast<Element*>(element));
  }

  static void on_pad_freed(void* freed) {
    Graph& graph = instance();
    std::lock_guard lock(graph.mutex_);
    static_cast<Pad*>(freed)->object = nullptr;
    graph.release(static_cast<Pad*>(freed)->element);
    graph.pads_.retire(static_cast<Pad*>(freed));
    graph.note_change();
  }

  const GQuark quark_ = g_quark_from_static_string("traceglass");
  std::atomic<uint64_t> changes_{1};
  std::atomic<Pad*> recent_[1 << kRecentBits]{};
  std::mutex mutex_;
  Pool<Element> elements_;
  Pool<Pad> pads_;
  std::multiset<std::string> names_;
  std::set<std::string> labels_;
  uint64_t settings_described_in_ = 0;
};

inline Graph& graph = *new Graph;
inline Graph& Graph::instance() { return graph; }

}  // namespace traceglass::tracer
