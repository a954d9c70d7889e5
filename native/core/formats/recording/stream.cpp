#include "formats/recording/stream.hpp"

#include <cmath>

#include "formats/decoder.hpp"

namespace traceglass::recording {
namespace {

constexpr Problem kBadRecord{"bad_record", Severity::warning,
                             "A record is damaged; it and the rest of its block were skipped"};
constexpr Problem kUnknownRecord{"unknown_record", Severity::info,
                                 "A record of a kind that a newer release writes was skipped"};
constexpr Problem kMissingRecords{"missing_records", Severity::warning,
                                  "A stretch of a thread's records is missing"};
constexpr Problem kEndLost{"end_lost", Severity::warning,
                           "The end of a span was among lost records, so it is shown ending where "
                           "the loss begins"};

// The bytes of the record that starts `records`, or 0 if it does not fit.
size_t record_size(std::string_view records) {
  if (records.size() < 8) return 0;
  auto word = load<uint64_t>(records.data());
  if ((word & 0xff) < TG_RT_FIRST_ITEM) return (word & 0xff) ? 8 : 0;
  size_t size = (word >> 8 & 0xffffff) * 8;
  return size >= 16 && size <= records.size() ? size : 0;
}

}  // namespace

TableId declare_context_switches(Builder& builder) {
  return builder.declare_table(
      "context_switches", {{"dur", Type::int64}, {"target", Type::text}, {"reason", Type::text}});
}

Stream::Stream(Writer& writer, Tracers& tracers, const tg_rt_file_header& file, uint32_t number,
               uint32_t tid)
    : writer_(writer),
      tracers_(tracers),
      builder_(writer.builder),
      file_(file),
      number_(number),
      tid_(tid) {}

// One track for each stream, because the system uses a thread's id again.
TrackId Stream::make_thread() {
  thread_ = builder_.tracks.child(writer_.process(), "thread", name_,
                                  uint64_t{writer_.number} << 32 | number_);
  builder_.tracks[thread_].tid = tid_;
  return thread_;
}

void Stream::read(const Piece& piece) {
  std::string_view records = piece.records;
  uint64_t piece_end = piece.offset + records.size() / 8;
  if (piece_end < words_read_) return;
  if (piece.offset > words_read_) {
    follows_gap_ = true;
  } else if (size_t seen = (words_read_ - piece.offset) * 8) {
    auto word = load<uint64_t>(records.data() + seen - 8);
    if (ends_in_begin_ && (word & 0xff) == TG_RT_WORD_LEAF) {
      ends_in_begin_ = false;
      advance(word >> 48);
      end();
    }
    records.remove_prefix(seen);
  }
  words_read_ = piece_end;
  if (!records.empty())
    read_records(records, piece.position + piece.records.size() - records.size());
  std::string_view provisional = piece.provisional;
  provisional_ = take_still_open(provisional);
}

void Stream::read_records(std::string_view records, uint64_t position) {
  const uint64_t end_position = position + records.size();
  while (size_t size = record_size(records)) {
    auto word = load<uint64_t>(records.data());
    ends_in_begin_ = (word & 0xff) == TG_RT_WORD_BEGIN;
    if (size == 8) [[likely]] {
      records.remove_prefix(8);
      read_word(word);
      continue;
    }
    auto item = Item::parse(records.substr(0, size));
    if (!item) break;
    records.remove_prefix(size);
    advance(word >> 32);
    if (item->kind == TG_RT_RESUME) {
      resume(*item, take_still_open(records));
    } else {
      read_item(*item);
    }
  }
  if (records.empty()) return;
  builder_.diagnostics.report_at_byte(kBadRecord, end_position - records.size());
  follows_gap_ = true;
}

void Stream::read_word(uint64_t word) {
  const auto kind = static_cast<uint8_t>(word);
  const auto site_id = static_cast<uint32_t>(word >> 8 & 0xffffff);
  advance(kind == TG_RT_WORD_LEAF ? word >> 32 & 0xffff : word >> 32);
  if (kind == TG_RT_WORD_END) return end();
  if (kind > TG_RT_WORD_LEAF) return builder_.diagnostics.report(kUnknownRecord);
  const CallSite& site = writer_.site(site_id);
  if (kind == TG_RT_WORD_BEGIN) return begin({site_id, clock_}, {site.id, site.args, {}});
  int64_t ts = stamp(clock_);
  advance(word >> 48);
  add(thread(), {Kind::span, ts, wrapping_sub(stamp(clock_), ts), site.id, site.args});
}

void Stream::begin(OpenSpan span, const Description& description) {
  stack_.push_back(span);
  add(thread(),
      {Kind::begin, stamp(span.start), 0, description.site, description.args, description.links});
}

void Stream::end(std::string_view args) {
  if (unlisted_ && stack_.size() == unlisted_at_) return void(--unlisted_);
  if (!stack_.empty()) stack_.pop_back();
  add(thread(), {.kind = Kind::end, .ts = stamp(clock_), .payload = args});
}

std::vector<Stream::OpenSpan> Stream::take_still_open(std::string_view& records) {
  std::vector<OpenSpan> spans;
  for (size_t size; (size = record_size(records)) > 8; records.remove_prefix(size)) {
    auto item = Item::parse(records.substr(0, size));
    if (!item || item->kind != TG_RT_STILL_OPEN || !item->time) break;
    spans.push_back({item->site, *item->time});
  }
  return spans;
}

void Stream::resume(const Item& item, const std::vector<OpenSpan>& listed) {
  const uint64_t depth = item.value, lost = item["lost"].bits();
  const auto unplaced = static_cast<uint32_t>(item["unplaced"].bits());
  size_t kept = 0;
  while (kept < listed.size() && kept < stack_.size() && stack_[kept].site == listed[kept].site &&
         stack_[kept].start == listed[kept].start) {
    ++kept;
  }
  bool agrees = kept == listed.size() && depth == stack_.size() + unlisted_;
  if (agrees && !follows_gap_ && !unplaced) return;

  tracers_.lose(*this);
  int64_t gap_start = last_stamp_ ? last_stamp_ : file_.start;
  builder_.diagnostics.report(kEndLost, {}, static_cast<int64_t>(stack_.size() - kept));
  for (; stack_.size() > kept; stack_.pop_back()) {
    add(thread(), {.kind = Kind::end, .ts = stamp(last_stamp_), .payload = R"({"end_lost":true})"});
  }
  for (size_t i = kept; i < listed.size(); ++i) {
    const CallSite& site = writer_.site(listed[i].site);
    begin(listed[i], {site.id, site.args, {}});
  }
  unlisted_at_ = stack_.size();
  unlisted_ = depth > listed.size() ? depth - listed.size() : 0;

  auto count = static_cast<int64_t>(std::min<uint64_t>(lost - std::min(lost, lost_), 1ull << 40));
  lost_ = lost;
  builder_.diagnostics.report(kRecordsDropped, {}, count);
  count += unplaced;  // the file's header has these, for the diagnostic
  if (!count && !(file_.flags & (TG_RT_FILE_IS_RING | TG_RT_FILE_WAS_FULL))) {
    builder_.diagnostics.report(kMissingRecords);
  }
  builder_.add(thread(), {.kind = Kind::loss,
                          .ts = gap_start,
                          .value = wrapping_sub(clock_, gap_start),
                          .payload = count ? bytes_of(count) : std::string_view()});
  follows_gap_ = false;
}

void Stream::read_item(const Item& item) {
  auto time = [&] { return item.time ? *item.time : stamp(clock_); };
  auto add_described = [&](Kind kind, int64_t value = 0) {
    auto [site, args, links] = writer_.describe(item);
    add(item.track ? writer_.track(item.track) : thread(),
        {kind, time(), value, site, args, links});
  };
  switch (item.kind) {
    case TG_RT_CLOCK:
      clock_ = item.time.value_or(clock_);
      return;
    case TG_RT_THREAD:
      name_ = item["name"].text();
      if (thread_ != kNoTrack) builder_.tracks[thread_].name = name_;
      return;
    case TG_RT_PROCESS:
    case TG_RT_SITE:
    case TG_RT_TRACK:
    case TG_RT_NOTE:
    case TG_RT_METADATA:
      return writer_.define(item);
    case TG_RT_BEGIN:
      if (item.track) return add_described(Kind::begin);
      return begin({item.site, clock_}, writer_.describe(item));
    case TG_RT_END:
      return item.track ? add_described(Kind::end) : end(writer_.describe(item).args);
    case TG_RT_SPAN:
      return add_described(Kind::span, std::max<int64_t>(static_cast<int64_t>(item.value), 0));
    case TG_RT_VALUE:
      if (auto number = item["value"].number()) return add_counter(item, time(), *number);
      [[fallthrough]];
    case TG_RT_INSTANT:
    case TG_RT_FRAME:
      return add_described(Kind::instant);
    case TG_RT_COUNTER:
      return add_counter(item, time(), std::bit_cast<double>(item.value));
    case TG_RT_FLOW_BEGIN:
    case TG_RT_FLOW_STEP:
    case TG_RT_FLOW_END:
      return read_flow(item, time());
    case TG_RT_ANNOTATE: {
      if (item.value >= stack_.size() - (unlisted_ ? unlisted_at_ : 0)) return;
      auto [site, args, links] = writer_.describe(item);
      return add(thread(),
                 {Kind::amend, time(), static_cast<int64_t>(item.value), site, args, links});
    }
    case TG_RT_ANCHOR: {
      Link link{writer_.anchor_key(item.value), Role::identity};
      return add(thread(), {.kind = Kind::amend, .ts = time(), .links = {&link, 1}});
    }
    case TG_RT_SKIPPED:
      if (stack_.size() > (unlisted_ ? unlisted_at_ : 0)) stack_.back().skipped = item.value;
      return;
    case TG_RT_OFF_CPU: {
      static constexpr std::string_view kReasons[] = {"blocked", "preempted", "sampled"};
      TableId table = declare_context_switches(builder_);
      RowPayload row;
      row.int64(static_cast<int64_t>(item.value)).text("").text(kReasons[std::min(item.site, 2u)]);
      return builder_.add(thread(), row.event(table, time()));
    }
    default:
      if (!tracers_.read(*this, item, clock_)) builder_.diagnostics.report(kUnknownRecord);
  }
}

void Stream::add_counter(const Item& item, int64_t ts, double value) {
  writer_.has_events = true;
  if (!std::isfinite(value)) return builder_.diagnostics.report(kCounterNotFinite);
  add(writer_.counter(item), counter_event(ts, value));
}

// Outside any span, the flow gets an instant to hold on to.
void Stream::read_flow(const Item& item, int64_t ts) {
  static constexpr Role kRoles[] = {Role::flow_start, Role::flow_step, Role::flow_end};
  auto [site, args, links] = writer_.describe(item);
  Link link{hash_bytes(builder_.sites[site].name, item.value),
            kRoles[item.kind - TG_RT_FLOW_BEGIN]};
  TrackId track = item.track ? writer_.track(item.track) : thread();
  if (!item.track && stack_.empty()) add(track, {Kind::instant, ts, 0, site, args});
  add(track, {.kind = Kind::flow_in_enclosing, .ts = ts, .site = site, .links = {&link, 1}});
}

void Stream::finish() {
  for (size_t levels_up = 0; levels_up < stack_.size(); ++levels_up) {
    uint64_t skipped = stack_.rbegin()[static_cast<ptrdiff_t>(levels_up)].skipped;
    if (!skipped) continue;
    std::string args = R"({"skipped_at_least":)" + std::to_string(skipped) + "}";
    add(thread(), {.kind = Kind::amend,
                   .ts = stamp(last_stamp_),
                   .value = static_cast<int64_t>(levels_up),
                   .payload = args});
  }
  for (OpenSpan span : std::exchange(provisional_, {})) {
    const CallSite& site = writer_.site(span.site);
    begin(span, {site.id, site.args, {}});
  }
  if (follows_gap_) builder_.diagnostics.report(kMissingRecords);
}

}  // namespace traceglass::recording
