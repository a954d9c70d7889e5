#pragma once

#include "abi.hpp"

namespace itt {

// A program's timestamp on the recording's clock. Without a clock it came from
// __itt_get_timestamp, and kNoTimestamp is now.
int64_t time_of(const ClockDomain* clock, Timestamp timestamp);

}  // namespace itt
