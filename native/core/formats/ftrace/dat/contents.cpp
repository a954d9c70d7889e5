#include "formats/ftrace/dat/contents.hpp"

#include <set>

#include "formats/ftrace/record.hpp"
#include "util/errors.hpp"
#include "util/utf8.hpp"

namespace traceglass::ftrace {
namespace {

constexpr Problem kDamagedSection{"damaged_section", Severity::warning,
                                  "A part of the file's own description cannot be read"};
constexpr Problem kGuessedCpus{
    "cpus_guessed", Severity::warning,
    "The table of CPUs is missing, as in a file that was cut short; the pages were searched for, "
    "and their CPUs are numbered in the order of the file"};

constexpr Text kMagic = "\x17\x08\x44tracing";
constexpr uint64_t kMaxPageBytes = 16 << 20;

// Sections have the numbers of the options that point to them.
enum Option : uint64_t {
  kDone = 0,
  kDate = 1,
  kCpuStatistics = 2,
  kBuffer = 3,
  kTraceClock = 4,
  kUname = 5,
  kOffset = 7,
  kCpuCount = 8,
  kVersion = 9,
  kTraceId = 11,
  kTimeShift = 12,
  kGuest = 13,
  kTscToNanoseconds = 14,
  kHeaders = 16,
  kFtraceFormats = 17,
  kEventFormats = 18,
  kSymbols = 19,
  kPrintkFormats = 20,
  kTaskNames = 21,
  kBufferText = 22,
};

struct Section {
  uint64_t id, start, size;
  bool is_packed, is_whole;

  Section(const DatFile& file, uint64_t offset) {
    DatReader in(file, offset);
    id = in.number(2);
    is_packed = in.number(2) & 1;
    in.skip(4);
    size = in.number(8);
    start = in.offset();
    is_whole = in.ok() && size <= file.size() - start;
    if (!in.ok()) id = UINT64_MAX;
  }

  DatReader open(const DatFile& file) const {
    if (!is_packed) return {file, start};
    std::string plain;
    uint64_t offset = start;
    return {file, file.unpack(offset, plain) ? std::move(plain) : std::string()};
  }
};

// "local [global] counter"
std::string chosen_clock(Text clocks) {
  Text chosen = contains(clocks, "[") ? after(clocks, "[") : clocks;
  return valid_utf8(trimmed(take_until(chosen, ']')));
}

class ContentsReader {
 public:
  ContentsReader(DatFile& file, Builder& builder) : file_(file), builder_(builder) {}

  Contents read() {
    DatReader in(file_, 0);
    if (in.take(kMagic.size()) != kMagic) throw InputError("it does not start as a trace.dat does");
    const std::string version = in.name();
    file_.order.is_big = in.number(1);
    contents_.long_size = in.number(1) == 4 ? 4 : 8;
    contents_.page_size = checked_page_size(in.number(4), in);
    if (version != "6" && version != "7") {
      throw InputError("it is a trace.dat of version " + valid_utf8(version.substr(0, 20)) +
                       "; versions 6 and 7 are read. `trace-cmd convert` changes the version");
    }
    builder_.metadata["file version"] = version;
    version == "6" ? read_version_6(in) : read_version_7(in);
    if (contents_.buffers.empty()) {
      throw InputError("at byte " + std::to_string(file_.size()) + ": it ends before its events");
    }
    if (contents_.data_offset == 0) contents_.data_offset = 8 + contents_.long_size;
    return std::move(contents_);
  }

 private:
  static void require(const DatReader& in) {
    if (in.ok()) return;
    throw InputError("at byte " + std::to_string(in.offset()) +
                     ": it is cut short or damaged before its events");
  }

  static uint64_t checked_page_size(uint64_t size, const DatReader& in) {
    require(in);
    if (size >= 64 && size <= kMaxPageBytes) return size;
    throw InputError("its pages are said to take " + std::to_string(size) +
                     " bytes; 64 bytes to 16 MiB are read");
  }

  void read_version_6(DatReader& in) {
    for (uint64_t id = kHeaders; id <= kTaskNames; ++id) read_section(id, in);
    cpu_count_ = in.number(4);
    std::string label(in.take(10));
    if (label.starts_with("options")) {
      while (const uint64_t id = in.number(2)) read_option(id, std::string(in.sized(4)));
      label = in.take(10);
    }
    require(in);
    read_cpu_table({}, label, in);
    for (const auto& [offset, name] : instances_) {
      DatReader table(file_, offset);
      read_cpu_table(name, std::string(table.take(10)), table);
    }
  }

  void read_cpu_table(const std::string& name, Text label, DatReader& in) {
    Buffer buffer{.name = name, .page_size = contents_.page_size};
    if (label.starts_with("latency")) {
      buffer.text = Extent{0, in.offset(), file_.size() - in.offset()};
    } else if (label.starts_with("flyrecord")) {
      for (int32_t cpu = 0; cpu < kMaxCpus && uint64_t(cpu) < cpu_count_ && in.ok(); ++cpu) {
        buffer.extents.push_back({cpu, in.number(8), in.number(8)});
      }
      if (!in.ok()) builder_.diagnostics.report_at_byte(kCutOff, file_.size());
      if (has_clock_option_) buffer.clock = chosen_clock(in.sized(8).substr(0, 256));
    } else {
      return builder_.diagnostics.report_at_byte(in.ok() ? kDamagedSection : kCutOff, in.offset());
    }
    contents_.buffers.push_back(std::move(buffer));
  }

