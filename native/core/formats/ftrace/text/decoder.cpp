// Kernel traces as text: cuts the stream into lines, and finds them inside a systrace page.
//
// The option "html" says that it is such a page. "embedded" says that the text came out of another
// trace, whose clock it should follow.

#include "formats/decoder.hpp"

#include "formats/ftrace/text/lines.hpp"
#include "util/errors.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Problem kSkippedBlock{"skipped_block", Severity::warning,
                                "A block of the systrace page is no trace and was skipped"};

class TextDecoder : public Decoder {
 public:
  explicit TextDecoder(DecoderContext context)
      : builder_(context.builder),
        lines_(builder_),
        is_embedded_(context.options.contains("embedded")),
        place_(context.options.contains("html") ? Place::page : Place::text) {}

  void feed(Text bytes) override {
    for (size_t end; (end = bytes.find('\n')) != kNowhere; bytes.remove_prefix(end + 1)) {
      if (!partial_.empty()) partial_.append(bytes.substr(0, end));
      read(partial_.empty() ? bytes.substr(0, end) : partial_.view());
      partial_.clear();
    }
    // Only in a page may a line be long, as one of JSON is. Of others, the start is enough.
    if (place_ != Place::text || partial_.size() <= kMaxLineBytes) partial_.append(bytes);
    if (partial_.size() > kMaxRecordBytes) {
      throw InputError("line " + std::to_string(line_number_ + 1) +
                       " is longer than the limit of 256 MiB");
    }
  }

  void finish() override {
    if (!partial_.empty()) {
      const Text last = partial_.view();
      if (!contains(last, "</script>")) lines_.expect_cut();
      read(last);
    }
    if (place_ != Place::page && place_ != Place::text) builder_.diagnostics.report(kCutOff);
    end_block();
    if (!lines_.finish(is_embedded_ || has_json_) && !has_json_) {
      throw InputError("it holds no line of a kernel trace");
    }
  }

 private:
  enum class Place { text, page, block_start, block, json, process_list, script_string };

  void read(Text line) {
    ++line_number_;
    read_line(line);
  }

  void read_line(Text line) {
    if (place_ == Place::text) return lines_.read(line, line_number_);
    if (place_ == Place::page) return read_page(line);
    if (place_ == Place::script_string) return read_script_string(trimmed(line));
    const size_t end = line.find("</script>");
    read_block(line.substr(0, end));
    if (end != kNowhere) end_block();
  }

  void read_page(Text line) {
    line = trimmed(line);
    if (line.starts_with("var linuxPerfData = \"")) place_ = Place::script_string;
    if (!line.starts_with("<script class=\"trace-data\"")) return;
    place_ = Place::block_start;
    read_line(after(line, ">"));
  }

  // Early versions kept the trace in a JavaScript string, each line ending in \n\.
  void read_script_string(Text line) {
    if (!take_last(line, "\\")) place_ = Place::page, take_last(line, "\";");
    take_last(line, "\\n");
    lines_.read(line, line_number_);
  }

  void read_block(Text line) {
    if (place_ == Place::block_start) {
      const Text first = trimmed(line);
      if (first.empty()) return;
      if (first.starts_with('{') || first.starts_with("[{") || first == "[") {
        place_ = Place::json;
        json_ = decoders().at("chrome-json")({builder_});
      } else {
        place_ = first == "PROCESS DUMP" ? Place::process_list : Place::block;
      }
    }
    if (place_ == Place::block) lines_.read(line, line_number_);
    if (place_ == Place::json) json_->feed(line), json_->feed("\n");
    if (place_ == Place::process_list) lines_.read_process(line);
  }

  void end_block() {
    place_ = Place::page;
    if (!json_) return;
    try {
      std::exchange(json_, nullptr)->finish();
      has_json_ = true;
    } catch (const InputError&) {
      builder_.diagnostics.report(kSkippedBlock, "before line " + std::to_string(line_number_));
    }
  }

  Builder& builder_;
  Lines lines_;
  bool is_embedded_, has_json_ = false;
  Place place_;
  std::unique_ptr<Decoder> json_;
  Bytes partial_;
  int64_t line_number_ = 0;
};

const bool has_text = register_decoder<TextDecoder>("ftrace-text");

}  // namespace
}  // namespace traceglass::ftrace
