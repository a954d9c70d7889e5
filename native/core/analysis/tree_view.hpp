#pragma once

#include "analysis/call_tree.hpp"

namespace traceglass::analysis {

enum class Direction { top_down, bottom_up, flat };

struct ViewOptions {
  Direction direction = Direction::top_down;
  NameId focus = kNone;  // only what this calls, or only its callers
  NameId frame = kNone;  // where a path has no such call, its outermost is the frame
  size_t max_depth = SIZE_MAX, max_rows = SIZE_MAX;
  std::span<const uint8_t> matches;  // by name; if there are any, only these and their paths stay
};

// The rows in the order in which they are read: each before its children, the heaviest first.
Columns view_of(const CallTree& tree, const ViewOptions& options);

}  // namespace traceglass::analysis