  void read_version_7(DatReader& in) {
    has_sections_ = true;
    if (const std::string codec = in.name(); codec != "none") file_.codec = codec;
    in.name();
    const uint64_t first_options = in.number(8);
    require(in);
    if (!file_.codec.empty() && file_.codec != "zstd" && file_.codec != "zlib") {
      throw InputError("it is compressed with " + valid_utf8(file_.codec.substr(0, 20)) +
                       "; zstd and zlib are read. `trace-cmd convert` changes the compression");
    }
    bool is_whole = true;
    for (next_options_ = first_options; next_options_ && is_whole;) {
      is_whole = visit(std::exchange(next_options_, 0), kDone);
    }
    if (!is_whole || contents_.buffers.empty()) search_sections(in.offset());
  }

  // Gives false if that is no whole section of this id.
  bool visit(uint64_t offset, uint64_t id) {
    if (!visited_.insert(offset).second) return true;
    const Section section(file_, offset);
    if (section.id == id && section.is_whole) {
      if (id == kSymbols) {
        contents_.read_symbols = [&file = file_, section] {
          return std::string(section.open(file).sized(4));
        };
        return true;
      }
      DatReader in = section.open(file_);
      id == kDone ? read_options(in) : read_section(id, in);
      if (in.ok()) return true;
    }
    builder_.diagnostics.report_at_byte(section.is_whole ? kDamagedSection : kCutOff,
                                        std::min(offset, file_.size()));
    return false;
  }

  // Sections follow each other, so they can be found without the options that point to them.
  void search_sections(uint64_t offset) {
    while (offset < file_.size()) {
      const Section section(file_, offset);
      const bool is_last = !section.is_whole || section.size == 0;
      const uint64_t end = is_last ? file_.size() : section.start + section.size;
      if (section.id == kBuffer && visited_.insert(offset).second) {
        Buffer buffer{.page_size = contents_.page_size, .is_packed = section.is_packed};
        if (!contents_.buffers.empty()) buffer.name = "at byte " + std::to_string(offset);
        buffer.extents = guess_extents(file_, buffer, section.start, end);
        contents_.buffers.push_back(std::move(buffer));
        builder_.diagnostics.report(kGuessedCpus);
      } else if (section.id == kDone || (section.id >= kHeaders && section.id <= kTaskNames)) {
        visit(offset, section.id);
      }
      offset = end;
    }
  }

  void read_options(DatReader& in) {
    for (uint64_t id = kDate; id != kDone && in.ok();) {
      id = in.number(2);
      read_option(id, std::string(in.sized(4)));
    }
  }

  void read_option(uint64_t id, const std::string& data) {
    DatReader in(file_, data);
    Text text = until_nul(data);
    TimeCorrection& correction = contents_.correction;
    switch (id) {
      case kDone:
        next_options_ = in.number(8);
        return;
      case kDate:
      case kOffset: {
        const int64_t unit = id == kDate ? 1000 : 1;
        correction.offset =
            wrapping_add(correction.offset, wrapping_mul(take_literal(text).value_or(0), unit));
        contents_.has_date |= id == kDate;
        return;
      }
      case kCpuStatistics:
        for (Text label : {"\noverrun:", "\ncommit overrun:", "\ndropped events:"}) {
          contents_.overwritten =
              wrapping_add(contents_.overwritten, number_after(text, label).value_or(0));
        }
        return;
      case kBuffer:
      case kBufferText:
        return read_buffer(id, in);
      case kTraceClock:
        has_clock_option_ = true;
        if (contents_.clock.empty()) contents_.clock = chosen_clock(text);
        return;
      case kUname:
      case kVersion:
        builder_.metadata[id == kUname ? "uname" : "trace-cmd version"] = trimmed(text);
        return;
      case kCpuCount:
        builder_.metadata["cpus"] = std::to_string(in.number(4));
        return;
      case kTraceId:
        builder_.metadata["trace id"] = std::to_string(in.number(8));
        return;
      case kGuest:
        return read_guest(in);
      case kTimeShift:
        return correction.read_guest_readings(in);
      case kTscToNanoseconds:
        correction.multiplier = static_cast<uint32_t>(in.number(4));
        correction.shift = static_cast<uint32_t>(in.number(4));
        return;
      default:
        if (has_sections_ && id >= kHeaders && id <= kTaskNames) visit(in.number(8), id);
    }
  }

