#include "formats/gstreamer/traced_process.hpp"

#include <algorithm>
#include <cmath>

namespace traceglass::gstreamer {
namespace {

using namespace records;
using recording::Item;

constexpr Problem kUndescribed{
    "unnamed_object", Severity::warning,
    "The recording lacks the description of an element or a pad, so it goes by its number"};

uint32_t id_of(uint64_t number) { return static_cast<uint32_t>(number); }

double percent(int64_t part, int64_t whole) {
  return 100.0 * static_cast<double>(part) / static_cast<double>(std::max<int64_t>(whole, 1));
}

}  // namespace

TracedElement& TracedProcess::element(uint32_t id) {
  auto [found, is_new] = elements_.try_emplace(id);
  if (is_new) {
    builder.diagnostics.report(kUndescribed);
    name(found->second, "element" + std::to_string(id));
  }
  return found->second;
}

TracedPad& TracedProcess::pad(uint32_t id) {
  if (auto found = pads_.find(id); found != pads_.end()) return found->second;
  builder.diagnostics.report(kUndescribed);
  TracedElement& owner = element(0);
  std::string pad_name = "pad" + std::to_string(id);
  return pads_[id] = {&owner, pad_name, owner.name + ':' + pad_name};
}

void TracedProcess::name(TracedElement& element, std::string wanted) {
  if (owners_.try_emplace(wanted, writer).first->second != writer) {
    wanted += '@' + std::to_string(writer);
  }
  element.site = builder.sites.intern({wanted, "gst.element"});
  element.name = element.pipeline = std::move(wanted);
}

bool TracedProcess::read(const Item& item, Moment at) {
  switch (item.kind) {
    case kSettings:
      return define_settings(item), true;
    case kElement:
      return define_element(item), true;
    case kPad: {
      TracedElement& owner = element(id_of(item["element"].bits()));
      std::string pad_name(item["name"].text());
      pads_[id_of(item.value)] = {&owner, pad_name, owner.name + ':' + pad_name};
      owner.has_outputs |= item["is_source"].bits() != 0;
      return true;
    }
    case kLink:
      return define_link(item), true;
    case kNotice:
      return add_notice(item, at.ts), true;
    case kDropped:
      if (const TracedElement& dropper = element(item.site); dropper.is_selected) {
        auto [count, cause] = content_of<Dropped>(item);
        pipeline.add_kind(Metric::dropped, at, dropper.name, cause == kLate ? "late" : "full",
                          count);
      }
      return true;
    case kRate:
      return add_rate(pad(item.site), content_of<Rate>(item), at.ts), true;
    case kElementLoad:
    case kCoreLoad:
    case kProcessLoad:
      return add_load(item, at.ts), true;
    default:
      return false;
  }
}

void TracedProcess::define_settings(const Item& item) {
  measures_ = id_of(item["measures"].bits());
  json::Writer out;
  out.open('{').key("filtered").boolean(item["filtered"].bits()).key("measures").open('[');
  for (size_t i = 0; i < std::size(kMeasureNames); ++i) {
    if (wants(1u << i)) out.text(kMeasureNames[i]);
  }
  builder.metadata["gst.tracer"] = out.close(']').close('}').view();
}

void TracedProcess::define_element(const Item& item) {
  auto number = [&](std::string_view key) { return static_cast<int64_t>(item[key].bits()); };
  TracedElement& defined = elements_[id_of(item.value)];
  name(defined, std::string(item["name"].text()));
  defined.type = item["type"].text();
  defined.role = static_cast<ElementRole>(number("role"));
  defined.is_selected = number("selected");
  defined.keeps_pace = number("keeps_pace");
  defined.max_buffers = number("max_buffers");
  defined.max_bytes = number("max_bytes");
  defined.max_time = number("max_time");

  json::Writer more;
  more.open('{');
  if (uint32_t parent = id_of(item["parent"].bits())) {
    defined.pipeline = element(parent).pipeline;
    more.key("parent").text(element(parent).name);
  }
  more.key("pipeline").text(defined.pipeline);
  if (defined.role == ElementRole::queue) {
    static constexpr std::string_view kLeaks[] = {"no", "upstream", "downstream"};
    more.key("properties").open('{');
    more.key("leaky").text(kLeaks[std::min<uint64_t>(item["leaky"].bits(), 2)]);
    more.key("max-size-buffers").text(std::to_string(defined.max_buffers));
    more.key("max-size-bytes").text(std::to_string(defined.max_bytes));
    more.key("max-size-time").text(std::to_string(defined.max_time)).close('}');
  }
  pipeline.describe_element(defined.name, defined.type, defined.role == ElementRole::bin,
                            more.close('}').view());
}

void TracedProcess::define_link(const Item& item) {
  const TracedPad &from = pad(id_of(item.value)), &to = pad(id_of(item["to"].bits()));
  pipeline.describe_link({from.element->name, from.name}, {to.element->name, to.name},
                         item["caps"].text());
}

void TracedProcess::add_notice(const Item& item, int64_t ts) {
  std::string_view category = item["category"].text(), detail = item["detail"].text();
  json::Writer args;
  if (!detail.empty())
    args.open('{').key(category == "state" ? "target" : "text").text(detail).close('}');
  pipeline.add_instant(ts, element(id_of(item.value)).name, {item["name"].text(), category},
                       args.view());
}

void TracedProcess::add_rate(const TracedPad& pad, const Rate& rate, int64_t ts) {
  auto per_second = [&](int64_t count, double each) {
    double value = percent(count, rate.elapsed) * 1e7 * each;
    return std::llround(std::clamp(value, 0., 1e18));
  };
  if (wants(kFramerate)) {
    pipeline.add_value(Metric::framerate, {ts}, pad.full_name, per_second(rate.buffers, 1));
  }
  if (wants(kBitrate)) {
    pipeline.add_value(Metric::bitrate, {ts}, pad.full_name, per_second(rate.bytes, 8));
  }
}

void TracedProcess::add_load(const Item& item, int64_t ts) {
  const auto load = content_of<Load>(item);
  const double share = percent(load.busy, load.elapsed);
  if (item.kind == kElementLoad) {
    pipeline.add_element_load({ts}, element(item.site).name, share);
  } else if (item.kind == kCoreLoad) {
    pipeline.add_cpu_load({ts}, static_cast<int32_t>(item.site), share);
  } else {
    pipeline.add_rusage({ts}, share, percent(load.total_busy, load.total_elapsed), load.total_busy);
  }
}

}  // namespace traceglass::gstreamer
