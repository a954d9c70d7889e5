// Protobuf's wire format, and the numbers of the Perfetto fields that are read.
#pragma once

#include <bit>
#include <string_view>

#include "util/bytes.hpp"

namespace traceglass::perfetto {

enum class Wire { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

struct Field {
  uint64_t number;
  Wire wire;
  uint64_t value;
  std::string_view bytes;

  int64_t integer() const { return static_cast<int64_t>(value); }
  double real() const { return std::bit_cast<double>(value); }

  // A repeated number may come singly or packed.
  template <class Visit>
  void for_each_value(Wire element, Visit visit) const {
    if (wire != Wire::bytes) return visit(value);
    for (ByteReader in(bytes); !in.done();) {
      uint64_t next = element == Wire::varint ? in.varint() : in.get<uint64_t>();
      if (in.ok()) visit(next);
    }
  }
};

// Returns false if the message is damaged.
template <class Visit>
bool for_each_field(std::string_view message, Visit visit) {
  for (ByteReader in(message); !in.done();) {
    uint64_t tag = in.varint();
    Field field{tag >> 3, static_cast<Wire>(tag & 7), 0, {}};
    switch (field.wire) {
      case Wire::varint:
        field.value = in.varint();
        break;
      case Wire::fixed64:
        field.value = in.get<uint64_t>();
        break;
      case Wire::bytes:
        field.bytes = in.take(in.varint());
        break;
      case Wire::fixed32:
        field.value = in.get<uint32_t>();
        break;
      default:
        return false;
    }
    if (!in.ok() || field.number == 0) return false;
    visit(field);
  }
  return true;
}

// The last field of that number; all zeros if there is none.
inline Field field_of(std::string_view message, uint64_t number) {
  Field found{};
  for_each_field(message,
                 [&](const Field& field) { found = field.number == number ? field : found; });
  return found;
}

namespace packet {
enum : uint64_t {
  kFtraceEvents = 1,
  kProcessTree = 2,
  kClockSnapshot = 6,
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kStateCleared = 41,
  kPreviousDropped = 42,
  kProcessDescriptor = 43,
  kThreadDescriptor = 44,
  kZlibPackets = 50,
  kClockId = 58,
  kDefaults = 59,
  kTrackDescriptor = 60,
  kPerfSample = 66,
  kFirstOnSequence = 87,
  kZstdPackets = 133,
};
}  // namespace packet

}  // namespace traceglass::perfetto
