// The output of GST_DEBUG=GST_TRACER:7, among any other text. A record's line reads
//   0:00:00.037134467 17269 0x55b3c37d2860 TRACE GST_TRACER :0:: proctime, element=...;
// with the thread's number in place of its address from 1.28 on; or, from Android's logcat,
//   V GStreamer+GST_TRACER: 0:00:00.037134467 0x55b3c37d2860 :0:: proctime, element=...;

#include "formats/decoder.hpp"
#include "formats/gstreamer/records.hpp"
#include "util/errors.hpp"

namespace traceglass::gstreamer {
namespace {

constexpr std::string_view kCategory = "GST_TRACER", kNoLocation = ":0::";
constexpr std::string_view kBlanks = " \t\r";
constexpr int64_t kRestartStep = 1'000'000'000;

constexpr Problem kBadRecord{"bad_record", Severity::warning,
                             "A tracer's record is malformed and was skipped"};
constexpr Problem kOtherLines{"other_lines", Severity::info,
                              "Lines that no tracer wrote were passed over"};
constexpr Problem kSeveralRuns{
    "several_runs", Severity::warning,
    "The log holds several processes or runs, and their figures are mixed. Give each a file of "
    "its own, as with GST_DEBUG_FILE=trace-%p.log"};

std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text.remove_prefix(word.size());
  return word;
}

struct Prefix {
  std::optional<int64_t> ts, pid, thread;

  // Anything may come first: a journal's date, or a program's unfinished line.
  explicit Prefix(std::string_view text) {
    for (std::string_view word; !(word = take_word(text)).empty();) {
      if (auto time = clock_time_ending(word)) {
        ts = time, pid = thread = std::nullopt;
      } else if (pid && word.size() == 16 && word.starts_with("0000")) {
        thread = parse_integer("0x" + std::string(word));  // an address, as Windows writes it
      } else if (auto number = parse_integer(word); number && ts) {
        (word.starts_with("0x") || pid ? thread : pid) = number;
      }
    }
  }

  static std::optional<int64_t> clock_time_ending(std::string_view word) {
    if (word.size() < 17) return std::nullopt;
    size_t start = word.find_last_not_of("0123456789", word.size() - 17) + 1;
    // Hours have no leading zero, so digits before a final 0 may be another writer's.
    if (start && word[word.size() - 17] == '0') start = word.size() - 17;
    return parse_clock_time(word.substr(start));
  }
};

class LogDecoder final : public Decoder {
 public:
  explicit LogDecoder(DecoderContext context)
      : builder_(context.builder), records_(context.builder) {}

  void feed(std::string_view bytes) override {
    for (size_t end; (end = bytes.find('\n')) != std::string_view::npos;
         bytes.remove_prefix(end + 1)) {
      std::string_view line = bytes.substr(0, end);
      if (!unfinished_.empty()) line = keep(line);
      read_line(line, kBadRecord);
      unfinished_.clear();
    }
    keep(bytes);
    records_.arrange_tracks();  // the log may be read while it grows
  }

  void finish() override {
    const bool starts_like_time = unfinished_.find_first_of("0123456789") == 0;
    if (starts_like_time && unfinished_.find(kCategory) == std::string::npos) {
      ++line_number_;
      report(kCutOff);
    } else if (!unfinished_.empty()) {
      read_line(unfinished_, kCutOff);
    }
    if (!latest_) {
      throw InputError(
          "it holds no record of a GStreamer tracer. Run the pipeline with GST_DEBUG=GST_TRACER:7 "
          "and a tracer, as in GST_TRACERS=\"latency(flags=pipeline+element);stats\"");
    }
    if (pid_) builder_.metadata["pid"] = std::to_string(*pid_);
    records_.arrange_tracks();
  }

 private:
  std::string_view keep(std::string_view part) {
    return unfinished_.append(part.substr(0, kMaxLineBytes + 1 - unfinished_.size()));
  }

  void read_line(std::string_view line, const Problem& if_malformed) {
    ++line_number_;
    if (line.size() > kMaxLineBytes) return report(kLongLine);
    if (line.find(kCategory) == std::string_view::npos) return report(kOtherLines);
    // A writer that was interrupted leaves its line to run into the next one.
    for (size_t marker = line.find(kNoLocation); marker != std::string_view::npos;) {
      std::string_view prefix = line.substr(0, marker);
      line.remove_prefix(marker + kNoLocation.size());
      marker = line.find(kNoLocation);
      if (prefix.find(kCategory) == std::string_view::npos) continue;
      std::string_view text = line.substr(0, marker);
      if (marker != std::string_view::npos) text = text.substr(0, text.rfind(';') + 1);
      if (!read_record(Prefix(prefix), text)) report(if_malformed);
      if (marker == std::string_view::npos) return;
    }
    // What is left is the tracing system's own talk, which has a source location.
    bool is_talk = line.find(".c:") != std::string_view::npos ||
                   line.find(" TRACE ") == std::string_view::npos;
    report(is_talk ? kOtherLines : if_malformed);
  }

  bool read_record(const Prefix& prefix, std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    if (text.substr(0, text.find(',')).ends_with(".class")) return true;
    if (!prefix.ts || !record_.parse(text)) return false;
    records_.add({*prefix.ts, prefix.thread.value_or(kUnset)}, record_);
    if (!record_.ok()) return false;
    bool is_other_process = prefix.pid && pid_ && prefix.pid != pid_;
    bool has_restarted = latest_ && *prefix.ts < std::min(*latest_ - kRestartStep, *latest_ / 2);
    if ((is_other_process || has_restarted) && !std::exchange(is_mixed_, true)) {
      report(kSeveralRuns);
    }
    if (!pid_) pid_ = prefix.pid;
    latest_ = prefix.ts;
    return true;
  }

  void report(const Problem& problem) {
    bool is_first = !builder_.diagnostics.entries().contains(problem.code);
    builder_.diagnostics.report(problem, is_first ? "at line " + std::to_string(line_number_) : "");
  }

  Builder& builder_;
  Records records_;
  Structure record_;
  std::string unfinished_;
  int64_t line_number_ = 0;
  std::optional<int64_t> pid_, latest_;
  bool is_mixed_ = false;
};

const bool has_log = register_decoder<LogDecoder>("gstreamer_log");

}  // namespace
}  // namespace traceglass::gstreamer
