#pragma once

#include <unordered_map>

#include "formats/chrome_json/phases.hpp"

namespace traceglass::chrome_json {

// Stack samples, in both styles: `samples` with `stackFrames`, and V8's profile chunks. Frames may
// come after the samples that name them, so all of this waits for the end of the file.
class Samples {
 public:
  explicit Samples(Builder& builder) : builder_(builder), waiting_(builder.resources) {}

  void add_frames(std::string_view stack_frames);
  void add_sample(const Fields& sample);
  void add_event(const Deferred& event);
  void finish();

 private:
  // Frames that name their callers, by any id.
  class FrameTree {
   public:
    void add(const std::string& id, SiteId site) { frames_[id].site = site; }
    void set_caller(const std::string& id, std::string caller) {
      frames_[id].caller = std::move(caller);
    }
    std::optional<StackId> stack(Builder& builder, const std::string& id);

   private:
    struct Frame {
      SiteId site = kNoSite;
      std::string caller;
      std::optional<StackId> stack;
    };
    std::unordered_map<std::string, Frame> frames_;
  };
  struct Profile {
    TrackId track = kNoTrack;
    int64_t ts = 0;
    FrameTree nodes;
  };

  void add_profile_nodes(Profile& profile, std::string_view nodes);
  void read_profile_chunk(const Event& event);
  void read_sample(const Event& event);
  void emit(TrackId track, int64_t ts, FrameTree& frames, const std::string& id);

  Builder& builder_;
  Sorter waiting_;
  FrameTree frames_;
  std::unordered_map<int64_t, Profile> profiles_;
  std::unordered_map<int64_t, TrackId> thread_by_tid_;
  Bytes payload_;
};

}  // namespace traceglass::chrome_json
