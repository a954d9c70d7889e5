// The libFuzzer targets; FUZZ_TARGET picks one. tests/bad_input/seeds.py writes their seeds.

#include "targets.hpp"

#include <cstdio>

#include "formats/console_text.hpp"
#include "formats/opencv/process.hpp"
#include "formats/riscv/tracevis.hpp"
#include "util/errors.hpp"

namespace traceglass::fuzz {
namespace {

using Options = std::map<std::string, std::string>;

void read_stream(const Input& input, const std::string& name, Options options = {},
                 bool can_follow = false) {
  Import import(input);
  import.decode(*import.decoder(name, std::move(options)), input, can_follow);
  import.write_segment(true);
}

void fuzz_trace_dat(Input input) {
  const MemoryFile file(input.content);
  Import import(input);
  auto decoder = import.decoder("ftrace-dat", {{"fd", std::to_string(file.fd)}});
  while (decoder->advance() < 1) continue;
  decoder->finish();
  import.write_segment(true);
}

// The declarations, a zero byte, the stream.
void fuzz_gstshark(Input input) {
  const std::string declarations(input.take_until('\0'));
  read_stream(input, "gstshark", {{"events", declarations}});
}

// A form feed ends each file.
void fuzz_opencv(Input input) {
  Import import(input);
  opencv::Process process(import.builder, "app");
  for (auto pass : {&opencv::Process::survey, &opencv::Process::read}) {
    for (Input rest = input, file = input; !rest.content.empty();) {
      file.content = rest.take_until('\f');
      import.decode(*(process.*pass)("app.txt"), file);
    }
  }
  process.finish();
  import.write_segment(true);
}

void convert_for_tracevis(const Input& log, int elf_fd, bool writes_text) {
  riscv::TracevisWriter writer({elf_fd, "trace", "0 0", false, true, writes_text, 1}, unpack_as_is);
  log.feed_to([&](std::string_view piece) { writer.feed(piece); });
  writer.finish();
}

void fuzz_instruction_log(Input input) {
  riscv::looks_like_log(without_console_codes(input.content).view());
  if (input.variation >= 6) return convert_for_tracevis(input, -1, input.variation == 7);
  Options options = {{"core", "core"}, {"inline_frames", "1"}};
  if (input.variation == 1) options["rows"] = "function", options["label"] = "pc";
  if (input.variation == 2) options["rows"] = "inlined";
  if (input.variation == 3) options["time_unit_fs"] = "1000000000000000";
  if (input.variation == 4) options["time_unit_fs"] = "7";
  if (input.variation == 5) options["clock_period_fs"] = "2500000";
  read_stream(input, "riscv", std::move(options));
}

// A log, a zero byte, and the program that it ran.
void fuzz_elf(Input input) {
  Input log = input;
  log.content = input.take_until('\0');
  const MemoryFile elf(input.content);
  if (input.variation == 7) return convert_for_tracevis(log, elf.fd, false);
  const char* rows = input.variation == 1 ? "inlined" : "core";
  read_stream(log, "riscv",
              {{"elf_fd", std::to_string(elf.fd)}, {"inline_frames", "1"}, {"rows", rows}});
}

const std::map<std::string, void (*)(Input), std::less<>> kTargets = {
    {"chrome-json", [](Input input) { read_stream(input, "chrome-json"); }},
    {"cursor", fuzz_cursor},
    {"easy_profiler", [](Input input) { read_stream(input, "easy_profiler"); }},
    {"elf", fuzz_elf},
    {"ftrace-dat", fuzz_trace_dat},
    {"ftrace-html", [](Input input) { read_stream(input, "ftrace-text", {{"html", ""}}); }},
    {"ftrace-text", [](Input input) { read_stream(input, "ftrace-text"); }},
    {"gstreamer_log", [](Input input) { read_stream(input, "gstreamer_log", {}, true); }},
    {"gstshark", fuzz_gstshark},
    {"listener", fuzz_listener},
    {"opencv", fuzz_opencv},
    {"perfetto", [](Input input) { read_stream(input, "perfetto"); }},
    {"recording", [](Input input) { read_stream(input, "recording", {}, true); }},
    {"riscv", fuzz_instruction_log},
    {"tiles", fuzz_tiles},
};

void (*target)(Input);

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  for (const auto& [name, factory] : decoders()) {
    require(kTargets.contains(name), "each decoder has a fuzz target of its name", name);
  }
  const char* wanted = std::getenv("FUZZ_TARGET");
  if (const auto found = kTargets.find(wanted ? wanted : ""); found != kTargets.end()) {
    target = found->second;
    return 0;
  }
  for (const auto& [name, run] : kTargets) std::puts(name.c_str());
  std::exit(wanted != nullptr);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    target(Input({reinterpret_cast<const char*>(data), size}));
  } catch (const InputError&) {
    // A refusal is a proper end. Any other exception is a fault.
  }
  return 0;
}

}  // namespace traceglass::fuzz
