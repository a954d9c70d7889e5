#include "ingest/sorter.hpp"

#include <algorithm>
#include <functional>

#include "util/parallel.hpp"

namespace traceglass {
namespace {

constexpr size_t kWriteBytes = 256 << 10;
constexpr size_t kReadBytes = 64 << 10;

}  // namespace

void Sorter::sort(std::vector<Entry>& entries) {
  // Traces are nearly sorted: a parent is written just after its children. Insertion sort is then
  // linear; it gives way once it has moved more than a merge sort would.
  size_t moves_left = 16 * entries.size();
  for (size_t i = 1; i < entries.size(); ++i) {
    Entry entry = entries[i];
    size_t to = i;
    for (; to > 0 && entries[to - 1].ts > entry.ts; --to) entries[to] = entries[to - 1];
    entries[to] = entry;
    if (i - to > moves_left) {
      return std::ranges::stable_sort(entries, {}, &Entry::ts), void();
    }
    moves_left -= i - to;
  }
}

const Record& Sorter::record_at(const std::vector<Entry>& entries, size_t index) const {
  // Streams are interleaved in the arena, so each record is a cache miss.
  if (index + 12 < entries.size()) {
    const char* ahead = arena_.data() + entries[index + 12].offset;
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + 63);
  }
  return Record::at(arena_.data() + entries[index].offset);
}

void Sorter::spill() {
  std::vector<Stream*> spilling;
  for (Stream& stream : streams_) {
    if (stream.waiting.empty()) continue;
    stream.runs.push_back({file_.allocate(stream.waiting_bytes), stream.waiting_bytes});
    spilling.push_back(&stream);
  }
  parallel_for(spilling.size(), resources_.threads, [&](size_t index) {
    Stream& stream = *spilling[index];
    std::vector<Entry> entries = std::exchange(stream.waiting, {});
    sort(entries);
    Bytes out;
    out.reserve(std::min(std::exchange(stream.waiting_bytes, 0), 2 * kWriteBytes));
    uint64_t offset = stream.runs.back().offset;
    for (size_t i = 0; i < entries.size(); ++i) {
      out.append(record_at(entries, i).bytes());
      if (out.size() < kWriteBytes && i + 1 < entries.size()) continue;
      file_.write(offset, out.view());
      offset += out.size();
      out.clear();
    }
  });
  arena_.clear();
}

void Sorter::clear() {
  arena_ = {};
  streams_.clear();
  file_.clear();
}

Sorter::Merge::Merge(const Sorter& sorter, Stream stream)
    : sorter_(sorter), stream_(std::move(stream)), current_(stream_.runs.size()) {
  sort(stream_.waiting);
  for (const Run& run : stream_.runs) cursors_.push_back({run, {}});
  heads_.resize(cursors_.size() + 1);
  for (size_t source = 0; source < cursors_.size(); ++source) {
    heads_[source] = advance(source);
    heap_.emplace_back(int64_t{heads_[source]->ts}, source);
  }
  std::ranges::make_heap(heap_, std::greater());
}

const Record* Sorter::Merge::next() {
  const Record* record = advance(current_);
  if (heap_.empty()) return record;
  if (record) {
    std::pair<int64_t, size_t> head(int64_t{record->ts}, current_);
    if (head < heap_.front()) return record;
    heads_[current_] = record;
    heap_.push_back(head);
    std::ranges::push_heap(heap_, std::greater());
  }
  std::ranges::pop_heap(heap_, std::greater());
  current_ = heap_.back().second;
  heap_.pop_back();
  return heads_[current_];
}

const Record* Sorter::Merge::advance(size_t source) {
  if (source < cursors_.size()) return read_run(cursors_[source]);
  if (in_memory_at_ == stream_.waiting.size()) return nullptr;
  return &sorter_.record_at(stream_.waiting, in_memory_at_++);
}

const Record* Sorter::Merge::read_run(Cursor& cursor) const {
  while (true) {
    size_t have = cursor.buffer.size() - cursor.at;
    size_t need = sizeof(Record);
    if (have >= need) {
      const Record& record = Record::at(cursor.buffer.data() + cursor.at);
      need = record.size();
      if (have >= need) return cursor.at += need, &record;
    }
    if (cursor.unread.size == 0) return nullptr;
    cursor.buffer.drop_front(std::exchange(cursor.at, 0));
    size_t size = std::min<uint64_t>(cursor.unread.size, std::max(kReadBytes, need));
    sorter_.file_.read(cursor.unread.offset, cursor.buffer.extend(size), size);
    cursor.unread = {cursor.unread.offset + size, cursor.unread.size - size};
  }
}

}  // namespace traceglass
