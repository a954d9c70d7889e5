// easy_profiler's .prof files: a header, the descriptors of the call sites, each thread's context
// switches and records, and from 2.1.0 on a trailer with bookmarks.
//
// The counts in the file say what to expect, but the shape of the bytes decides. Where neither
// fits, bytes are skipped until something has a sound shape again.
#include "formats/decoder.hpp"

#include "formats/easy_profiler/events.hpp"

namespace traceglass::easy_profiler {
namespace {

constexpr Problem kBadRecord{"bad_record", Severity::warning,
                             "A stretch of the file is damaged and was skipped"};
constexpr Problem kWrongCount{
    "wrong_count", Severity::warning,
    "A count in the file disagrees with what follows it; all that is there was read"};
constexpr Problem kTrailingData{"trailing_data", Severity::warning,
                                "Bytes follow the end of the profile, and were ignored"};
constexpr Problem kNewerVersion{"newer_version", Severity::info,
                                "The file is newer than 2.1.0, and was read as that version"};
constexpr Problem kNoRecords{
    "no_records", Severity::warning,
    "The file has no records. easy_profiler saves only outermost blocks that began while it was "
    "enabled and have ended"};

// The most that is looked at to recognise one item: a thread's head and its first record.
constexpr size_t kLookahead = 3 << 16;
constexpr uint32_t kMaxDescriptors = 1 << 22;

class ProfDecoder : public Decoder {
 public:
  explicit ProfDecoder(DecoderContext context)
      : builder_(context.builder), code_page_(context.options["code_page"]) {}

  void feed(std::string_view bytes) override {
    pending_.append(bytes);
    read_until(kLookahead);
  }

  void finish() override {
    if (!events_) read_header(pending_.view());
    read_until(0);
    events_->finish();
    report_ending();
  }

 private:
  enum class State { descriptors, switches, records, bookmarks, ended };

  void read_header(std::string_view bytes) {
    header_ = Header::parse(bytes);
    if (header_.version > kNewestVersion) builder_.diagnostics.report(kNewerVersion);
    descriptor_limit_ = std::min(header_.descriptors, kMaxDescriptors);
    events_.emplace(builder_, header_, code_page_);
    pending_.drop_front(position_ = header_.size);
  }

  void read_until(size_t remaining) {
    if (pending_.size() <= remaining) return;
    if (!events_) read_header(pending_.view());
    std::string_view rest = pending_.view();
    while (rest.size() > remaining) {
      size_t size = damage_at_ ? 0 : read_expected(rest);
      if (!size) size = read_unexpected(rest);
      if (!size && !damage_at_) {
        damage_at_ = position_;
        is_cut_ = ends_inside_item(rest);
      }
      size = std::max<size_t>(size, 1);
      rest.remove_prefix(size);
      position_ += size;
    }
    pending_.drop_front(pending_.size() - rest.size());
  }

  // These give the number of bytes that they took, which is 0 if they recognise nothing.

  size_t read_expected(std::string_view rest) {
    if (state_ == State::records && left_) [[likely]] {
      Item item;
      return item.read(rest, descriptor_limit_) ? (--left_, take(item)) : 0;
    }
    if (state_ == State::switches) return read_switch(rest);
    if (state_ == State::bookmarks) return read_bookmark(rest);
    if (state_ == State::ended) {
      if (position_ == ended_at_) builder_.diagnostics.report_at_byte(kTrailingData, position_);
      return rest.size();
    }
    if (state_ == State::descriptors && descriptors_ < descriptor_limit_) {
      if (rest.starts_with(std::string_view("\0\0", 2))) return ++descriptors_, 2;  // an empty slot
      auto descriptor = Descriptor::parse(rest);
      return descriptor ? take(descriptors_, *descriptor) : 0;
    }
    if (header_.has_trailer() && rest.starts_with(kMagic)) return take_trailer();
    auto head = ThreadHead::parse(rest, header_);
    if (!head) return 0;
    // The start of a record that the count left out can pass for a head, but not for a sound one.
    if (is_sound(*head, rest)) return take(*head);
    return Item::parse(rest, descriptor_limit_) || Descriptor::parse(rest) ? 0 : take(*head);
  }

  size_t read_unexpected(std::string_view rest) {
    if (state_ >= State::bookmarks) return 0;
    if (state_ == State::descriptors) {
      auto descriptor = Descriptor::parse(rest);
      if (descriptor && descriptor->id >= descriptors_ &&
          descriptor->id <= std::min(descriptor_limit_, kMaxDescriptors - 1)) {
        return recover(), take(descriptor->id, *descriptor);
      }
    }
    if (header_.has_trailer() && rest.starts_with(kMagic)) return recover(), take_trailer();
    if (auto head = ThreadHead::parse(rest, header_); head && is_sound(*head, rest)) {
      return recover(), take(*head);
    }
    auto item = Item::parse(rest, descriptor_limit_);
    if (!item || (damage_at_ && !is_sound(*item, rest))) return 0;
    events_->resume_at(*item, damage_at_.has_value());
    if (damage_at_ || !is_uncounted_) recover();
    is_uncounted_ = true;
    state_ = State::records;
    left_ = 0;
    return take(*item);
  }

