// Clocks of the program's own, such as a GPU's.
#include "clocks.hpp"

#include <traceglass.h>

#include <atomic>

#include "api.hpp"

namespace itt {
namespace {

struct Clock : ClockDomain {
  int64_t time_at_base;

  void synchronise() {
    read(&info, data);
    time_at_base = tg_now();
  }
};

constinit std::atomic<ClockDomain*> clocks = nullptr;

Timestamp get_timestamp() { return static_cast<Timestamp>(tg_now()); }

ClockDomain* clock_domain_create(void (*read)(ClockInfo*, void*), void* data) {
  if (!read) return nullptr;
  auto* clock = new Clock{{{}, read, data, 0, nullptr, clocks.load()}, 0};
  clock->synchronise();
  while (!clocks.compare_exchange_weak(clock->next, clock)) continue;
  return clock;
}

void clock_domain_reset() {
  for (ClockDomain* clock = clocks; clock; clock = clock->next) {
    static_cast<Clock*>(clock)->synchronise();
  }
}

}  // namespace

int64_t time_of(const ClockDomain* domain, Timestamp timestamp) {
  if (timestamp == kNoTimestamp || (domain && !domain->info.frequency)) return tg_now();
  if (!domain) return static_cast<int64_t>(timestamp);
  const auto& clock = *static_cast<const Clock*>(domain);
  const __int128 ticks = static_cast<int64_t>(timestamp - clock.info.base);
  return static_cast<int64_t>(clock.time_at_base + ticks * 1'000'000'000 / clock.info.frequency);
}

void* clock_function(std::string_view name) {
  const Function functions[] = {ITT_FUNCTION(get_timestamp), ITT_FUNCTION(clock_domain_create),
                                ITT_FUNCTION(clock_domain_reset)};
  return find_in(functions, name);
}

}  // namespace itt
