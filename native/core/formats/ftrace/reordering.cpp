#include "formats/ftrace/reordering.hpp"

namespace traceglass::ftrace {

Reordering::Cpu& Reordering::cpu_of(BufferId buffer, int32_t cpu) {
  if (buffer >= buffers_.size()) buffers_.resize(buffer + 1);
  return buffers_[buffer][cpu];
}

void Reordering::add_gap(What edge, int64_t ts, const Gap& gap) {
  sorter_.add(0, {.ts = ts, .value = edge, .payload = bytes_of(gap)});
}

void Reordering::lose(BufferId buffer, int32_t cpu, int64_t count) {
  Cpu& state = cpu_of(buffer, cpu);
  if (!state.lost) add_gap(kGapStart, state.last_ts, {buffer, cpu, 0});
  const int64_t before = state.lost.value_or(0);
  state.lost = before < 0 || count < 0 ? kUnknown : wrapping_add(before, count);
}

void Reordering::add(const KernelRecord& record) {
  const Layout& layout = *record.layout;
  Cpu& cpu = cpu_of(layout.buffer, record.cpu);
  if (const auto lost = std::exchange(cpu.lost, std::nullopt)) {
    add_gap(kGapEnd, std::max(record.ts, cpu.last_ts), {layout.buffer, record.cpu, *lost});
  }
  cpu.last_ts = record.ts;
  has_records_ = true;
  auto put_text = [&](Text text) { bytes_.put_varint(text.size()), bytes_.append(text); };
  bytes_.clear();
  bytes_.put(Head{layout.index, record.cpu, record.pid, record.tgid, record.flags});
  put_text(record.comm);
  for (size_t i = 0; i < layout.fields.size(); ++i) {
    const auto [number, text] = record.values[i];
    layout.fields[i].is_number() ? bytes_.put_varint(zigzag(number)) : put_text(text);
  }
  sorter_.add(0, {.ts = record.ts, .value = kRecord, .payload = bytes_.view()});
}

void Reordering::replay(const Event& event, int64_t ts) {
  ByteReader in(event.payload);
  if (event.value != kRecord) {
    const auto [buffer, cpu, count] = in.get<Gap>();
    return event.value == kGapStart ? trace_.open_gap(buffer, cpu)
                                    : trace_.close_gap(buffer, cpu, ts, count);
  }
  const auto head = in.get<Head>();
  const Layout& layout = trace_.layout(head.layout);
  const Text comm = in.take(in.varint());
  values_.clear();
  for (const Field& field : layout.fields) {
    values_.push_back(field.is_number() ? Value{unzigzag(in.varint())}
                                        : Value{0, in.take(in.varint())});
  }
  trace_.add({&layout, ts, head.cpu, head.pid, head.tgid, head.flags, comm, values_.data()});
}

void Reordering::finish(int64_t shift) {
  sorter_.drain(0, [&](const Event& event) { replay(event, wrapping_add(event.ts, shift)); });
  sorter_.clear();
  for (BufferId buffer = 0; buffer < buffers_.size(); ++buffer) {
    for (int32_t cpu = 0; cpu < buffers_[buffer].size(); ++cpu) {
      const auto lost = buffers_[buffer][cpu].lost;
      if (lost) trace_.close_gap(buffer, cpu, trace_.last_ts(), *lost);
    }
  }
  trace_.finish();
}

}  // namespace traceglass::ftrace
