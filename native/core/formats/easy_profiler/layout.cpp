#include "formats/easy_profiler/layout.hpp"

#include "util/errors.hpp"

namespace traceglass::easy_profiler {

std::string version_text(uint32_t version) {
  return std::to_string(version >> 24) + "." + std::to_string(version >> 16 & 0xff) + "." +
         std::to_string(version & 0xffff);
}

Header Header::parse(std::string_view bytes) {
  if (bytes.starts_with("Easy")) {
    throw InputError("it was written by a big-endian machine, and only little-endian is read");
  }
  ByteReader reader(bytes);
  if (reader.take(kMagic.size()) != kMagic) {
    throw InputError("at byte 0: it does not start as easy_profiler's files do. Check the format");
  }
  Header header;
  header.version = reader.get<uint32_t>();
  if (reader.ok() && header.version < version_of(0, 1, 0)) {
    throw InputError("at byte 4: its version is " + version_text(header.version) +
                     ", and the oldest that can be read is 0.1.0");
  }
  if (header.version > version_of(1, 0, 0)) header.pid = header.read_thread_id(reader);
  header.ticks_per_second = reader.get<int64_t>();
  header.begin = reader.get<uint64_t>();
  header.end = reader.get<uint64_t>();
  const size_t total_size = 8;  // of the totals of bytes, which only help to allocate
  if (header.version < version_of(2, 0, 0)) {
    header.records = reader.get<uint32_t>();
    reader.take(total_size);
    header.descriptors = reader.get<uint32_t>();
    reader.take(total_size);
  } else {
    reader.take(2 * total_size);
    header.records = reader.get<uint32_t>();
    header.descriptors = reader.get<uint32_t>();
  }
  if (header.has_trailer()) {
    reader.get<uint32_t>();  // the number of threads; the trailer marks their end too
    header.bookmarks = reader.get<uint16_t>();
    reader.get<uint16_t>();
  }
  if (!reader.ok()) {
    throw InputError("it ends at byte " + std::to_string(bytes.size()) +
                     ", inside its header. Save or copy it again");
  }
  header.size = bytes.size() - reader.rest().size();
  return header;
}

std::optional<Descriptor> Descriptor::parse(std::string_view bytes) {
  constexpr uint8_t kBlock = 1, kLastKind = 2, kLastStatus = 7;
  ByteReader reader(sized(bytes).value_or(""));
  const size_t size = reader.rest().size() + 2;
  auto id = reader.get<uint32_t>();
  auto line = reader.get<int32_t>();
  auto color = reader.get<uint32_t>();
  auto kind = reader.get<uint8_t>();
  if (kind > kLastKind || reader.get<uint8_t>() > kLastStatus) return std::nullopt;
  auto name = terminated(reader.take(reader.get<uint16_t>()));
  auto file = terminated(reader.rest());
  if (!name || !file) return std::nullopt;
  return Descriptor{size, id, line, color, kind == kBlock, *name, *file};
}

std::optional<ThreadHead> ThreadHead::parse(std::string_view bytes, const Header& header) {
  ByteReader reader(bytes);
  uint64_t id = header.read_thread_id(reader);
  std::string_view stored = reader.take(reader.get<uint16_t>());
  auto name = stored.empty() ? stored : terminated(stored);
  auto switches = reader.get<uint32_t>();
  if (!reader.ok() || !name || (id == 0 && stored.empty())) return std::nullopt;
  return ThreadHead{bytes.size() - reader.rest().size(), id, *name, switches};
}

std::optional<ContextSwitch> ContextSwitch::parse(std::string_view bytes, const Header& header) {
  ByteReader reader(sized(bytes).value_or(""));
  const size_t size = reader.rest().size() + 2;
  auto begin = reader.get<uint64_t>();
  auto end = reader.get<uint64_t>();
  uint64_t target_id = header.read_thread_id(reader);
  auto target = terminated(reader.rest());
  if (!target) return std::nullopt;
  return ContextSwitch{size, begin, end, target_id, *target};
}

std::optional<Value> Value::parse(std::string_view bytes) {
  ByteReader reader(bytes);
  if (reader.get<uint8_t>() != 0) return std::nullopt;
  reader.get<uint8_t>();
  auto size = reader.get<uint16_t>();
  Value value{reader.get<uint8_t>(), reader.get<uint8_t>() != 0, reader.get<uint64_t>(),
              reader.rest()};
  return reader.ok() && value.data.size() == size ? std::optional(value) : std::nullopt;
}

std::optional<Bookmark> Bookmark::parse(std::string_view bytes) {
  ByteReader reader(sized(bytes).value_or(""));
  Bookmark bookmark{reader.rest().size() + 2, reader.get<uint64_t>(), reader.get<uint32_t>(),
                    reader.rest().substr(0, reader.rest().find('\0'))};
  return reader.ok() ? std::optional(bookmark) : std::nullopt;
}

}  // namespace traceglass::easy_profiler
