#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "ingest/builder.hpp"

namespace traceglass {

// The most that one event, packet or line may take. More is refused.
inline constexpr size_t kMaxRecordBytes = size_t{256} << 20;

inline constexpr Problem kCutOff{"cut_off", Severity::warning,
                                 "The file is cut short; all before the cut was read"};

// A longer line of a text is skipped.
inline constexpr size_t kMaxLineBytes = 1 << 20;

inline constexpr Problem kLongLine{"long_line", Severity::warning,
                                   "A line is longer than 1 MiB and was skipped"};

inline constexpr Problem kCounterNotFinite{"counter_not_finite", Severity::warning,
                                           "A counter value is NaN or infinite and was left out"};

struct DecoderContext {
  Builder& builder;
  std::map<std::string, std::string> options = {};
  // Unpacks a block inside the input ("zlib", "zstd"). Gives nothing if it is damaged or unpacks
  // to more than kMaxRecordBytes. The host supplies it, so that the core links no codec, and it
  // throws if the input is a bomb.
  std::function<std::optional<std::string>(std::string_view codec, std::string_view packed)>
      unpack = {};
};

// Reads one stream of a format. It is fed pieces cut at any byte, and keeps its own leftovers.
class Decoder {
 public:
  virtual ~Decoder() = default;
  virtual void feed(std::string_view bytes) = 0;
  // One that must seek is not fed: it gets the option "fd", and each call reads a little more.
  // Gives the share that is done, which is 1 at the end.
  virtual double advance() { return 1; }
  virtual void finish() = 0;
};

using DecoderFactory = std::unique_ptr<Decoder> (*)(DecoderContext);

inline std::map<std::string, DecoderFactory, std::less<>>& decoders() {
  static std::map<std::string, DecoderFactory, std::less<>> registry;
  return registry;
}

// A format makes itself known with: const bool registered = register_decoder<Its>("name");
template <class FormatDecoder>
bool register_decoder(std::string name) {
  decoders()[std::move(name)] = [](DecoderContext context) -> std::unique_ptr<Decoder> {
    return std::make_unique<FormatDecoder>(std::move(context));
  };
  return true;
}

}  // namespace traceglass
