#include "formats/easy_profiler/values.hpp"

#include <charconv>
#include <cmath>
#include <tuple>

namespace traceglass::easy_profiler {
namespace {

constexpr Problem kBadValue{"bad_value", Severity::warning,
                            "A value has an unknown type or the wrong size, and was skipped"};

constexpr uint8_t kBool = 0, kString = 12;
constexpr size_t kMaxSeries = 1000;  // of one name

// Calls visit(a zero of the C++ type) if `type` is that of a number.
template <class Visit>
void with_number_type(uint8_t type, Visit visit) {
  using InOrderOfType = std::tuple<uint8_t, int8_t, int8_t, uint8_t, int16_t, uint16_t, int32_t,
                                   uint32_t, int64_t, uint64_t, float, double>;
  uint8_t each = 0;
  std::apply([&](auto... zeros) { ((each++ == type ? visit(zeros) : void()), ...); },
             InOrderOfType{});
}

template <class Number>
void write_number(json::Writer& out, Number number, bool is_bool) {
  char digits[32];
  if (is_bool) {
    out.boolean(number != 0);
  } else if (std::isfinite(static_cast<double>(number))) {
    out.raw({digits, std::to_chars(digits, std::end(digits), number).ptr});
  } else {
    out.real(static_cast<double>(number));
  }
}

template <class Number>
bool fits_a_double(Number number) {
  if constexpr (std::is_floating_point_v<Number>) return std::isfinite(number);
  return std::abs(static_cast<double>(number)) < 0x1p53;
}

}  // namespace

Values::Series& Values::series_of(SiteId site_id, uint64_t id) {
  Site site = builder_.sites[site_id];
  auto named = names_.find(site.name);
  if (named == names_.end()) named = names_.try_emplace(std::string(site.name)).first;
  auto& known = named->second;
  if (auto found = known.find(id); found != known.end()) return found->second;

  const bool is_full = known.size() >= kMaxSeries;
  Series& series = known[is_full ? UINT64_MAX : id];
  if (series.site != kNoSite) return series;
  std::string name = named->first, file(site.file);
  if (known.size() > 1) name.append(" #").append(is_full ? "other" : std::to_string(known.size()));
  series.site = builder_.sites.intern({name, "value", file, site.line, site.color});
  return series;
}

void Values::add_counter(TrackId thread, int64_t ts, Series& series, double number) {
  if (series.counter == kNoTrack) {
    series.counter = builder_.tracks.child(builder_.tracks[thread].parent, "counter",
                                           builder_.sites[series.site].name);
    builder_.tracks[series.counter].tid = builder_.tracks[thread].tid;
  }
  auto& only_writer = builder_.tracks[series.counter].tid;
  if (only_writer != builder_.tracks[thread].tid) only_writer.reset();
  builder_.add(series.counter, counter_event(ts, number));
}

void Values::add(TrackId thread, int64_t ts, SiteId site, const Value& value) {
  Series& series = series_of(site, value.series);
  auto begin_event = [&]() -> json::Writer& { return args_.clear(), args_.open('{').key("value"); };
  auto end_event = [&] {
    builder_.add(thread, {Kind::instant, ts, 0, series.site, args_.close('}').view()});
  };
  if (value.type == kString) {
    begin_event().text(code_page_.utf8(value.data.substr(0, value.data.find('\0')), text_));
    return end_event();
  }
  bool is_sound = false;
  with_number_type(value.type, [&]<class Number>(Number) {
    const size_t count = value.data.size() / sizeof(Number);
    is_sound = value.data.size() % sizeof(Number) == 0 && (value.is_array || count == 1);
    if (!is_sound) return;
    auto at = [&](size_t index) { return load<Number>(&value.data[index * sizeof(Number)]); };
    if (value.is_array) {
      begin_event().open('[');
      for (size_t i = 0; i < count; ++i) write_number(args_, at(i), value.type == kBool);
      args_.close(']');
      return end_event();
    }
    if (auto number = static_cast<double>(at(0)); std::isfinite(number)) {
      add_counter(thread, ts, series, number);
    }
    if (fits_a_double(at(0))) return;
    write_number(begin_event(), at(0), false);
    end_event();
  });
  if (!is_sound) builder_.diagnostics.report(kBadValue);
}

}  // namespace traceglass::easy_profiler
