// ITT changes a counter by steps, and the recording holds values, so the sums are kept here.
#include <atomic>
#include <string>

#include "api.hpp"
#include "clocks.hpp"
#include "registry.hpp"
#include "tasks.hpp"
#include "values.hpp"

namespace itt {
namespace {

struct Sum {
  tg_rt_site* site;
  std::atomic<double> value = 0;
};

constinit Registry<Counter, 1024> counters;
constinit Registry<Sum, 1024> sums;
constinit Registry<std::string, 1024> first_domains;

std::string key_of(const char* name, const char* domain) {
  return std::string(name) + '\0' + (domain ? domain : "");
}

// Counters of one name share a track, so the second domain to use a name is added to it.
Sum& sum_of(const char* name, const char* given_domain) {
  const std::string domain = given_domain ? given_domain : "";
  return sums.get(key_of(name, given_domain), [&](const char*) {
    const bool is_first = first_domains.get(name, [&](const char*) { return domain; }) == domain;
    return Sum{make_site(is_first ? name : (name + (" (" + domain + ")")).c_str(), given_domain)};
  });
}

Sum& sum_of(Counter& counter) {
  std::atomic_ref known(counter.index);
  if (long address = known.load(std::memory_order_acquire)) return *reinterpret_cast<Sum*>(address);
  Sum& sum = sum_of(counter.name, counter.domain);
  known.store(reinterpret_cast<long>(&sum), std::memory_order_release);
  return sum;
}

void record(const Sum& sum, double value, int64_t time) {
  if (!Thread::current().records()) return;
  tg_rt_emit_at(TG_RT_COUNTER, sum.site, 0, time, tg_rt_double_bits(value), nullptr, 0);
}

void step(Sum& sum, double by) { record(sum, sum.value += by, tg_now()); }

Counter* counter_create_typed(const char* name, const char* domain, Type type) {
  if (!name) return nullptr;
  const std::string key = key_of(name, domain) + '\0' + static_cast<char>(type);
  return &counters.get(key, [&](const char* kept) {
    const char* kept_domain = kept + std::string_view(kept).size() + 1;
    return Counter{kept, {}, kept_domain, {}, type, {}, {}, {}, {}};
  });
}
Counter* counter_create(const char* name, const char* domain) {
  return counter_create_typed(name, domain, Type::u64);
}
Counter* counter_create_v3(const Domain* domain, const char* name, Type type) {
  return counter_create_typed(name, text_of(domain), type);
}

void counter_set_value_ex(Counter* counter, ClockDomain* clock, Timestamp timestamp, void* data) {
  if (!counter || !data) return;
  const double value = visit_numbers(
      counter->type, data, [](const auto* number, int) { return static_cast<double>(*number); });
  Sum& sum = sum_of(*counter);
  record(sum, sum.value = value, time_of(clock, timestamp));
}
void counter_set_value(Counter* counter, void* data) {
  counter_set_value_ex(counter, nullptr, kNoTimestamp, data);
}
void counter_set_value_v3(Counter* counter, void* data) { counter_set_value(counter, data); }

void counter_inc_delta(Counter* counter, uint64_t by) {
  if (counter) step(sum_of(*counter), static_cast<double>(by));
}
void counter_dec_delta(Counter* counter, uint64_t by) {
  if (counter) step(sum_of(*counter), -static_cast<double>(by));
}
void counter_inc(Counter* counter) { counter_inc_delta(counter, 1); }
void counter_dec(Counter* counter) { counter_dec_delta(counter, 1); }

void counter_inc_delta_v3(const Domain* domain, StringHandle* name, uint64_t by) {
  step(sum_of(text_of(name), text_of(domain)), static_cast<double>(by));
}
void counter_dec_delta_v3(const Domain* domain, StringHandle* name, uint64_t by) {
  step(sum_of(text_of(name), text_of(domain)), -static_cast<double>(by));
}
void counter_inc_v3(const Domain* domain, StringHandle* name) {
  counter_inc_delta_v3(domain, name, 1);
}
void counter_dec_v3(const Domain* domain, StringHandle* name) {
  counter_dec_delta_v3(domain, name, 1);
}

}  // namespace

void* counter_function(std::string_view name) {
  const Function functions[] = {
      ITT_FUNCTION(counter_create),       ITT_FUNCTION(counter_create_typed),
      ITT_FUNCTION(counter_create_v3),    ITT_FUNCTION(counter_set_value),
      ITT_FUNCTION(counter_set_value_ex), ITT_FUNCTION(counter_set_value_v3),
      ITT_FUNCTION(counter_inc),          ITT_FUNCTION(counter_inc_delta),
      ITT_FUNCTION(counter_dec),          ITT_FUNCTION(counter_dec_delta),
      ITT_FUNCTION(counter_inc_v3),       ITT_FUNCTION(counter_inc_delta_v3),
      ITT_FUNCTION(counter_dec_v3),       ITT_FUNCTION(counter_dec_delta_v3)};
  return find_in(functions, name);
}

}  // namespace itt
