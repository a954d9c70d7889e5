// OpenCV's text traces, whose files need decoders that share what they know.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>

#include "bindings.hpp"
#include "formats/opencv/append.hpp"
#include "formats/opencv/process.hpp"

namespace traceglass::bindings {
namespace {

class OpenCvProcess : public opencv::Process {
 public:
  using Process::Process;

  void append_to(int fd, uint32_t pid, int64_t origin) {
    appender_.emplace(fd, builder(), pid, origin);
    divert([this](TrackId track, const Event& event) { appender_->add(track, event); });
  }
  void close() {
    finish();
    if (appender_) appender_->finish();
  }

 private:
  std::optional<opencv::RecordingAppender> appender_;
};

void bind_opencv(nb::module_& module) {
  nb::class_<OpenCvProcess>(module, "OpenCvProcess")
      .def(nb::init<Builder&, std::string_view>(), nb::keep_alive<1, 2>())
      .def("append_to", &OpenCvProcess::append_to)
      .def("ignore_before", &OpenCvProcess::ignore_before)
      .def("survey", &OpenCvProcess::survey, nb::keep_alive<0, 1>())
      .def("read", &OpenCvProcess::read, nb::keep_alive<0, 1>())
      .def("finish", &OpenCvProcess::close);
}

const bool has_opencv = register_bindings(bind_opencv);

}  // namespace
}  // namespace traceglass::bindings
