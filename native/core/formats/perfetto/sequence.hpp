#pragma once

#include "formats/perfetto/clocks.hpp"
#include "formats/perfetto/samples.hpp"
#include "formats/perfetto/track_events.hpp"

namespace traceglass::perfetto {

// The packets of one writer. Each depends on those before it and on no other sequence, so
// sequences are decoded side by side.
class Sequence {
 public:
  Sequence(const Descriptors& descriptors, const GlobalClocks& clocks)
      : events_(batch, descriptors), global_clocks_(clocks) {}

  EventBatch batch;
  Samples samples;
  std::vector<std::string_view> waiting;  // packets

  void decode_waiting();

 private:
  void decode(std::string_view packet);

  TrackEvents events_;
  const GlobalClocks& global_clocks_;
  SequenceClocks clocks_;
  uint64_t default_clock_ = GlobalClocks::kBootTime;
  bool has_state_ = false;
  bool has_packets_ = false;
};

}  // namespace traceglass::perfetto
