// The elements and pads that the tracer has described in one process.
#pragma once

#include <map>
#include <unordered_map>

#include "../../../gstreamer/records.hpp"
#include "formats/gstreamer/pipeline.hpp"
#include "formats/recording/item.hpp"

namespace traceglass::gstreamer {

namespace records = gst_records;

struct TracedElement {
  std::string name, type = {}, pipeline = {};
  records::ElementRole role = records::ElementRole::other;
  bool is_selected = true, has_outputs = false, keeps_pace = false;
  int64_t max_buffers = 0, max_bytes = 0, max_time = 0;
  SiteId site = kNoSite;
};

struct TracedPad {
  TracedElement* element;
  std::string name, full_name;
};

// The struct of a record. What the record lacks is all ones, and what it has beyond is skipped.
template <class Struct>
Struct content_of(const recording::Item& item) {
  std::array<char, sizeof(Struct)> bytes;
  bytes.fill('\xff');
  if (item.fields.size() > 8) item.fields.copy(bytes.data(), bytes.size(), 8);
  return std::bit_cast<Struct>(bytes);
}

class TracedProcess {
 public:
  // `owners` gives the process that each name is taken by, for the whole recording.
  TracedProcess(Builder& builder, Pipeline& pipeline, std::map<std::string, uint32_t>& owners,
                uint32_t writer)
      : builder(builder), pipeline(pipeline), writer(writer), owners_(owners) {}

  Builder& builder;
  Pipeline& pipeline;
  const uint32_t writer;
  const SiteId flow_site = builder.sites.intern({"buffer"});

  bool wants(uint32_t any) const { return measures_ & any; }
  TracedElement& element(uint32_t id);
  TracedPad& pad(uint32_t id);

  // Takes the records that do not depend on a thread's pushes. Returns whether it was one.
  bool read(const recording::Item& item, Moment at);

 private:
  void define_settings(const recording::Item& item);
  void define_element(const recording::Item& item);
  void define_link(const recording::Item& item);
  void add_notice(const recording::Item& item, int64_t ts);
  void add_rate(const TracedPad& pad, const records::Rate& rate, int64_t ts);
  void add_load(const recording::Item& item, int64_t ts);
  void name(TracedElement& element, std::string wanted);

  std::map<std::string, uint32_t>& owners_;
  uint32_t measures_ = records::kAllMeasures;
  std::unordered_map<uint32_t, TracedElement> elements_;
  std::unordered_map<uint32_t, TracedPad> pads_;
};

}  // namespace traceglass::gstreamer
