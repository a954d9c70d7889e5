#include "formats/riscv/log/log_reader.hpp"

#include "formats/decoder.hpp"
#include "formats/riscv/log/cursor.hpp"
#include "util/errors.hpp"
#include "util/parallel.hpp"

namespace traceglass::riscv {
namespace {

constexpr size_t kPieceBytes = 256 << 10;
constexpr size_t kLatestBytes = 1 << 10;
// Far above any program, this stops a log whose PCs never repeat before it fills the memory.
constexpr uint32_t kMaxForms = 4'000'000;

constexpr Problem kOtherLines{"other_lines", Severity::info,
                              "A line is not an instruction and was skipped"};
constexpr Problem kMalformedLine{"malformed_line", Severity::warning,
                                 "A line starts like an instruction, but could not be read"};
constexpr Problem kNoFinalNewline{
    "no_final_newline", Severity::info,
    "The last line has no end, so some of its effects may be missing"};

template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    std::string_view line = text.substr(0, end);
    while (line.ends_with('\r')) line.remove_suffix(1);
    visit(line);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

bool has_wide_value(std::string_view text) {
  for (size_t at = 0; at + 16 <= text.size(); ++at) {
    if (hex_of(text.substr(at, 16))) return true;
  }
  return false;
}

// A last line without the word that a cut may have shortened.
std::string_view whole_part(std::string_view line, std::string_view earlier_lines) {
  if (line.ends_with(')') || line.ends_with('}') || is_header(line)) return line;
  if (line.find("#;") != line.npos) return {};  // Snitch's fields make sense only together
  const std::string_view last = without_0x(line.substr(line.find_last_of(" \t=:") + 1));
  const bool is_register =
      last.size() == 16 || (last.size() == 8 && !earlier_lines.empty() &&
                            !has_wide_value(earlier_lines) && !has_wide_value(line));
  return is_register && hex_of(last) ? line : line.substr(0, line.find_last_of(" \t") + 1);
}

}  // namespace

void LogReader::feed(std::string_view bytes) {
  auto hold = [&](std::string_view text) {
    if (unfinished_.size() <= kMaxLineBytes) unfinished_.append(text.substr(0, kMaxLineBytes + 1));
  };
  const size_t first_end = bytes.find('\n'), last_end = bytes.rfind('\n');
  if (first_end == bytes.npos) return hold(bytes);
  hold(bytes.substr(0, first_end));
  const std::string_view lines = bytes.substr(first_end + 1, last_end - first_end);
  read(unfinished_ += '\n', lines);
  latest_lines_ = lines.empty() ? std::string_view(unfinished_)
                                : lines.substr(lines.size() - std::min(lines.size(), kLatestBytes));
  unfinished_.clear();
  hold(bytes.substr(last_end + 1));
}

void LogReader::finish() {
  if (!trimmed(unfinished_).empty() && unfinished_ != "\r") {
    is_at_last_line_ = true;
    const std::string place = "at line " + std::to_string(next_number_);
    const std::string_view whole = whole_part(unfinished_, latest_lines_);
    read(whole, {});
    const bool is_whole =
        whole.size() == unfinished_.size() && !work_[0].malformed.count && !work_[0].foreign.count;
    diagnostics_.report(is_whole ? kNoFinalNewline : kCutOff, place);
  }
  if (!is_log_) {
    throw InputError(
        "no line is an instruction in the layout of RI5CY, CV32E40P, Ibex, GVSOC, Snitch, CVA6 or "
        "Spike. GVSOC writes them when it is given --trace=insn, and Spike with -l");
  }
}

void LogReader::read(std::string_view first_line, std::string_view lines) {
  size_t count = 0;
  for (std::string_view text = first_line; !text.empty(); ++count) {
    if (count == work_.size()) work_.emplace_back();
    work_[count].text = text;
    text = lines.substr(0, std::min(lines.find('\n', kPieceBytes), lines.size() - 1) + 1);
    lines.remove_prefix(text.size());
  }
  parallel_then_in_order(
      count, threads_, [&](size_t i) { parse(work_[i]); }, [&](size_t i) { hand_on(work_[i]); });
  if (form_count_ > uint64_t{kMaxForms} * idle_parsers_.size()) {
    throw InputError("by line " + std::to_string(next_number_) +
                     " it has more than 4,000,000 different instructions, which is the limit");
  }
}

void LogReader::parse(Work& work) {
  std::unique_ptr<LineParser> parser;
  if (std::lock_guard lock(idle_mutex_); !idle_parsers_.empty()) {
    parser = std::move(idle_parsers_.back());
    idle_parsers_.pop_back();
  }
  if (!parser) parser = std::make_unique<LineParser>(scale_, form_count_);
  // Lines of other pieces point into the parser, so it must outlive a failure here.
  auto give_back = [&](LineParser* used) {
    std::lock_guard lock(idle_mutex_);
    idle_parsers_.emplace_back(used);
  };
  const std::unique_ptr<LineParser, decltype(give_back)> borrowed(parser.release(), give_back);

  std::vector<Line>& lines = work.piece.lines;
  lines.clear();
  work.piece.extras.clear();
  work.line_count = 0;
  work.foreign = work.malformed = work.too_long = {};
  work.has_header = false;
  for_each_line(work.text, [&](std::string_view text) {
    const uint32_t number = work.line_count++;
    if (text.size() > kMaxLineBytes) return work.too_long.add(number);
    Line& line = lines.emplace_back();
    line.number = number;
    const Verdict verdict = borrowed->parse(text, line, work.piece.extras);
    if (verdict == Verdict::line) return;
    lines.pop_back();
    if (verdict == Verdict::expected) work.has_header |= is_header(text);
    if (verdict == Verdict::foreign) work.foreign.add(number);
    if (verdict == Verdict::malformed) work.malformed.add(number);
  });
}

void LogReader::hand_on(Work& work) {
  if (!is_at_last_line_) {
    report(kOtherLines, work.foreign);
    report(kMalformedLine, work.malformed);
  }
  report(kLongLine, work.too_long);
  is_log_ = is_log_ || work.has_header || std::ranges::any_of(work.piece.lines, &Line::form);
  work.piece.first_number = next_number_;
  consume_(work.piece);
  next_number_ += work.line_count;
}

void LogReader::report(const Problem& problem, const Tally& tally) {
  diagnostics_.report(problem, "at line " + std::to_string(next_number_ + tally.first),
                      tally.count);
}

bool looks_like_log(std::string_view text) {
  bool found = false;
  for_each_line(text, [&](std::string_view each) {
    if (found) return;
    Line line;
    Layout layout = Layout::rtl;
    std::string_view source;
    Tail tail;
    found = is_header(each) ||
            (read_head(each, {}, line, layout, source) == Verdict::line &&
             line.kind == Line::instruction && read_tail(line.text, layout, tail) == Verdict::line);
  });
  return found;
}

}  // namespace traceglass::riscv
