// The lines of OpenCV's trace files; docs/opencv.md lists them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace traceglass::opencv {

// In the order of their numbers in a location's flags, from 1.
inline constexpr std::array<std::string_view, 3> kImplementations = {"IPP", "OpenCL", "OpenVX"};

// Regions are numbered within their thread.
struct RegionId {
  int64_t thread = 0, number = 0;

  uint64_t key() const { return static_cast<uint64_t>(thread) << 40 ^ number; }
};

// The parent that a line names, if `text` starts at the T of its `parentThread=T,parent=R`.
std::optional<RegionId> parent_at(std::string_view text);

// `l,ID,"FILE",LINE,"NAME",0xFLAGS`
struct LocationLine {
  int64_t id;
  std::string_view file;
  int32_t line;
  std::string_view name;
  uint32_t flags;

  static std::optional<LocationLine> parse(std::string_view text);

  bool is_function() const { return flags & 1; }
  bool is_application() const { return flags & 2; }
  // Its index in kImplementations, or -1 for plain code.
  int implementation() const {
    const unsigned number = flags >> 16 & 15;
    return number <= kImplementations.size() ? static_cast<int>(number) - 1 : -1;
  }
};

// `b,THREAD,TIME,LOCATION,REGION[,KEY=N]...` or `e,THREAD,TIME,LOCATION,REGION,DURATION[,KEY=N]...`
struct RegionLine {
  bool is_begin = false;
  RegionId region = {};
  int64_t ts = 0, location = 0, duration = 0;
  std::optional<RegionId> parent = {};  // only if it is on another thread
  int64_t skipped = 0;
  std::array<int64_t, kImplementations.size()> implementation_time = {};

  // Both fill in a line that is still as it was constructed. The first gives how many bytes at the
  // start of `text` make one, or 0.
  size_t parse_start(std::string_view text);
  bool parse(std::string_view text) { return !text.empty() && parse_start(text) == text.size(); }
};

}  // namespace traceglass::opencv
