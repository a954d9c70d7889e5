// Reads a recording that is still being written, whose buffers change in place. It uses the
// recorder's own cursor, without the rest of the runtime, which would start recording this process.

#include <traceglass/runtime/cursor_only.h>

#include <exception>
#include <system_error>

#include "bindings.hpp"
#include "formats/decoder.hpp"

namespace traceglass::bindings {
namespace {

class RecordingCursor {
 public:
  explicit RecordingCursor(int fd) : cursor_(tg_rt_cursor_on(tg_os_duplicate(fd), 0)) {}
  RecordingCursor(const RecordingCursor&) = delete;
  ~RecordingCursor() { tg_rt_cursor_close(cursor_); }

  bool has_writers() const { return cursor_ && tg_os_is_in_use(cursor_->fd); }

  void read(Decoder& decoder, bool is_last) {
    Feeding feeding{decoder, nullptr};
    int error = cursor_ ? tg_rt_cursor_read(cursor_, feed, &feeding, is_last) : 0;
    if (feeding.thrown) std::rethrow_exception(feeding.thrown);
    if (error) throw std::system_error(error, std::generic_category());
  }

 private:
  struct Feeding {
    Decoder& decoder;
    std::exception_ptr thrown;
  };

  static int feed(void* context, const void* bytes, size_t size) noexcept {
    auto& feeding = *static_cast<Feeding*>(context);
    try {
      feeding.decoder.feed({static_cast<const char*>(bytes), size});
      return 0;
    } catch (...) {
      feeding.thrown = std::current_exception();
      return TG_RT_EIO;
    }
  }

  tg_rt_cursor* cursor_;
};

void bind_recording(nb::module_& module) {
  nb::class_<RecordingCursor>(module, "RecordingCursor")
      .def(nb::init<int>())
      .def("has_writers", &RecordingCursor::has_writers)
      .def("read", &RecordingCursor::read, nb::call_guard<nb::gil_scoped_release>());
}

const bool has_recording = register_bindings(bind_recording);

}  // namespace
}  // namespace traceglass::bindings
