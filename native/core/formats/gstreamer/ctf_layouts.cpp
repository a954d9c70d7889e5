#include "formats/gstreamer/ctf_layouts.hpp"

#include <algorithm>
#include <sstream>

namespace traceglass::gstreamer {
namespace {

constexpr size_t kMaxGuessedPads = 128;

struct KnownEvent {
  uint32_t id;
  std::string_view name;
  Metric metric;
  std::string_view types;  // empty if it has `repeated` once for each CPU or pad
  char repeated = 0;
};

constexpr KnownEvent kKnownEvents[] = {
    {1, "cpuusage", Metric::cpuusage, "", 'f'},
    {2, "proctime", Metric::proctime, "s8"},
    {3, "interlatency", Metric::interlatency, "ss8"},
    {4, "framerate", Metric::framerate, "s8"},
    {5, "scheduling", Metric::scheduletime, "s8"},
    {6, "queuelevel", Metric::queuelevel, "s444488"},
    {7, "bitrate", Metric::bitrate, "s8"},
    {8, "buffer", Metric::buffer, "s88888844"},
    // Before 0.5.4.
    {2, "proc_time", Metric::proctime, "s8"},
    {4, "framerate", Metric::framerate, "", '8'},
    {6, "queuelevel", Metric::queuelevel, "s448"},
    {7, "bitrate", Metric::bitrate, "", '8'},
    {8, "identity", Metric::buffer, "s88888844"},
};

std::optional<Metric> metric_of(std::string_view name, std::string_view types) {
  for (const KnownEvent& known : kKnownEvents) {
    bool fits = known.repeated ? types.find_first_not_of(known.repeated) == types.npos
                               : types == known.types;
    if (fits && name == known.name) return known.metric;
  }
  return std::nullopt;
}

// How many bytes come before the first control character. It looks at eight at a time.
size_t printable_bytes(std::string_view text) {
  constexpr uint64_t kOnes = UINT64_MAX / 255;
  size_t at = 0;
  for (; at + 8 <= text.size(); at += 8) {
    auto word = load<uint64_t>(text.data() + at);
    if (uint64_t found = (word - kOnes * ' ') & ~word & kOnes * 0x80) {
      return at + static_cast<size_t>(std::countr_zero(found)) / 8;
    }
  }
  while (at < text.size() && static_cast<uint8_t>(text[at]) >= ' ') ++at;
  return at;
}

}  // namespace

std::map<uint32_t, Layout> declared_layouts(const std::string& lines) {
  std::map<uint32_t, Layout> layouts;
  std::istringstream all(lines);
  for (std::string line; std::getline(all, line);) {
    std::istringstream words(line);
    uint32_t id = 0;
    std::string name;
    words >> id >> name;
    Layout layout;
    for (std::string field; words >> field;) {
      layout.types += field.front();
      layout.names.push_back(field.substr(field.find(':') + 1));
    }
    layout.metric = metric_of(name, layout.types);
    if (id && layout.types.size() <= kMaxFields) layouts[id] = std::move(layout);
  }
  return layouts;
}

const std::vector<Layout>& possible_layouts(uint32_t id) {
  static const auto by_id = [] {
    std::array<std::vector<Layout>, 9> all;
    for (const KnownEvent& known : kKnownEvents) {
      std::vector<Layout>& layouts = all[known.id];
      if (known.repeated) {
        for (size_t n = 1; n <= (known.repeated == 'f' ? kMaxFields : kMaxGuessedPads); ++n) {
          layouts.push_back({known.metric, std::string(n, known.repeated)});
        }
      } else if (layouts.empty() || layouts.front().types != known.types) {
        layouts.push_back({known.metric, std::string(known.types)});
      }
    }
    return all;
  }();
  return by_id[id < by_id.size() ? id : 0];
}

Fields::Outcome Fields::read(const Layout& layout, ByteReader& outer) {
  ByteReader in = outer;  // a copy stays in registers
  std::string_view* text = text_room_.data();
  int64_t* integer = integer_room_.data();
  float* real = real_room_.data();
  for (char type : layout.types) {
    if (type == '8') {
      *integer++ = in.get<int64_t>();
    } else if (type == 's') {
      std::string_view rest = in.rest().substr(0, kMaxNameBytes);
      size_t size = printable_bytes(rest);
      if (size == rest.size()) return size < kMaxNameBytes ? Outcome::cut : Outcome::invalid;
      if (rest[size] != '\0' || (size == 0 && layout.metric)) return Outcome::invalid;
      *text++ = rest.substr(0, size);
      in.take(size + 1);
    } else if (type == 'f') {
      float value = *real++ = in.get<float>();
      if (layout.metric && (value < 0 || value > 101)) return Outcome::invalid;
    } else {
      *integer++ = type == '4'   ? in.get<uint32_t>()
                   : type == '2' ? in.get<uint16_t>()
                                 : in.get<uint8_t>();
    }
  }
  texts = {text_room_.data(), text}, integers = {integer_room_.data(), integer};
  reals = {real_room_.data(), real};
  outer = in;
  return in.ok() ? Outcome::read : Outcome::cut;
}

}  // namespace traceglass::gstreamer