  // In a host's file: the thread that runs each CPU of the guest whose file has this trace id.
  void read_guest(DatReader& in) {
    in.name();
    const uint64_t trace_id = in.number(8);
    std::string threads;
    for (uint64_t count = in.number(4); count-- && in.ok();) {
      const uint64_t cpu = in.number(4);
      const auto thread = static_cast<int32_t>(in.number(4));
      if (!in.ok() || thread <= 0) continue;
      if (!threads.empty()) threads += ' ';
      threads.append(std::to_string(cpu)).append(":").append(std::to_string(thread));
    }
    if (!threads.empty()) builder_.metadata["guest " + std::to_string(trace_id)] = threads;
  }

  void read_buffer(uint64_t id, DatReader& in) {
    const uint64_t offset = in.number(8);
    Buffer buffer{.name = in.name()};
    if (!has_sections_) return void(instances_.emplace(offset, buffer.name));
    if (!visited_.insert(offset).second) return;
    buffer.clock = valid_utf8(in.name());
    const Section section(file_, offset);
    buffer.is_packed = section.is_packed;
    if (id == kBufferText) {
      buffer.text = Extent{0, section.start, section.size};
    } else {
      buffer.page_size = checked_page_size(in.number(4), in);
      for (uint64_t count = in.number(4); count-- && in.ok();) {
        const Extent extent{static_cast<int32_t>(in.number(4)), in.number(8), in.number(8)};
        const bool is_sound = in.ok() && extent.cpu >= 0 && extent.cpu < kMaxCpus;
        is_sound ? buffer.extents.push_back(extent)
                 : builder_.diagnostics.report(kDamagedSection, "in the table of CPUs");
      }
    }
    contents_.buffers.push_back(std::move(buffer));
  }

  void read_section(uint64_t id, DatReader& in) {
    switch (id) {
      case kHeaders:
        in.name();
        read_page_header(in.sized(8));
        in.name();
        return in.skip(in.number(8));
      case kFtraceFormats:
        return read_formats("ftrace", in);
      case kEventFormats:
        for (uint64_t count = in.number(4); count-- && in.ok();) read_formats(in.name(), in);
        return;
      case kSymbols:
        contents_.read_symbols = [&file = file_, offset = in.offset()] {
          return std::string(DatReader(file, offset).sized(4));
        };
        return in.skip(in.number(4));
      case kPrintkFormats:
        return void(contents_.printk_formats = in.sized(4));
      default:
        return void(contents_.task_names = in.sized(8));
    }
  }

  // A 32-bit trace-cmd may run on a 64-bit kernel, so the file's own header does not give these.
  void read_page_header(Text description) {
    const Text commit = after(description, " commit;");
    const auto size = number_after(commit, "size:"), offset = number_after(commit, "offset:");
    const auto data = number_after(after(description, " data;"), "offset:");
    if ((size != 4 && size != 8) || offset < 8 || data < 12 || *data > 32 ||
        *offset > *data - *size) {
      return;
    }
    contents_.long_size = static_cast<size_t>(*size);
    contents_.commit_offset = static_cast<size_t>(*offset);
    contents_.data_offset = static_cast<size_t>(*data);
  }

  void read_formats(const std::string& system, DatReader& in) {
    for (uint64_t count = in.number(4); count-- && in.ok();) {
      const Text text = in.sized(8);
      const auto id = number_after(text, "\nID:");
      if (id) contents_.formats[static_cast<uint32_t>(*id)] = {system, std::string(text)};
    }
  }

  DatFile& file_;
  Builder& builder_;
  Contents contents_;
  bool has_sections_ = false, has_clock_option_ = false;
  uint64_t cpu_count_ = 0, next_options_ = 0;
  std::map<uint64_t, std::string> instances_;  // of version 6, by offset
  std::set<uint64_t> visited_;
};

}  // namespace

Contents read_contents(DatFile& file, Builder& builder) {
  return ContentsReader(file, builder).read();
}

std::vector<Extent> guess_extents(const DatFile& file, const Buffer& buffer, uint64_t start,
                                  uint64_t end) {
  const uint64_t page = buffer.page_size;
  auto aligned = [&](uint64_t offset) { return (offset + page - 1) / page * page; };
  std::string bytes;
  auto number_at = [&](uint64_t offset, size_t size) {
    file.read(offset, size, bytes);
    return bytes.size() == size ? file.order.number(bytes.data(), size) : 0;
  };
  std::vector<Extent> extents;
  uint64_t last_ts = UINT64_MAX;
  for (uint64_t at = aligned(start); at < end && extents.size() < kMaxCpus; at = aligned(at)) {
    // Packed, each CPU has its own list of blocks. Plain, the next CPU starts where time goes back.
    const uint64_t ts = number_at(at, 8);
    if (ts < std::exchange(last_ts, ts) || buffer.is_packed || extents.empty()) {
      extents.push_back({static_cast<int32_t>(extents.size()), at, 0});
    }
    uint64_t blocks = buffer.is_packed ? number_at(at, 4) : 0;
    for (at += buffer.is_packed ? 4 : page; blocks-- && at < end;) at += 8 + number_at(at, 4);
    extents.back().size = at - extents.back().offset;
  }
  return extents;
}

}  // namespace traceglass::ftrace
