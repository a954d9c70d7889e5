#pragma once

#include <map>

#include "formats/gstreamer/pipeline.hpp"
#include "formats/gstreamer/structure.hpp"

namespace traceglass::gstreamer {

// Gives each record of a log its meaning: GstShark's, and those of latency, stats and rusage.
// Any other record becomes an instant.
class Records {
 public:
  explicit Records(Builder& builder) : diagnostics_(builder.diagnostics), pipeline_(builder) {}

  // Adds nothing if the record lacks a field; its ok() is false then.
  void add(Moment at, Structure& record);
  void arrange_tracks() { pipeline_.arrange_tracks(); }

 private:
  // The stats tracer names each element and pad once, and then refers to it by number.
  struct NumberedElement {
    std::string name;
    bool is_bin = false;
  };
  struct NumberedPad {
    std::string name;
    bool is_sink = false;
    int64_t peer = kUnset;
  };

  bool add_shark(Moment at, Structure& record);
  bool add_latency(Moment at, Structure& record);
  bool add_rusage(Moment at, Structure& record);
  bool add_stats(Moment at, Structure& record);
  void add_stats_buffer(Moment at, Structure& record);
  void add_instant(Moment at, Structure& record);
  void check_unique(std::string_view name, int64_t identity);
  const NumberedElement& element(int64_t index);
  NumberedPad& pad(int64_t index);

  Diagnostics& diagnostics_;
  Pipeline pipeline_;
  std::map<int64_t, NumberedElement> elements_;
  std::map<int64_t, NumberedPad> pads_;
  Interner names_;
  std::vector<int64_t> identities_;                          // of whoever had each name first
  std::map<int64_t, std::pair<int64_t, Pad>> entering_bin_;  // by thread: where the push began
};

}  // namespace traceglass::gstreamer
