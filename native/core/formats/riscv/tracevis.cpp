#include "formats/riscv/tracevis.hpp"

#include <charconv>

#include "formats/riscv/log/cursor.hpp"
#include "json/compact.hpp"
#include "util/utf8.hpp"

namespace traceglass::riscv {
namespace {

constexpr Problem kOutOfOrder{"time_goes_back", Severity::warning,
                              "Time goes back; the instruction before has no duration"};

// Without its quotes.
std::string escaped(std::string_view text) {
  json::Writer out;
  const std::string_view quoted = out.text(text).view();
  return std::string(quoted.substr(1, quoted.size() - 2));
}

// Each stays one field of one line.
std::string as_field(std::string_view text) {
  std::string field = valid_utf8(text);
  std::ranges::replace_if(field, [](char c) { return static_cast<uint8_t>(c) <= ' '; }, '_');
  return field;
}

bool needs_escapes(std::string_view text) {
  uint8_t found = 0;  // not a bool, nor an early exit, so that the loop is vectorised
  for (char c : text) found |= (static_cast<int8_t>(c) < ' ') | (c == '"') | (c == '\\');
  return found;
}

}  // namespace

TracevisWriter::TracevisWriter(Options options, Unpack unpack)
    : options_(std::move(options)),
      program_(options_.elf_fd, std::move(unpack)),
      reader_({}, options_.threads, diagnostics_, [this](const Piece& piece) {
        for (const Line& line : piece.lines) read(line);
      }) {}

Bytes TracevisWriter::feed(std::string_view bytes) {
  out_.reserve(3 * bytes.size());
  reader_.feed(bytes);
  return std::exchange(out_, {});
}

Bytes TracevisWriter::finish() {
  reader_.finish();
  for (const Core& core : cores_) write(core, 0);
  program_.report(diagnostics_);
  return std::exchange(out_, {});
}

void TracevisWriter::add_core(std::string_view logged_name) {
  std::string name = options_.writes_text ? options_.text_core : options_.trace_name;
  if (!cores_.empty()) name.append(":").append(as_field(core_name(logged_name)));
  cores_.push_back({options_.writes_text ? valid_utf8(name) : escaped(name)});
}

void TracevisWriter::read(const Line& line) {
  if (line.kind != Line::instruction) return;
  const uint32_t index = numbers_.of(line);
  if (index == cores_.size()) add_core(line.core);
  Core& core = cores_[index];
  if (is_commit_of(line, core.form)) return void(core.form = line.form);
  const Layout layout = line.form->layout;
  const int64_t cycle = has_cycles(layout) ? line.cycle : core.form ? core.cycle + 1 : 0;
  const int64_t time = has_time(layout) ? line.time : cycle;
  if (core.form) {
    if (time < core.time) diagnostics_.report(kOutOfOrder);
    write(core, std::max<int64_t>(time - core.time, 0));
  }
  core.form = line.form;
  core.instruction = &program_.instruction_of(*line.form);
  core.time = time;
  core.cycle = cycle;
  if (line.form->mnemonic.empty()) {
    core.rest.assign(1, ' ').append(core.instruction->operands);
  } else {
    core.rest = from_mnemonic(line.text, layout).substr(line.form->mnemonic.size());
  }
}

const TracevisWriter::Texts& TracevisWriter::texts_of(const Instruction& it) {
  if (it.id >= texts_.size()) texts_.resize(it.id + 1);
  Texts& texts = texts_[it.id];
  if (!texts.after_core.empty()) return texts;
  const auto& frames = it.location.frames;
  SourceFrame frame = frames.empty()            ? it.logged
                      : options_.uses_enclosing ? frames.front()
                                                : frames.back();
  // As addr2line spells what it does not know.
  if (frame.function.empty()) frame.function = "??";
  if (frame.file.empty()) frame.file = "??";
  const std::string pc = address_text(it.pc).substr(2), line = std::to_string(frame.line);
  if (options_.writes_text) {
    const std::string file = as_field(frame.file.substr(frame.file.rfind('/') + 1));
    const std::string mnemonic = as_field(it.mnemonic);
    texts.after_core = std::string(" ").append(as_field(frame.function)) + " " + pc + " " + file +
                       ":" + line + " " + mnemonic + " \"" + mnemonic + " ";
  } else {
    const std::string mnemonic = escaped(it.mnemonic);
    texts.before_time = R"({"name": ")" + (options_.labels_by_pc ? pc + " - " : "") + mnemonic +
                        R"(", "cat": ")" + mnemonic + R"(", "ph": "X", "ts": )";
    texts.after_core = R"(", "tid": ")" + escaped(frame.function) + R"(", "args":{"pc": ")" + pc +
                       R"(", "instr": ")" + mnemonic + " ";
    texts.after_cycle = R"(", "Origin": ")" + escaped(frame.file) + ":" + line + "\"}},\n";
  }
  return texts;
}

void TracevisWriter::write(int64_t number) {
  char digits[24];
  out_.append({digits, std::to_chars(digits, std::end(digits), number).ptr});
}

void TracevisWriter::write(const Core& core, int64_t duration) {
  const Texts& texts = texts_of(*core.instruction);
  if (options_.writes_text) {
    for (int64_t number : {core.time, core.cycle, duration}) write(number), out_.put(' ');
    out_.append(core.name);
    out_.append(texts.after_core);
    if (!core.rest.empty()) out_.put(' ');
    const std::string_view rest = Cursor(core.rest).rest();
    needs_escapes(rest) ? out_.append(valid_utf8(rest)) : out_.append(rest);
    return out_.append("\"\n");
  }
  out_.append(texts.before_time);
  write(core.time);
  out_.append(R"(, "dur": )");
  write(duration);
  out_.append(R"(, "pid": ")");
  out_.append(core.name);
  out_.append(texts.after_core);
  needs_escapes(core.rest) ? out_.append(escaped(core.rest)) : out_.append(core.rest);
  out_.append(R"(", "time": ")");
  write(core.cycle);
  out_.append(texts.after_cycle);
}

}  // namespace traceglass::riscv
