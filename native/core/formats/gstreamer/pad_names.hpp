#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "formats/gstreamer/pipeline.hpp"

namespace traceglass::gstreamer {

// Finds the element and the pad in a name such as `split_src_0`. GstShark joins the two with `_`,
// and some of its tracers also turn `-` into `_` or cut the name short.
class PadNames {
 public:
  void add_element(const std::string& name) { elements_.emplace(flattened(name), name); }
  void add_pad(const Pad& pad) {
    add_element(pad.element);
    pads_.emplace(flattened(pad.full_name()), pad);
  }

  Pad resolve(const std::string& written) const {
    if (size_t colon = written.rfind(':'); colon != written.npos) return split_at(written, colon);
    std::string flat = flattened(written);
    if (auto known = pads_.lower_bound(flat); known != pads_.end()) {
      bool is_cut = flat.size() == kCutLength && known->first.starts_with(flat);
      if (is_cut || known->first == flat) return known->second;
    }
    size_t usual = usual_split(flat);
    // `enc_queue_src` is no pad of `enc`, so the usual names of pads go first.
    for (size_t at = usual == flat.npos ? flat.rfind('_') : usual; at && at != flat.npos;
         at = flat.rfind('_', at - 1)) {
      auto known = elements_.find(flat.substr(0, at));
      if (known != elements_.end()) return {known->second, written.substr(at + 1)};
      if (usual != flat.npos) return split_at(written, usual);
    }
    size_t last = flat.rfind('_', flat.find_last_not_of("_0123456789"));
    return last && last != flat.npos ? split_at(written, last) : Pad{written, "pad"};
  }

 private:
  static constexpr size_t kCutLength = 63;

  static std::string flattened(std::string name) {
    std::ranges::replace_if(name, [](char c) { return c == '-' || c == ':'; }, '_');
    return name;
  }
  static Pad split_at(const std::string& name, size_t at) {
    return {name.substr(0, at), name.substr(at + 1)};
  }
  // Where a final `_src` or `_sink`, with or without a number, begins.
  static size_t usual_split(std::string_view flat) {
    flat = flat.substr(0, flat.find_last_not_of("_0123456789") + 1);
    return flat.ends_with("_src") || flat.ends_with("_sink") ? flat.rfind('_') : flat.npos;
  }

  std::map<std::string, std::string> elements_;
  std::map<std::string, Pad> pads_;
};

}  // namespace traceglass::gstreamer