  size_t read_switch(std::string_view rest) {
    if (left_ == 0) {
      if (rest.size() < 4) return 0;
      state_ = State::records;
      left_ = load<uint32_t>(rest.data());
      return 4;
    }
    auto context_switch = ContextSwitch::parse(rest, header_);
    if (!context_switch) return 0;
    events_->add(*context_switch);
    --left_, ++records_;
    return context_switch->size;
  }

  size_t read_bookmark(std::string_view rest) {
    if (rest.starts_with(kMagic)) return end_after(kMagic.size());
    auto bookmark = Bookmark::parse(rest);
    return bookmark ? (events_->add(*bookmark), bookmark->size) : 0;
  }

  size_t take(uint32_t index, const Descriptor& descriptor) {
    events_->define(index, descriptor);
    descriptors_ = index + 1;
    descriptor_limit_ = std::max(descriptor_limit_, descriptors_);
    return descriptor.size;
  }
  size_t take(const ThreadHead& head) {
    events_->begin_thread(head);
    state_ = State::switches;
    left_ = head.switches;
    is_uncounted_ = false;
    return head.size;
  }
  size_t take(const Item& item) {
    events_->add(item);
    ++records_;
    return item.size;
  }
  size_t take_trailer() {
    if (!header_.bookmarks) return end_after(kMagic.size());
    state_ = State::bookmarks;
    return kMagic.size();
  }
  size_t end_after(size_t size) {
    state_ = State::ended;
    ended_at_ = position_ + size;
    return size;
  }

  // Whether what follows bears it out. Amid damage, an empty thread proves too little.
  bool is_sound(const ThreadHead& head, std::string_view rest) const {
    rest.remove_prefix(head.size);
    if (head.switches) {
      auto first = ContextSwitch::parse(rest, header_);
      return first && first->begin <= first->end && !(damage_at_ && head.name.empty());
    }
    if (rest.size() < 4) return false;
    if (load<uint32_t>(rest.data()) == 0) return !damage_at_ && !head.name.empty();
    return Item::parse(rest.substr(4), descriptor_limit_).has_value();
  }
  bool is_sound(const Item& item, std::string_view rest) const {
    // The bytes of one record can spell another, but hardly one with such times.
    if (item.begin > item.end || item.begin < header_.begin || item.begin == 0) return false;
    if (auto next = Item::parse(rest.substr(item.size), descriptor_limit_)) {
      return item.end <= next->end;
    }
    return item.end <= header_.end;
  }

  bool ends_inside_item(std::string_view rest) const {
    if (rest.size() >= kLookahead) return false;
    return is_between_threads() || (state_ == State::switches && !left_) || !sized(rest);
  }

  bool is_between_threads() const {
    if (state_ == State::descriptors) return descriptors_ >= descriptor_limit_;
    return state_ == State::records && !left_;
  }

  void recover() {
    builder_.diagnostics.report_at_byte(damage_at_ ? kBadRecord : kWrongCount,
                                        damage_at_.value_or(position_));
    damage_at_.reset();
    has_recovered_ = true;
  }

  void report_ending() {
    Diagnostics& diagnostics = builder_.diagnostics;
    // With no trailer, a file that ends between two threads is known to be cut only by its count.
    const bool is_whole =
        state_ == State::ended || (!header_.has_trailer() && is_between_threads() &&
                                   (records_ >= header_.records || has_recovered_));
    if (damage_at_) return diagnostics.report_at_byte(is_cut_ ? kCutOff : kBadRecord, *damage_at_);
    if (!is_whole) return diagnostics.report_at_byte(kCutOff, position_);
    if (records_ != header_.records && !has_recovered_) {
      diagnostics.report(kWrongCount, "in the header, which gives " +
                                          std::to_string(header_.records) + " records for " +
                                          std::to_string(records_));
    }
    if (records_ == 0) diagnostics.report(kNoRecords);
  }

  Builder& builder_;
  const CodePage code_page_;
  Bytes pending_;
  uint64_t position_ = 0;  // in the file, of the next item
  Header header_;
  std::optional<Events> events_;

  State state_ = State::descriptors;
  uint32_t left_ = 0;  // of the thread's context switches or records
  bool is_uncounted_ = false;
  uint32_t descriptors_ = 0, descriptor_limit_ = 0;
  uint64_t records_ = 0;
  uint64_t ended_at_ = 0;
  std::optional<uint64_t> damage_at_;  // where the bytes that are being skipped began
  bool is_cut_ = false, has_recovered_ = false;
};

const bool registered = register_decoder<ProfDecoder>("easy_profiler");

}  // namespace
}  // namespace traceglass::easy_profiler
