// The tracer's records, shared with their decoder. docs/recording-format.md explains them.
#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>

namespace traceglass::gst_records {

enum RecordKind : uint8_t {
  // These have named fields.
  kSettings = 0x40,
  kElement = 0x41,
  kPad = 0x42,
  kLink = 0x43,
  kNotice = 0x44,
  // These have one of the structs below.
  kPush = 0x45,
  kReturn = 0x46,
  kBuffer = 0x47,
  kProbes = 0x48,
  kProbed = 0x49,
  kJourney = 0x4a,
  kHeld = 0x4b,
  kLevel = 0x4c,
  kDue = 0x4d,
  kOffCpu = 0x4e,
  kDropped = 0x4f,
  kRate = 0x50,
  kElementLoad = 0x51,
  kCoreLoad = 0x52,
  kProcessLoad = 0x53,
  kPrevious = 0x54,
  kLastKind = 0x5f,
};

enum Measure : uint32_t {
  kProctime = 1 << 0,
  kInterlatency = 1 << 1,
  kFramerate = 1 << 2,
  kScheduletime = 1 << 3,
  kCpuusage = 1 << 4,
  kQueuelevel = 1 << 5,
  kBitrate = 1 << 6,
  kBuffers = 1 << 7,
  kGraph = 1 << 8,
};
inline constexpr std::string_view kMeasureNames[] = {"proctime",     "interlatency", "framerate",
                                                     "scheduletime", "cpuusage",     "queuelevel",
                                                     "bitrate",      "buffer",       "graphic"};
inline constexpr uint32_t kAllMeasures = (1u << std::size(kMeasureNames)) - 1;

enum class ElementRole : uint8_t { other, bin, queue, sink };
enum class Leak : uint8_t { none, newest, oldest };  // in the order of a queue's `leaky`

// Words of all ones at the end of a struct are not written.
inline constexpr int64_t kNone = -1;

enum How : uint8_t {
  kPulls = 1,
  kHasProbes = 2,       // they run first, and a kProbed record names the receiver
  kStartsThread = 4,    // no other push is under way on this thread
  kFollowsOwn = 8,      // and the thread has been in the sender since its last return
  kSenderWaits = 16,    // the sender's time off the CPU is waiting, not work
  kReceiverWaits = 32,  // likewise
  kSameHeader = 64,     // as in the enclosing push, and left out
};

struct Route {
  uint32_t to;  // a pad, or 0
  uint16_t depth;
  uint8_t how;
  uint8_t refcount;
};

struct Header {
  uint32_t size, flags;
  int64_t pts, duration, dts, offset, offset_end;
};

struct Push {
  Route route;
  Header header;
};

// Where the buffer of the next push came from.
struct Journey {
  int64_t number, start;
  int64_t entered = kNone;  // when it entered the sender, if that held it
  int64_t ticket = kNone;   // as in the kHeld record of the thread that brought it
};

struct Level {
  int64_t buffers, bytes, time;
};

enum Cause : int64_t { kLeaked = 0, kLate = 1 };
struct Dropped {
  int64_t count, cause;
};

struct Rate {
  int64_t elapsed, buffers, bytes;
};

struct Load {
  int64_t elapsed, busy;
  int64_t total_elapsed = kNone, total_busy = kNone;
};

static_assert(sizeof(Route) == 8 && sizeof(Push) == 56);

}  // namespace traceglass::gst_records
