// Chrome's trace event format: a bare array of events, an object with `traceEvents`, or events one
// after another. docs/formats.md says what each phase becomes.
//
// The array is read on all threads. Each takes a piece, guesses where its first event starts, and
// is believed only if the piece before it ends exactly there.

#include "formats/decoder.hpp"

#include <algorithm>

#include "formats/chrome_json/metadata.hpp"
#include "formats/chrome_json/piece.hpp"
#include "formats/chrome_json/samples.hpp"
#include "util/errors.hpp"
#include "util/parallel.hpp"

namespace traceglass::chrome_json {
namespace {

using json::Scanner;
using Outcome = EventParser::Outcome;

constexpr size_t kPieceBytes = 512 << 10;
constexpr Problem kMalformedContainer{
    "malformed_json", Severity::warning,
    "The JSON around the events is not valid; reading went on at the next event"};

class ChromeJsonDecoder : public Decoder {
 public:
  explicit ChromeJsonDecoder(DecoderContext context)
      : builder_(context.builder), metadata_(builder_), samples_(builder_) {}

  void feed(std::string_view bytes) override {
    buffer_.append(bytes);
    // A huge event is tried again only when twice as much has come, so that it costs linear time.
    if (buffer_.size() < retry_at_) return;
    read(false);
    if (buffer_.size() > kMaxRecordBytes) {
      throw InputError("at byte " + std::to_string(file_offset_) +
                       ": one JSON value is longer than the limit of 256 MiB");
    }
    if (std::exchange(has_read_, false)) read_up_to_ = file_offset_;
    if (file_offset_ - read_up_to_ > kMaxRecordBytes) {
      throw InputError("at byte " + std::to_string(read_up_to_) +
                       ": no event follows within the limit of 256 MiB");
    }
    retry_at_ = std::min(2 * buffer_.size(), kMaxRecordBytes + 1);
  }

  void finish() override {
    read(true);
    Diagnostics& diagnostics = builder_.diagnostics;
    if (is_in_object_ && !diagnostics.entries().contains(kCutOff.code)) {
      diagnostics.report_at_byte(kCutOff, file_offset_);
    }
    if (!has_events_array_) {
      throw InputError("it holds neither an array of events nor an object with `traceEvents`");
    }
    samples_.finish();
    metadata_.finish();
  }

 private:
  enum class State { outside, keys, events, samples };

  void read(bool is_last) {
    const size_t size = buffer_.size();
    std::memset(buffer_.extend(Scanner::kPadding), 0, Scanner::kPadding);
    buffer_.truncate(size);
    text_ = {buffer_.data(), buffer_.data() + size, file_offset_, is_last};
    at_ = text_.start;
    while (at_ < text_.end && step()) {
    }
    auto consumed = static_cast<size_t>(at_ - text_.start);
    file_offset_ += consumed;
    buffer_.drop_front(consumed);
  }

  // Each returns false when it needs more input.
  bool step() {
    switch (state_) {
      case State::outside:
        return find_trace();
      case State::keys:
        return read_key();
      case State::samples:
        return read_sample();
      case State::events:
        break;
    }
    return read_events();
  }

  bool find_trace() {
    Scanner scanner(at_, text_.end);
    scanner.skip_space();
    at_ = scanner.at;
    if (scanner.ran_out()) return false;
    if (*at_ != '[' && *at_ != '{') return skip_foreign_text();
    ++scanner.at;
    scanner.skip_space();
    if (scanner.ran_out() && !text_.is_last) return false;
    if (*at_ == '[') {
      if (*scanner.at != '{' && *scanner.at != ']' && !scanner.ran_out())
        return skip_foreign_text();
      return enter_events(at_ + 1);
    }
    if (*scanner.at != '"') return skip_foreign_text();
    scanner.at = at_;
    Outcome outcome = parser_.parse(scanner);
    const Fields& seen = parser_.fields();
    if (!seen.is_container && (seen.phase || (seen.ts && (seen.pid || seen.dur)))) {
      return enter_events(at_);
    }
    if (outcome == Outcome::cut_short && !text_.is_last) return false;
    is_in_object_ = true;
    is_in_damage_ = false;
    state_ = State::keys;
    ++at_;
    return true;
  }

  bool skip_foreign_text() {
    if (!std::exchange(is_in_damage_, true)) {
      builder_.diagnostics.report_at_byte(kForeignText, text_.offset_of(at_));
    }
    at_ = std::find_if(at_ + 1, text_.end, [](char c) { return c == '{' || c == '['; });
    return true;
  }

  bool enter_events(const char* at) {
    at_ = at;
    state_ = State::events;
    has_events_array_ = true;
    is_in_damage_ = false;
    return true;
  }

