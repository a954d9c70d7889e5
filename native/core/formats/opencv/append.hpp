// Adds the text trace of a process to a recording, which `record --opencv` does for a build of
// OpenCV that has no ITT. docs/recording-format.md gives the bytes.
#pragma once

#include <traceglass/format.h>

#include "ingest/builder.hpp"

namespace traceglass::opencv {

// Becomes one more writer of the recording that `fd` is open on, to read and append.
class RecordingAppender {
 public:
  // The events' tracks and sites are those of `names`. `origin` is added to their times.
  RecordingAppender(int fd, const Builder& names, uint32_t pid, int64_t origin);

  void add(TrackId track, const Event& event);
  void finish();

 private:
  struct Stream {
    uint32_t number = 0, tid = 0;
    uint64_t offset = 0;  // of `words`
    Bytes words = {};
    size_t item = 0;  // where the one that is being written starts
    int64_t clock = -1;

    void start(uint8_t kind, uint32_t site = 0, std::optional<int64_t> time = {},
               uint64_t value = 0);
    void field(uint8_t type, std::string_view key, std::string_view data);
    void text(std::string_view key, std::string_view data) { field(TG_RT_TYPE_TEXT, key, data); }
    void args(std::string_view json);
    void move_clock(int64_t time);
  };

  Stream& stream_of(TrackId track);
  void define_sites();
  void seal(Stream& stream);

  const int fd_;
  const Builder& names_;
  const uint32_t pid_;
  const int64_t origin_;
  uint64_t mark_;
  uint32_t writer_;
  SiteId next_site_ = 1;
  Stream definitions_;
  std::map<TrackId, Stream> streams_;
};

}  // namespace traceglass::opencv
