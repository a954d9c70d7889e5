// What decoders hand to the Builder.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "util/bytes.hpp"

namespace traceglass {

using TrackId = uint32_t;
using SiteId = uint32_t;
using StackId = uint32_t;
using TableId = uint32_t;

inline constexpr TrackId kNoTrack = UINT32_MAX;
inline constexpr SiteId kNoSite = 0;
inline constexpr StackId kEmptyStack = 0;
inline constexpr int64_t kUnfinished = -1;

// Times and durations stay below this, so that no sum or difference of two overflows.
inline constexpr int64_t kTimeLimit = int64_t{1} << 62;

enum class Kind : uint16_t {
  span,     // value: the duration, or kUnfinished. payload: args
  begin,    // value: 0, or a key that its end repeats. payload: args
  end,      // value: that key; with 0 it closes the latest begin, of its name if it has a site
  instant,  // payload: args
  amend,    // adds args and links to an open begin. value: which, counting from 0 for the innermost
  // The links attach to a span of this track, or else to an instant at this time.
  flow_in_enclosing,  // the innermost span that covers ts
  flow_in_next,       // the next span to start
  counter,            // value: the bits of a double
  sample,             // value: a StackId
  loss,               // value: the duration. payload: the count as an int64, or nothing
  row,                // value: a TableId. payload: the fields, see RowPayload
  // These are added to a process track and land on async tracks under it. They pair across all
  // threads and processes. value: a hash of the operation's identity. payload: args
  async_begin,
  async_end,
  async_instant,
};

// At equal times, links take effect in this order.
enum class Role : uint8_t {
  identity,  // others may name this span as their parent
  child_of,  // its parent is the latest span with this identity, which may be on another track
  flow_start,
  flow_step,     // receives the flow if there is one, and passes it on
  flow_receipt,  // receives the flow, and leaves it open for others
  flow_end,
  group,  // the span nests only with others of this group
};

struct __attribute__((packed)) Link {
  uint64_t key;
  Role role;
};

struct Event {
  Kind kind = Kind::instant;
  int64_t ts = 0;  // in ticks of the source's clock
  int64_t value = 0;
  SiteId site = kNoSite;
  std::string_view payload = {};  // args are a compact JSON object, or empty
  std::span<const Link> links = {};
};

inline Event counter_event(int64_t ts, double value) {
  return {.kind = Kind::counter, .ts = ts, .value = std::bit_cast<int64_t>(value)};
}

// An event as it waits in memory or on disk: this header, the links, the payload.
struct __attribute__((packed)) Record {
  int64_t ts;
  int64_t value;
  SiteId site;
  uint32_t payload_size;
  Kind kind;
  uint16_t link_count;

  static const Record& at(const char* bytes) { return *reinterpret_cast<const Record*>(bytes); }

  static void append(Bytes& out, const Event& event) {
    auto link_count = static_cast<uint16_t>(std::min<size_t>(event.links.size(), UINT16_MAX));
    const size_t link_bytes = link_count * sizeof(Link), payload_size = event.payload.size();
    char* at = out.extend(sizeof(Record) + link_bytes + payload_size);
    new (at) Record{event.ts,   event.value, event.site, static_cast<uint32_t>(payload_size),
                    event.kind, link_count};
    at += sizeof(Record);
    if (link_bytes) std::memcpy(at, event.links.data(), link_bytes);
    if (payload_size) std::memcpy(at + link_bytes, event.payload.data(), payload_size);
  }

  size_t size() const { return sizeof(Record) + link_count * sizeof(Link) + payload_size; }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), size()}; }

  Event event() const {
    const auto* links = reinterpret_cast<const Link*>(this + 1);
    const auto* payload = reinterpret_cast<const char*>(links + link_count);
    return {kind, ts, value, site, {payload, payload_size}, {links, link_count}};
  }
};
static_assert(sizeof(Record) == 28);

}  // namespace traceglass
