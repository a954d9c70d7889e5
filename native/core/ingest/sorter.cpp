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

const Record& Sorter::record_at(const Bytes& arena, const std::vector<Entry>& entries,
                                size_t index) {
  // Streams are interleaved in the arena, so each record is a cache miss.
  if (index + 12 < entries.size()) {
    const char* ahead = arena.data() + entries[index + 12].offset;
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + 63);
  }
  return Record::at(arena.data() + entries[index].offset);
}

void Sorter::spill() {
  if (spilled_.valid()) spilled_.get();
  for (Unwritten& each : std::exchange(spilling_, {})) {
    each.entries.clear();
    streams_[each.stream].spare = std::move(each.entries);
  }
  // Short runs that are neighbours in the file go out together, or each would cost a system call.
  std::vector<size_t> firsts;
  size_t bytes = kWriteBytes;
  for (uint32_t id = 0; id < streams_.size(); ++id) {
    Stream& stream = streams_[id];
    std::vector<Entry> entries = std::exchange(stream.waiting, std::exchange(stream.spare, {}));
    if (entries.empty()) continue;
    if (bytes >= kWriteBytes) firsts.push_back(spilling_.size()), bytes = 0;
    bytes += stream.waiting_bytes;
    stream.runs.push_back({file_.allocate(stream.waiting_bytes), stream.waiting_bytes});
    stream.waiting_bytes = 0;
    spilling_.push_back({id, std::move(entries), stream.runs.back()});
  }
  firsts.push_back(spilling_.size());
  std::swap(arena_, spilling_arena_);
  arena_.clear();
  auto write_all = [this, firsts = std::move(firsts)] {
    parallel_for(firsts.size() - 1, resources_.threads - 1, [&](size_t i) {
      write_runs({spilling_.data() + firsts[i], spilling_.data() + firsts[i + 1]});
    });
  };
  if (resources_.threads <= 1) return write_all();
  spilled_ = std::async(std::launch::async, std::move(write_all));
}

void Sorter::write_runs(std::span<Unwritten> neighbours) const {
  Bytes out;
  out.reserve(kWriteBytes);
  uint64_t offset = neighbours[0].run.offset;
  auto write = [&](std::string_view bytes) {
    file_.write(offset, bytes);
    offset += bytes.size();
  };
  for (Unwritten& each : neighbours) {
    sort(each.entries);
    for (size_t i = 0; i < each.entries.size(); ++i) {
      const std::string_view record = record_at(spilling_arena_, each.entries, i).bytes();
      if (out.size() + record.size() > kWriteBytes) write(out.view()), out.clear();
      record.size() > kWriteBytes ? write(record) : out.append(record);
    }
  }
  write(out.view());
}

void Sorter::end_input() {
  if (spilled_.valid()) spilled_.get();
  spilling_arena_ = {};
  spilling_.clear();
}

void Sorter::clear() {
  end_input();
  spilled_ = {};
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
  return &record_at(sorter_.arena_, stream_.waiting, in_memory_at_++);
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
