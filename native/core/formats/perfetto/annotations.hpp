#pragma once

#include <string>
#include <unordered_map>

#include "formats/perfetto/wire.hpp"
#include "json/compact.hpp"

namespace traceglass::perfetto {

// What a sequence has interned since it last cleared its state.
class Interned {
 public:
  enum Table : uint64_t {
    kCategories = 1,
    kEventNames = 2,
    kAnnotationNames = 3,
    kSourceLocations = 4,
    kFunctionNames = 5,
    kFrames = 6,
    kCallstacks = 7,
    kMappingPaths = 17,
    kMappings = 19,
    kLogBodies = 20,
    kAnnotationStrings = 29,
  };

  void add(std::string_view interned_data);
  void clear() { entries_.clear(); }

  // The text, or the whole message if it is no string. Counts a miss if there is none.
  std::string_view get(Table table, uint64_t id);
  int64_t misses = 0;

 private:
  static uint64_t key(uint64_t table, uint64_t id) { return std::rotl(id, 5) ^ table; }

  std::unordered_map<uint64_t, std::string> entries_;
};

// Writes a DebugAnnotation as a member of the open object.
void write_annotation(json::Writer& out, Interned& interned, std::string_view annotation);

}  // namespace traceglass::perfetto
