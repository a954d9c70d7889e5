// An import without Python: decoders fill a Builder, whose rows are checked and thrown away.
#pragma once

#include <optional>

#include "formats/decoder.hpp"

namespace traceglass::fuzz {

// Aborts, which libFuzzer reports as a crash.
void require(bool holds, std::string_view what, std::string_view detail = {});

// The last byte of an input says how the bytes before it are read.
struct Input {
  explicit Input(std::string_view bytes);

  // What comes before the first `separator`, which is taken off `content`.
  std::string_view take_until(char separator);
  void feed_to(const std::function<void(std::string_view)>& feed) const;

  std::string_view content;
  size_t piece_bytes;
  bool spills;         // events wait on disk, as those of a large trace do
  bool is_followed;    // a segment is written half-way, as for a growing trace
  unsigned variation;  // 0 to 7; each target has its own meaning for it
};

// For the decoders that seek or map.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content);
  MemoryFile(const MemoryFile&) = delete;
  ~MemoryFile();

  void overwrite(std::string_view content) const;

  const int fd;
};

// Stands in for each codec, so that mutations reach what is packed. An empty block is damaged.
std::optional<std::string> unpack_as_is(std::string_view codec, std::string_view packed);

class Import {
 public:
  explicit Import(const Input& input);

  std::unique_ptr<Decoder> decoder(const std::string& name,
                                   std::map<std::string, std::string> options = {});
  // Feeds and finishes it.
  void decode(Decoder& decoder, const Input& input, bool can_follow = false);
  void write_segment(bool is_last);

  Builder builder;

 private:
  void check(TableId table, const Batch& batch, size_t rows) const;
};

}  // namespace traceglass::fuzz
