// What OpenCV's names mean, so that its regions look as they do when read from its text files.
#pragma once

#include <string>
#include <string_view>

namespace itt {

inline bool is_opencv(std::string_view domain) { return domain == "OpenCVTrace"; }

// What a string means in OpenCV's domain, as a region's name or as a key.
struct OpenCvName {
  enum Meaning : char {
    kNotOpenCv,
    kOther,
    kLoop,
    kLoopBody,
    kLoopArgument,
    kSkipped,
    kImplementationTime,
  };

  Meaning meaning = kNotOpenCv;
  const char* tag = nullptr;  // the implementation that a region runs, or that a time is of

  static OpenCvName of(std::string_view text);
  explicit operator bool() const { return meaning != kNotOpenCv; }
};

// A signature is shortened to its function; a label stays as it is.
std::string shown_name(std::string_view text);

}  // namespace itt
