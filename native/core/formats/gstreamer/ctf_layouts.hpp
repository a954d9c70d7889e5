// The layouts of GstShark's events, and reading one event by its layout.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/gstreamer/pipeline.hpp"

namespace traceglass::gstreamer {

inline constexpr size_t kMaxFields = 1024;
inline constexpr size_t kMaxNameBytes = 1024;

struct Layout {
  std::optional<Metric> metric = {};  // none for an event that can only be stepped over
  // A character for each field: s for a string, f for a float, or an integer's size in bytes.
  std::string types = {};
  std::vector<std::string> names = {};
};

// Each line is an event that the metadata declares: its id, its name, and type:name for each field.
std::map<uint32_t, Layout> declared_layouts(const std::string& lines);

// What an id has meant in any release, the likeliest first. Empty for an unknown id.
const std::vector<Layout>& possible_layouts(uint32_t id);

// The values of one event. They last until the next is read.
class Fields {
 public:
  std::span<const std::string_view> texts;
  std::span<const int64_t> integers;
  std::span<const float> reals;

  enum class Outcome { read, cut, invalid };
  Outcome read(const Layout& layout, ByteReader& in);

 private:
  std::array<std::string_view, kMaxFields> text_room_;
  std::array<int64_t, kMaxFields> integer_room_;
  std::array<float, kMaxFields> real_room_;
};

}  // namespace traceglass::gstreamer
