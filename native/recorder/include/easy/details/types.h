// Whether the header records, and the types that are the same either way.
#ifndef TRACEGLASS_EASY_TYPES_H
#define TRACEGLASS_EASY_TYPES_H

// Programs have come to rely on getting these from <easy/profiler.h>.
#include <string.h>

#include <cstddef>
#include <string>
#include <type_traits>

#include "../../traceglass/types.h"
#include "profiler_colors.h"

#if TG_RT_ENABLED && !defined(DISABLE_EASY_PROFILER)
#ifndef USING_EASY_PROFILER
#define USING_EASY_PROFILER
#endif
#define TG_EASY_NAMESPACE TG_RT_NAMESPACE
#else
#undef USING_EASY_PROFILER
#define TG_EASY_NAMESPACE traceglass_disabled
#endif

#ifndef EASY_DEFAULT_PORT
#define EASY_DEFAULT_PORT 28077
#endif

namespace profiler {

using timestamp_t = uint64_t;  // a tick is a nanosecond of CLOCK_MONOTONIC
using thread_id_t = uint64_t;
using block_id_t = uint32_t;
using vin_t = uint64_t;

constexpr uint16_t DEFAULT_PORT = EASY_DEFAULT_PORT;
constexpr uint16_t MAX_BLOCK_DATA_SIZE = 2816;

enum EasyBlockStatus : uint8_t {
  OFF = TG_STATUS_OFF,
  ON = TG_STATUS_ON,
  FORCE_ON = TG_STATUS_FORCED,
  OFF_RECURSIVE = TG_STATUS_OFF | TG_STATUS_SKIP_NESTED,
  ON_WITHOUT_CHILDREN = TG_STATUS_ON | TG_STATUS_SKIP_NESTED,
  FORCE_ON_WITHOUT_CHILDREN = TG_STATUS_FORCED | TG_STATUS_SKIP_NESTED
};

enum Duration : uint8_t { TICKS, MICROSECONDS };

enum class BlockType : uint8_t { Event, Block, Value, TypesCount };
using block_type_t = BlockType;

enum class DataType : uint8_t {
  // clang-format off
  Bool, Char, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Float, Double, String,
  TypesCount
  // clang-format on
};

// Tells apart the series of values that share a name.
class ValueId {
 public:
  constexpr explicit ValueId(const void* address = nullptr) : address_(address) {}
  template <class Variable>
  constexpr explicit ValueId(const Variable& variable) : address_(&variable) {}
  constexpr const void* address() const { return address_; }

 private:
  const void* address_;
};

}  // namespace profiler

#endif
