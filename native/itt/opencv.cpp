#include "opencv.hpp"

#include <algorithm>

#include "formats/opencv/signature.hpp"

namespace itt {

// ITT gets no flags, but OpenCV names such a region after its implementation: "IPP:function(...)".
OpenCvName OpenCvName::of(std::string_view text) {
  for (const char* tag : {"IPP", "OpenCL", "OpenVX"}) {
    if (text.starts_with('t') && text.substr(1) == tag) return {kImplementationTime, tag};
    if (text.substr(0, text.find_first_of(":#")) == tag) return {kOther, tag};
  }
  if (text == "parallel_for") return {kLoop};
  if (text == "parallel_for_body") return {kLoopBody};
  if (text == "range.start" || text == "range.end" || text == "nstripes") return {kLoopArgument};
  return {text == "skipped trace entries" ? kSkipped : kOther};
}

// Nor does it say which names are signatures, and a label such as "blur(3x3)" must stay whole.
std::string shown_name(std::string_view text) {
  constexpr std::string_view kTypes[] = {"void ", "int ",    "bool ",  "double ", "float ",
                                         "char ", "size_t ", "long ",  "short ",  "unsigned ",
                                         "auto ", "static ", "const ", "virtual "};
  const bool is_signature =
      text.find("::") != text.npos || text.ends_with("()") ||
      std::ranges::any_of(kTypes, [&](auto type) { return text.starts_with(type); });
  if (!is_signature || OpenCvName::of(text).tag) return std::string(text);
  return traceglass::opencv::function_name(text);
}

}  // namespace itt
