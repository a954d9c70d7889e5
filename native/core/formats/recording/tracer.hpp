// Readers of the kinds of record that are set aside for tracers.
#pragma once

#include <memory>

#include "formats/recording/item.hpp"
#include "ingest/builder.hpp"

namespace traceglass::recording {

class Stream;

// One is made for a recording when it first holds a record of its kinds.
class Tracer {
 public:
  virtual ~Tracer() = default;
  // Returns whether it knows the kind.
  virtual bool read(Stream& stream, const Item& item, int64_t time) = 0;
  // Records of the stream are missing here.
  virtual void lose(Stream& stream) = 0;
  // All that there is for now has been read.
  virtual void settle() = 0;
};

struct TracerKinds {
  uint8_t first, last;
  std::unique_ptr<Tracer> (*make)(Builder&);
};

inline std::vector<TracerKinds>& tracer_kinds() {
  static std::vector<TracerKinds> registry;
  return registry;
}

template <class Its>
bool register_tracer(uint8_t first, uint8_t last) {
  auto make = [](Builder& builder) -> std::unique_ptr<Tracer> {
    return std::make_unique<Its>(builder);
  };
  return tracer_kinds().push_back({first, last, make}), true;
}

// Those of one recording.
class Tracers {
 public:
  explicit Tracers(Builder& builder) : builder_(builder), made_(tracer_kinds().size()) {}

  bool read(Stream& stream, const Item& item, int64_t time) {
    for (size_t i = 0; i < made_.size(); ++i) {
      const TracerKinds& kinds = tracer_kinds()[i];
      if (item.kind < kinds.first || item.kind > kinds.last) continue;
      if (!made_[i]) made_[i] = kinds.make(builder_);
      return made_[i]->read(stream, item, time);
    }
    return false;
  }
  void lose(Stream& stream) {
    for (auto& tracer : made_) {
      if (tracer) tracer->lose(stream);
    }
  }
  void settle() {
    for (auto& tracer : made_) {
      if (tracer) tracer->settle();
    }
  }

 private:
  Builder& builder_;
  std::vector<std::unique_ptr<Tracer>> made_;
};

}  // namespace traceglass::recording
