// The formats that hold only call stacks: folded text, and speedscope's JSON.
#include <cctype>

#include "export/writer.hpp"
#include "util/interner.hpp"

namespace traceglass::exporting {
namespace {

// A line for each path from a track to a name, with its self time or its number of samples.
class FoldedWriter final : public Writer {
 public:
  using Writer::Writer;

 private:
  static constexpr uint32_t kNoPath = UINT32_MAX;
  struct Step {
    uint32_t caller, name;
  };

  void open(uint32_t track, const Row& row, OpenSpan& span, const OpenSpan* parent) override {
    span.note = path(parent ? parent->note : root_of(track), name_of(row.site));
    weights_[span.note] += row.value;
    if (parent) weights_[parent->note] -= row.value;
  }
  void close(uint32_t, const OpenSpan&) override {}

  void write(const Row& row) override {
    uint32_t at = root_of(row.track);
    for (uint32_t site : sites_of_stack(row.value)) at = path(at, name_of(site));
    if (!row.value) at = path(at, names_.intern("(no stack)"));
    ++weights_[at];
  }

  std::string end() override {
    std::vector<uint32_t> names;
    for (uint32_t leaf = 0; leaf < paths_.size(); ++leaf) {
      if (weights_[leaf] <= 0) continue;
      for (Step step{leaf, 0}; step.caller != kNoPath; names.push_back(step.name)) {
        step = load<Step>(paths_[step.caller].data());
      }
      for (; !names.empty(); names.pop_back()) {
        out_.append(names_[names.back()]), out_.put(names.size() > 1 ? ';' : ' ');
      }
      put_integer(out_, weights_[leaf]), out_.put('\n');
      flush();
    }
    return {};
  }

  uint32_t path(uint32_t caller, uint32_t name) {
    const uint32_t id = paths_.intern(bytes_of(Step{caller, name}));
    return slot(weights_, id), id;
  }
  uint32_t root_of(uint32_t track) {
    uint32_t& known = slot(roots_, track);
    if (!known) known = path(kNoPath, intern(tracks[track].label, false)) + 1;
    return known - 1;
  }
  uint32_t name_of(uint32_t site) {
    uint32_t& known = slot(site_names_, site);
    if (!known) known = intern(sites[site].name, true) + 1;
    return known - 1;
  }
  uint32_t intern(const std::string& given, bool can_end_line) {
    std::string name = given.empty() ? "(unnamed)" : given;
    for (char& c : name) c = c == ';' ? ':' : uint8_t(c) < ' ' || c == 0x7f ? ' ' : c;
    // flamegraph.pl takes the 12 of `frame 12 500` for a first count, and draws a difference.
    const size_t gap = name.find_last_not_of("0123456789.", name.find_last_not_of(' '));
    if (can_end_line && gap != name.npos && name[gap] == ' ' &&
        std::isdigit(uint8_t(name[gap + 1]))) {
      name[gap] = '_';
    }
    if (name != given) ++omissions["folded_names"];
    return names_.intern(name);
  }

  Interner names_, paths_;
  std::vector<uint32_t> roots_, site_names_;
  std::vector<int64_t> weights_;
};

// An evented profile for each track of spans, and a sampled one for each track of samples. Times
// count from the start of the trace, since the page reads them as doubles.
class SpeedscopeWriter final : public Writer {
 public:
  using Writer::Writer;

 private:
  struct Profile {
    int64_t count = 0, start = 0, end = 0;
  };

  void open(uint32_t track, const Row&, OpenSpan& span, const OpenSpan*) override {
    put_event('O', track, span.site, span.ts);
  }
  void close(uint32_t track, const OpenSpan& span) override {
    put_event('C', track, span.site, span.end);
  }

  void put_event(char type, uint32_t track, uint32_t site, int64_t ts) {
    begin(2 * track, ts).append("{\"type\":\""), record_.put(type);
    record_.append("\",\"frame\":"), put_integer(record_, frame_of(site));
    record_.append(",\"at\":"), put_integer(record_, ts), record_.put('}');
    hold(2 * track, ts);
  }

  void write(const Row& row) override {
    begin(2 * row.track + 1, row.ts).put('[');
    std::string_view before;
    for (uint32_t site : sites_of_stack(row.value)) {
      record_.append(std::exchange(before, ",")), put_integer(record_, frame_of(site));
    }
    record_.put(']');
    hold(2 * row.track + 1, row.ts);
  }

  Bytes& begin(uint32_t stream, int64_t ts) {
    Profile& profile = slot(profiles_, stream);
    if (!profile.count) profile.start = ts;
    profile.end = ts;
    record_.append(profile.count++ ? ",\n" : "\n");
    return record_;
  }

  uint32_t frame_of(uint32_t site) {
    uint32_t& known = slot(frame_ids_, site);
    if (!known) used_sites_.push_back(site), known = used_sites_.size();
    return known - 1;
  }

  std::string end() override {
    out_.append("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",");
    out_.append("\"exporter\":\"traceglass\",\"shared\":{\"frames\":[");
    std::string_view before = "\n";
    for (uint32_t index : used_sites_) {
      const Site& site = sites[index];
      out_.append(std::exchange(before, ",\n"));
      out_.append("{\"name\":"), put_quoted(out_, site.name);
      if (!site.file.empty()) out_.append(",\"file\":"), put_quoted(out_, site.file);
      if (site.line) out_.append(",\"line\":"), put_integer(out_, site.line);
      out_.put('}'), flush();
    }
    out_.append("]},\n\"profiles\":[");
    before = "\n";
    for (uint32_t stream = 0; stream < profiles_.size(); ++stream) {
      if (profiles_[stream].count) out_.append(std::exchange(before, ",\n")), put_profile(stream);
    }
    out_.append("]}\n");
    if (used_sites_.empty()) ++omissions["everything"];
    return {};
  }

  void put_profile(uint32_t stream) {
    const auto [count, start, end] = profiles_[stream];
    const bool is_sampled = stream % 2;
    out_.append("{\"name\":");
    put_quoted(out_, tracks[stream / 2].label + (is_sampled ? " (samples)" : ""));
    out_.append(",\"startValue\":"), put_integer(out_, is_sampled ? 0 : start);
    out_.append(",\"endValue\":"), put_integer(out_, is_sampled ? count : end);
    out_.append(is_sampled ? ",\"type\":\"sampled\",\"unit\":\"none\",\"samples\":["
                           : ",\"type\":\"evented\",\"unit\":\"nanoseconds\",\"events\":[");
    release(stream);
    if (is_sampled) out_.append("],\"weights\":[1");
    for (int64_t i = 1; is_sampled && i < count; ++i) out_.append(",1"), flush();
    out_.append("]}");
  }

  std::vector<Profile> profiles_;
  std::vector<uint32_t> frame_ids_, used_sites_;
};

}  // namespace

std::unique_ptr<Writer> make_folded_writer(Setup setup) {
  return std::make_unique<FoldedWriter>(std::move(setup));
}
std::unique_ptr<Writer> make_speedscope_writer(Setup setup) {
  return std::make_unique<SpeedscopeWriter>(std::move(setup));
}

}  // namespace traceglass::exporting
