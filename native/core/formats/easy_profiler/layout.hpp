// The items of a .prof file, versions 0.1.0 to 2.1.0. Each parser takes the bytes from the item's
// start onwards and gives nothing unless they have that item's shape, so the decoder needs to trust
// no count and can find its way back after damage.
#pragma once

#include <optional>
#include <string>

#include "util/bytes.hpp"

namespace traceglass::easy_profiler {

inline constexpr std::string_view kMagic = "ysaE";

constexpr uint32_t version_of(uint32_t major, uint32_t minor, uint32_t patch) {
  return major << 24 | minor << 16 | patch;
}
inline constexpr uint32_t kNewestVersion = version_of(2, 1, 0);
std::string version_text(uint32_t version);

struct Header {
  size_t size = 0;
  uint32_t version = 0;
  uint64_t pid = 0;
  int64_t ticks_per_second = 0;  // 0 if the times are nanoseconds
  uint64_t begin = 0, end = 0;
  uint32_t records = 0, descriptors = 0;
  uint16_t bookmarks = 0;

  static Header parse(std::string_view bytes);  // throws InputError
  bool has_trailer() const { return version >= version_of(2, 1, 0); }
  uint64_t read_thread_id(ByteReader& reader) const {
    return version < version_of(1, 3, 0) ? reader.get<uint32_t>() : reader.get<uint64_t>();
  }
};

// What follows a 16-bit length; nothing if the bytes end before it does.
inline std::optional<std::string_view> sized(std::string_view bytes) {
  if (bytes.size() < 2 || bytes.size() - 2 < load<uint16_t>(bytes.data())) return std::nullopt;
  return std::string_view(bytes.data() + 2, load<uint16_t>(bytes.data()));
}

// The text, if the bytes are one string with its terminator.
inline std::optional<std::string_view> terminated(std::string_view bytes) {
  if (bytes.empty() || bytes.back() || bytes.find('\0') + 1 != bytes.size()) return std::nullopt;
  return bytes.substr(0, bytes.size() - 1);
}

struct Descriptor {
  size_t size;
  uint32_t id;
  int32_t line;
  uint32_t color;
  bool is_block;
  std::string_view name, file;

  static std::optional<Descriptor> parse(std::string_view bytes);
};

struct ThreadHead {
  size_t size;  // up to the first context switch
  uint64_t id;
  std::string_view name;
  uint32_t switches;

  static std::optional<ThreadHead> parse(std::string_view bytes, const Header& header);
};

struct ContextSwitch {
  size_t size;
  uint64_t begin, end, target_id;
  std::string_view target;

  static std::optional<ContextSwitch> parse(std::string_view bytes, const Header& header);
};

struct Value {
  uint8_t type;
  bool is_array;
  uint64_t series;
  std::string_view data;

  // `bytes` follow the descriptor's index.
  static std::optional<Value> parse(std::string_view bytes);
};

// A block, an event or a value. A value is known by its shape, not by its descriptor, which two
// macros on one line share.
struct Item {
  size_t size;
  uint64_t begin, end;
  uint32_t descriptor;
  std::string_view name = {};  // given at run time
  std::optional<Value> value = {};

  // It fills itself, because copying it into an optional took longer than all other decoding.
  bool read(std::string_view bytes, uint32_t descriptors) {
    constexpr size_t kFixed = 20;
    auto body = sized(bytes);
    if (!body || body->size() <= kFixed) return false;
    const char* at = body->data();
    size = body->size() + 2;
    begin = load<uint64_t>(at);
    end = load<uint64_t>(at + 8);
    descriptor = load<uint32_t>(at + 16);
    if (descriptor >= descriptors) return false;
    if (body->size() == kFixed + 1 && at[kFixed] == 0) return true;
    if (auto text = terminated(body->substr(kFixed))) return name = *text, true;
    return (value = Value::parse(body->substr(kFixed))).has_value();
  }
  static std::optional<Item> parse(std::string_view bytes, uint32_t descriptors) {
    Item item;
    return item.read(bytes, descriptors) ? std::optional(item) : std::nullopt;
  }
};

struct Bookmark {
  size_t size;
  uint64_t nanoseconds;
  uint32_t color;
  std::string_view text;

  static std::optional<Bookmark> parse(std::string_view bytes);
};

}  // namespace traceglass::easy_profiler