  // After bad JSON, look for events in whatever follows.
  bool give_up_container(const Scanner& scanner) {
    if (scanner.ran_out()) return false;
    builder_.diagnostics.report_at_byte(kMalformedContainer, text_.offset_of(at_));
    state_ = State::outside;
    is_in_object_ = false;
    is_in_damage_ = true;
    return true;
  }

  Scanner skip_separators() {
    while (*at_ == ',' || Scanner::is_space(*at_)) ++at_;
    return {at_, text_.end};
  }

  bool read_key() {
    Scanner scanner = skip_separators();
    if (scanner.accept('}')) {
      at_ = scanner.at;
      is_in_object_ = false;
      state_ = State::outside;
      return true;
    }
    std::string_view written;
    if (*at_ != '"' || !scanner.text(written, storage_) || !scanner.accept(':')) {
      return give_up_container(scanner);
    }
    const std::string key(written);
    if (key == "traceEvents" && scanner.accept('[')) return enter_events(scanner.at);
    if (key == "samples" && scanner.accept('[')) {
      at_ = scanner.at;
      state_ = State::samples;
      return true;
    }
    if (!scanner.value(written, storage_, /*in_object=*/true)) return give_up_container(scanner);
    report_repairs(builder_.diagnostics, scanner.repairs, text_.offset_of(at_));
    has_read_ = true;
    has_events_array_ |= key == "stackFrames" || key == "systemTraceEvents";
    key == "stackFrames" ? samples_.add_frames(written) : metadata_.add_key(key, written);
    at_ = scanner.at;
    return true;
  }

  bool read_sample() {
    Scanner scanner = skip_separators();
    if (scanner.accept(']')) {
      state_ = State::keys;
    } else if (*at_ == '{' && parser_.parse(scanner) == Outcome::parsed) {
      samples_.add_sample(parser_.fields());
      has_read_ = true;
    } else {
      return give_up_container(scanner);
    }
    at_ = scanner.at;
    return true;
  }

  bool read_events() {
    const char* const start = at_;
    const auto size = static_cast<size_t>(text_.end - start);
    // Where arrays keep closing, one piece at a time avoids reading the same text over and over.
    const size_t count = is_speculating_ ? std::max<size_t>(1, size / kPieceBytes) : 1;
    auto boundary = [&](size_t i) { return i == count ? text_.end : start + size / count * i; };
    if (pieces_.size() < count) pieces_.resize(count);
    auto stop = Piece::Stop::at_limit;
    auto decode = [&](size_t i) {
      Piece& piece = pieces_[i];
      piece.first = i ? piece.guess_start(text_, boundary(i), boundary(i + 1)) : start;
      if (piece.first) piece.read(text_, piece.first, boundary(i + 1), i == 0 && is_in_damage_);
    };
    auto accept = [&](size_t i) {
      Piece& piece = pieces_[i];
      if (stop == Piece::Stop::at_limit) {
        if (piece.first != at_) {
          piece.phases.clear();
          piece.read(text_, at_, boundary(i + 1), is_in_damage_);
        }
        commit(piece.phases);
        has_read_ |= piece.has_events;
        stop = piece.stop, at_ = piece.next, is_in_damage_ = piece.is_in_damage;
      }
      piece.phases.clear();
    };
    parallel_then_in_order(count, builder_.resources.threads, decode, accept);
    is_speculating_ = stop != Piece::Stop::array_closed;
    if (is_speculating_) return false;
    is_in_damage_ = false;
    state_ = is_in_object_ ? State::keys : State::outside;
    return true;
  }

  void commit(Phases& phases) {
    phases.batch.commit(
        builder_, [&](std::string_view key) { return Phases::find_track(builder_.tracks, key); });
    for (const Deferred& event : phases.deferred) {
      event.phase == 'P' ? samples_.add_event(event) : metadata_.add_event(event);
    }
  }

  Builder& builder_;
  Metadata metadata_;
  Samples samples_;
  EventParser parser_;
  std::deque<Piece> pieces_;
  std::string storage_;

  Bytes buffer_;
  uint64_t file_offset_ = 0;
  uint64_t read_up_to_ = 0;  // all since then was skipped
  bool has_read_ = false;
  size_t retry_at_ = 0;
  Text text_{};
  const char* at_ = nullptr;

  State state_ = State::outside;
  bool is_in_object_ = false;
  bool is_in_damage_ = false;
  bool is_speculating_ = true;
  bool has_events_array_ = false;
};

const bool registered = register_decoder<ChromeJsonDecoder>("chrome-json");

}  // namespace
}  // namespace traceglass::chrome_json
