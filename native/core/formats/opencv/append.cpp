#include "formats/opencv/append.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <system_error>

#include "json/compact.hpp"

namespace traceglass::opencv {
namespace {

constexpr size_t kBlockBytes = 256 << 10;

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

void put_padded(Bytes& words, std::string_view data) {
  words.append(data);
  words.append({"\0\0\0\0\0\0\0", -data.size() % 8});
}

}  // namespace

RecordingAppender::RecordingAppender(int fd, const Builder& names, uint32_t pid, int64_t origin)
    : fd_(fd), names_(names), pid_(pid), origin_(origin) {
  tg_rt_file_header header;
  if (pread(fd, &header, sizeof header, 0) != sizeof header || header.magic != TG_RT_MAGIC) {
    fail(EINVAL);
  }
  mark_ = header.mark;
  // Through a mapping, as the recorder does it, because a process may still be joining.
  void* mapping = mmap(nullptr, sizeof header, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (mapping == MAP_FAILED) fail(errno);
  writer_ = ++std::atomic_ref(static_cast<tg_rt_file_header*>(mapping)->writers);
  munmap(mapping, sizeof header);
  definitions_.start(TG_RT_PROCESS);
  definitions_.text("name", names.tracks[0].name);
}

void RecordingAppender::Stream::start(uint8_t kind, uint32_t site, std::optional<int64_t> time,
                                      uint64_t value) {
  item = words.size();
  const uint64_t length = 2 + time.has_value() + (value != 0);
  const uint64_t flags = (time ? TG_RT_HAS_TIME : 0) | (value ? TG_RT_HAS_VALUE : 0);
  words.put(kind | length << 8);
  words.put(site | flags << 32);
  if (time) words.put(*time);
  if (value) words.put(value);
}

void RecordingAppender::Stream::field(uint8_t type, std::string_view key, std::string_view data) {
  words.put<uint64_t>(type | key.size() << 16 | data.size() << 32);
  put_padded(words, key);
  put_padded(words, data);
  const uint64_t head = static_cast<uint8_t>(words.data()[item]) | (words.size() - item) / 8 << 8;
  std::memcpy(words.data() + item, &head, sizeof head);
}

void RecordingAppender::Stream::args(std::string_view json) {
  json::for_each_member(json, [&](std::string_view key, std::string_view value) {
    field(TG_RT_TYPE_JSON, json::text_of(key), value);
  });
}

void RecordingAppender::Stream::move_clock(int64_t time) {
  if (std::exchange(clock, time) != time) start(TG_RT_CLOCK, 0, time);
}

RecordingAppender::Stream& RecordingAppender::stream_of(TrackId track) {
  auto [found, is_new] = streams_.try_emplace(track);
  Stream& stream = found->second;
  if (is_new) {
    stream.number = static_cast<uint32_t>(streams_.size());
    stream.tid = static_cast<uint32_t>(names_.tracks[track].tid.value_or(0));
    stream.start(TG_RT_THREAD);
    stream.text("name", names_.tracks[track].name);
  }
  return stream;
}

void RecordingAppender::add(TrackId track, const Event& event) {
  Stream& stream = stream_of(track);
  // A whole span would have nothing for an anchor to hold on to.
  const bool is_pair = event.kind != Kind::span || !event.links.empty();
  if (is_pair) {
    stream.move_clock(origin_ + event.ts);
    stream.start(event.kind == Kind::end ? TG_RT_END : TG_RT_BEGIN, event.site);
  } else {
    stream.start(TG_RT_SPAN, event.site, origin_ + event.ts, event.value);
  }
  stream.args(event.payload);
  for (const Link link : event.links) {
    if (link.role == Role::child_of)
      stream.field(TG_RT_TYPE_PARENT, "", bytes_of(uint64_t{link.key}));
  }
  for (const Link link : event.links) {
    if (link.role == Role::identity) stream.start(TG_RT_ANCHOR, 0, {}, link.key);
  }
  if (is_pair && event.kind == Kind::span) {
    stream.move_clock(origin_ + event.ts + event.value);
    stream.start(TG_RT_END);
  }
  if (stream.words.size() >= kBlockBytes) {
    define_sites();
    seal(stream);
  }
}

void RecordingAppender::define_sites() {
  for (; next_site_ < names_.sites.size(); ++next_site_) {
    const Site site = names_.sites[next_site_];
    definitions_.start(TG_RT_SITE, next_site_);
    definitions_.text("name", site.name);
    definitions_.text("category", site.category);
    definitions_.text("file", site.file);
    definitions_.field(TG_RT_TYPE_I64, "line", bytes_of(int64_t{site.line}));
  }
  seal(definitions_);
}

void RecordingAppender::finish() {
  if (streams_.empty()) return;
  static constexpr std::string_view kSeverities[] = {"info", "warning", "error"};
  for (const auto& [code, entry] : names_.diagnostics.entries()) {
    definitions_.start(TG_RT_NOTE, 0, {}, entry.count);
    definitions_.text("code", code);
    definitions_.text("severity", kSeverities[static_cast<int>(entry.severity)]);
    definitions_.text("message", entry.message);
  }
  define_sites();
  for (auto& [track, stream] : streams_) seal(stream);
}

void RecordingAppender::seal(Stream& stream) {
  const auto count = static_cast<uint32_t>(stream.words.size() / 8);
  if (!count) return;
  tg_rt_block header{mark_, TG_RT_BLOCK_SEALED, count,         writer_, stream.number,
                     pid_,  stream.tid,         stream.offset, count};
  uint64_t trailer = ~mark_ ^ count;
  const iovec parts[] = {{&header, sizeof header},
                         {stream.words.data(), stream.words.size()},
                         {&trailer, sizeof trailer}};
  const ssize_t written = writev(fd_, parts, 3);
  if (written < 0) fail(errno);
  if (static_cast<size_t>(written) != sizeof header + stream.words.size() + sizeof trailer)
    fail(ENOSPC);
  stream.offset += count;
  stream.words.clear();
}

}  // namespace traceglass::opencv
