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

Fields::Outcome Fields::read(const Layout& layout, ByteReader& in) {
  texts.clear(), integers.clear(), reals.clear();
  for (char type : layout.types) {
    if (type == 's') {
      std::string_view rest = in.rest().substr(0, kMaxNameBytes);
      auto end = std::ranges::find_if(rest, [](uint8_t byte) { return byte < ' '; });
      if (end == rest.end()) return rest.size() < kMaxNameBytes ? Outcome::cut : Outcome::invalid;
      if (*end != '\0' || (end == rest.begin() && layout.metric)) return Outcome::invalid;
      texts.push_back(in.take(static_cast<size_t>(end - rest.begin())));
      in.take(1);
    } else if (type == 'f') {
      reals.push_back(in.get<float>());
      if (layout.metric && (reals.back() < 0 || reals.back() > 101)) return Outcome::invalid;
    } else {
      integers.push_back(type == '8'   ? in.get<int64_t>()
                         : type == '4' ? in.get<uint32_t>()
                         : type == '2' ? in.get<uint16_t>()
                                       : in.get<uint8_t>());
    }
    if (!in.ok()) return Outcome::cut;
  }
  return Outcome::read;
}

}  // namespace traceglass::gstreamer
