#include "ingest/pairing.hpp"

#include <algorithm>

#include "json/compact.hpp"

namespace traceglass {
namespace {

constexpr Problem kUnmatchedEnd{"unmatched_end", Severity::warning,
                                "An end had no span to close and was skipped"};
constexpr Problem kMisnamedEnd{
    "misnamed_end", Severity::warning,
    "An end did not name the innermost open span; it closed the nearest one of its name, or else "
    "the innermost"};

constexpr Problem kAmbiguous{
    "ambiguous_pairs", Severity::warning,
    "Begins and ends are out of order and two spans begin together; the one written first was "
    "taken for the outer"};

constexpr size_t kChunkSpans = 4096;
constexpr size_t kChunkArgsBytes = 4 << 20;
// Bounds the cost of ends whose name matches nothing on a very deep stack.
constexpr size_t kNameSearchDepth = 1024;

void add_links(SpanChunk& chunk, Span& span, const Event& event) {
  for (const Link& link : event.links) {
    if (link.role == Role::group) {
      span.group = link.key;
    } else {
      chunk.links.push_back({span.ordinal, event.ts, link});
      span.has_links = true;
    }
  }
}

// Applies an end or an amendment.
void apply(SpanChunk& chunk, uint32_t index, const Event& event, uint64_t next_ordinal) {
  Span& span = chunk.spans[index];
  if (event.kind == Kind::end) {
    span.end = std::max(event.ts, span.ts);
    span.finished = true;
    span.closed_at = next_ordinal;
  }
  if (!event.payload.empty()) {
    chunk.replace_args(span, json::merge_objects(chunk.args_of(span), event.payload));
  }
  add_links(chunk, span, event);
}

}  // namespace

Pairing::Pairing(const Sites& sites, OpenSpans& open, const std::vector<CarriedSpan>& carried,
                 SpanChunks& chunks, std::function<void(uint32_t)> on_settled)
    : sites_(sites),
      open_(open),
      chunks_(chunks),
      on_settled_(std::move(on_settled)),
      chunk_(&chunks.append()) {
  std::unordered_map<uint64_t, uint32_t> index_of;
  for (const auto& [original, args] : carried) {
    index_of[original.ordinal] = static_cast<uint32_t>(chunk_->spans.size());
    Span& span = chunk_->spans.emplace_back(original);
    chunk_->set_args(span, args);
    span.carried = true;
    span.may_grow = span.has_links = false;
    if (!span.finished) span.end = kForever;
  }
  for (auto& entry : open_.stack) entry.ref = {0, index_of.at(entry.ordinal)};
  for (auto& [key, entry] : open_.by_key) entry.ref = {0, index_of.at(entry.ordinal)};
  open_in_chunk_[0] = static_cast<uint32_t>(open_.stack.size() + open_.by_key.size());
}

void Pairing::make_room(int64_t ts) {
  if (std::exchange(last_ts_, ts) == ts) return;
  if (chunk_->spans.size() + chunk_->points.size() < kChunkSpans &&
      chunk_->args.size() < kChunkArgsBytes) {
    return;
  }
  while (settled_ < chunks_.size() && open_in_chunk_[settled_] == 0) ++settled_;
  on_settled_(settled_);
  chunks_.park(chunks_.size() - 1);
  chunk_ = &chunks_.append();
  open_in_chunk_.push_back(0);
}

void Pairing::add_span(const Event& event) {
  make_room(event.ts);
  SpanRef ref{chunks_.size() - 1, static_cast<uint32_t>(chunk_->spans.size())};
  // Copied, because GCC builds one with `rep stos`, which takes as long as the rest of pairing.
  static const Span blank;
  Span& span = chunk_->spans.emplace_back(blank);
  span.ts = event.ts;
  span.site = event.site;
  span.ordinal = open_.next_ordinal++;
  chunk_->set_args(span, event.payload);
  add_links(*chunk_, span, event);
  if (event.kind == Kind::begin) {
    span.paired = true;
    ++open_in_chunk_.back();
    if (!event.value) tied_ += std::exchange(just_begun_at_, event.ts) == event.ts;
    OpenSpans::Entry entry{ref, span.ordinal, span.site};
    event.value ? void(open_.by_key[event.value] = entry) : open_.stack.push_back(entry);
  } else if (event.value >= 0) {
    span.end = event.ts + event.value;
    span.finished = true;
  }
}

bool Pairing::take_begin(const Event& end, OpenSpans::Entry& begin) {
  if (end.value) {
    auto node = open_.by_key.extract(end.value);
    return node && (begin = node.mapped(), true);
  }
  auto& stack = open_.stack;
  if (stack.empty()) return false;
  auto found = stack.rbegin();
  if (end.site != kNoSite && !sites_.same_name(found->site, end.site)) {
    ++misnamed_;
    auto limit = found + static_cast<ptrdiff_t>(std::min(stack.size(), kNameSearchDepth));
    found = std::find_if(found, limit,
                         [&](const auto& entry) { return sites_.same_name(entry.site, end.site); });
    if (found == limit) found = stack.rbegin();
  }
  begin = *found;
  stack.erase(std::next(found).base());
  return true;
}

void Pairing::add_end(const Event& event) {
  just_begun_at_.reset();
  OpenSpans::Entry begin;
  if (!take_begin(event, begin)) return void(++unmatched_);
  --open_in_chunk_[begin.ref.chunk];
  edit(begin.ref, event);
}

void Pairing::amend(const Event& event) {
  auto outwards = static_cast<size_t>(event.value);
  if (outwards >= open_.stack.size()) return void(++unmatched_);
  edit(open_.stack[open_.stack.size() - 1 - outwards].ref, event);
}

void Pairing::edit(SpanRef ref, const Event& event) {
  if (SpanChunk* chunk = chunks_.resident(ref.chunk)) {
    return apply(*chunk, ref.index, event, open_.next_ordinal);
  }
  auto record = std::make_shared<Bytes>();
  Record::append(*record, event);
  chunks_.edit_on_load(ref.chunk, [=, ordinal = open_.next_ordinal](SpanChunk& chunk) {
    apply(chunk, ref.index, Record::at(record->data()).event(), ordinal);
  });
}

void Pairing::add_flow_point(const Event& event) {
  make_room(event.ts);
  for (const Link& link : event.links) {
    chunk_->points.push_back({event.ts, instant_ts_ == event.ts ? instant_id_ : kNoId, event.site,
                              event.kind == Kind::flow_in_next, link});
  }
}

void Pairing::note_instant(int64_t ts, int64_t id) {
  instant_ts_ = ts;
  instant_id_ = id;
  auto& points = chunk_->points;
  for (auto point = points.rbegin();
       point != points.rend() && point->ts == ts && point->instant_id == kNoId; ++point) {
    point->instant_id = id;
  }
}

void Pairing::finish(bool was_unsorted, Diagnostics& diagnostics, std::string_view place) {
  auto mark = [](Span& span) { span.may_grow = true; };
  for (const auto& entry : open_.stack) chunks_.edit(entry.ref, mark);
  for (const auto& [key, entry] : open_.by_key) chunks_.edit(entry.ref, mark);
  diagnostics.report(kUnmatchedEnd, place, unmatched_);
  diagnostics.report(kAmbiguous, place, was_unsorted ? tied_ : 0);
  diagnostics.report(kMisnamedEnd, place, misnamed_);
}

}  // namespace traceglass
