// Reads the records of our own GStreamer tracer, native/gstreamer, out of a recording.

#include "formats/recording/tracer.hpp"

#include "formats/gstreamer/traced_thread.hpp"

namespace traceglass::gstreamer {
namespace {

class Tracer final : public recording::Tracer {
 public:
  explicit Tracer(Builder& builder) : builder_(builder), pipeline_(builder, Producer::ours) {}

  bool read(recording::Stream& stream, const recording::Item& item, int64_t time) override {
    return thread_of(stream).read(item, time);
  }
  void lose(recording::Stream& stream) override { thread_of(stream).lose(); }
  void settle() override { pipeline_.arrange_tracks(); }

 private:
  TracedThread& thread_of(recording::Stream& stream) {
    if (&stream != latest_stream_) {
      uint32_t writer = stream.writer().number;
      auto& process =
          processes_.try_emplace(writer, builder_, pipeline_, owners_, writer).first->second;
      latest_thread_ = &threads_.try_emplace(&stream, process, stream).first->second;
      latest_stream_ = &stream;
      stream.writer().has_events = true;
    }
    return *latest_thread_;
  }

  Builder& builder_;
  Pipeline pipeline_;
  std::map<std::string, uint32_t> owners_;
  std::map<uint32_t, TracedProcess> processes_;
  std::map<recording::Stream*, TracedThread> threads_;
  recording::Stream* latest_stream_ = nullptr;
  TracedThread* latest_thread_ = nullptr;
};

const bool has_tracer = recording::register_tracer<Tracer>(records::kSettings, records::kLastKind);

}  // namespace
}  // namespace traceglass::gstreamer
