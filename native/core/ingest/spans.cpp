#include "ingest/spans.hpp"

namespace traceglass {
namespace {

template <class Visit>
void for_each_vector(SpanChunk& chunk, Visit visit) {
  visit(chunk.spans, 0), visit(chunk.links, 1), visit(chunk.points, 2), visit(chunk.args, 3);
}

template <class T>
size_t byte_size(const std::vector<T>& items) {
  return items.size() * sizeof(T);
}

}  // namespace

std::unique_ptr<SpanChunk> SpanChunks::spare_chunk() {
  if (spare_.empty()) return std::make_unique<SpanChunk>();
  auto chunk = std::move(spare_.back());
  spare_.pop_back();
  return chunk;
}

SpanChunk& SpanChunks::append() {
  SpanChunk& chunk = *(slots_.emplace_back().chunk = spare_chunk());
  chunk.clear();
  return chunk;
}

SpanChunk& SpanChunks::load(uint32_t index) {
  Slot& slot = slots_[index];
  if (slot.chunk) return *slot.chunk;
  slot.chunk = spare_chunk();
  uint64_t offset = slot.offset;
  for_each_vector(*slot.chunk, [&](auto& items, int which) {
    items.resize(slot.sizes[which]);
    file_.read(offset, items.data(), byte_size(items));
    offset += byte_size(items);
  });
  for (auto& edit : std::exchange(slot.edits, {})) edit(*slot.chunk);
  return *slot.chunk;
}

void SpanChunks::park(uint32_t index) {
  Slot& slot = slots_[index];
  if (slot.budget_used || !slot.chunk) return;
  size_t size = 0;
  for_each_vector(*slot.chunk, [&](auto& items, int) { size += byte_size(items); });
  if (in_memory_ + size <= budget_) {
    in_memory_ += slot.budget_used = size;
    return;
  }
  if (size > slot.room) slot.offset = file_.allocate(slot.room = size);
  uint64_t offset = slot.offset;
  for_each_vector(*slot.chunk, [&](auto& items, int which) {
    slot.sizes[which] = items.size();
    file_.write(offset, {reinterpret_cast<const char*>(items.data()), byte_size(items)});
    offset += byte_size(items);
  });
  discard(index);
}

void SpanChunks::discard(uint32_t index) {
  in_memory_ -= std::exchange(slots_[index].budget_used, 0);
  spare_.push_back(std::move(slots_[index].chunk));
}

void SpanChunks::clear() {
  slots_.clear();
  in_memory_ = 0;
  file_.clear();
}

}  // namespace traceglass
