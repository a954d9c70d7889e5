// What each metric means. The viewer shows these beside the tracks.
#pragma once

#include "formats/gstreamer/pipeline.hpp"

namespace traceglass::gstreamer {

inline std::string_view definition_of(Metric metric, Producer producer, bool has_subject) {
  const bool is_ours = producer == Producer::ours;
  switch (metric) {
    case Metric::proctime:
      return is_ours ? "The time that one buffer spent in this element alone: without the elements "
                       "after it, probes, callbacks and time blocked."
                     : "From the latest buffer entering the element to a buffer leaving it. It "
                       "means nothing for a queue.";
    case Metric::element_latency:
      return "From a buffer entering the element to that buffer leaving. For a queue it is the "
             "true wait.";
    case Metric::queuelevel:
      return is_ours ? "The buffers in the queue, each time that one comes or goes."
                     : "The buffers in the queue just after one left, so a full queue shows its "
                       "limit less one.";
    case Metric::buffer:
      return "The size of each buffer on this pad. Select one for its timestamps and flags.";
    case Metric::scheduletime:
      return "The gap between two buffers on this pad.";
    case Metric::framerate:
      return is_ours
                 ? "The buffers on this pad in each period, divided by the time that passed."
                 : "The buffers on this pad since the tracer's last tick, not divided by the time.";
    case Metric::bitrate:
      return is_ours
                 ? "The bits on this pad in each period, divided by the time that passed."
                 : "The bits on this pad since the tracer's last tick, not divided by the time.";
    case Metric::interlatency:
      return "The time since the buffer left its source.";
    case Metric::latency:
      return "The time from a source to this sink, without what the sink itself takes.";
    case Metric::cpuusage:
      return has_subject ? "The CPU time that streaming threads spent in this element and its "
                           "probes. 100 is one core."
                         : "The whole machine's load on this core.";
    case Metric::rusage:
      return is_ours ? "The CPU time of the whole process. 100 is one core."
                     : "The load of the process, or of one of its threads.";
    case Metric::blocked:
      return "Time that a thread slept here: for input, for room in a full queue, for the clock, "
             "in preroll, or to hand a buffer over.";
    case Metric::callback:
      return "Time in the program's own code: a pad's probes, or an appsink's callback or its wait "
             "for the program to pull.";
    case Metric::dropped:
      return "Buffers thrown away, by a leaky queue that was full or by an element that found them "
             "late.";
  }
  return {};
}

}  // namespace traceglass::gstreamer
