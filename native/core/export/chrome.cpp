// Chrome's trace events, one to a line. The caller adds its own keys and closes the object.
#include <algorithm>
#include <set>

#include "export/writer.hpp"
#include "json/compact.hpp"

namespace traceglass::exporting {
namespace {

class ChromeWriter final : public Writer {
 public:
  explicit ChromeWriter(Setup setup) : Writer(std::move(setup)) {
    out_.append("{\"traceEvents\":[");
  }

 private:
  void open(uint32_t track, const Row& row, OpenSpan& span, const OpenSpan* parent) override {
    if (tracks[track].kind == TrackKind::async) {
      span.note = parent ? parent->note : ++operations_;
      begin_async('b', track, row.site, row.ts, span.note);
    } else if (span.is_finished()) {
      begin('X', track, row.site, row.ts);
      out_.append(",\"dur\":");
      put_time(row.value);
    } else {
      begin('B', track, row.site, row.ts);  // Perfetto drops an X that has no `dur`
    }
    end_with(row.args);
    put_flows(track, row, span.end);
  }

  void close(uint32_t track, const OpenSpan& span) override {
    if (!span.note || !span.is_finished()) return;
    begin_async('e', track, span.site, span.end, span.note);
    end_with({});
  }

  void write(const Row& row) override {
    const TrackKind kind = tracks[row.track].kind;
    if (row.kind == RowKind::counter) {
      char digits[32];
      begin('C', row.track, kNamedByTrack, row.ts, false);
      out_.append(",\"args\":{\"value\":");
      out_.append(
          {digits, std::to_chars(digits, std::end(digits), std::bit_cast<double>(row.value)).ptr});
      return out_.append("}}");
    }
    if (row.kind == RowKind::sample) {
      begin('P', row.track, row.site, row.ts);
      out_.append(",\"sf\":");
      put_integer(out_, row.value);
      for (auto frame = row.value; !std::exchange(slot(is_sampled_, frame), 1);) {
        if (frames[frame].caller) frame = frames[frame].caller;
      }
    } else if (kind == TrackKind::async) {
      begin_async('n', row.track, row.site, row.ts, ++operations_);
    } else {
      const char scope = kind == TrackKind::global ? 'g' : kind == TrackKind::process ? 'p' : 't';
      begin('i', row.track, row.site, row.ts, scope == 't');
      out_.append(",\"s\":\""), out_.put(scope), out_.put('"');
    }
    end_with(row.args);
    put_flows(row.track, row, row.ts);
  }

  std::string end() override {
    out_.append("\n]");
    std::string_view before = ",\n\"stackFrames\":{\n\"";
    for (size_t frame = 0; frame < is_sampled_.size(); ++frame) {
      if (!is_sampled_[frame]) continue;
      out_.append(std::exchange(before, ",\n\""));
      put_integer(out_, frame);
      out_.append("\":{\"name\":");
      put_text(frame ? std::string_view(sites[frames[frame].site].name) : "(no stack)");
      out_.append(",\"category\":");
      put_text(sites[frames[frame].site].category);
      if (frames[frame].caller)
        out_.append(",\"parent\":"), put_integer(out_, frames[frame].caller);
      out_.put('}');
      flush();
    }
    if (!is_sampled_.empty()) out_.put('}');
    return {};
  }

  void put_flows(uint32_t track, const Row& row, int64_t end) {
    for (const FlowEnd& flow : row.flows) {
      // An arrival before its span binds to the next one to start, as it did in its source.
      const bool takes_next = flow.is_arrival && flow.ts < row.ts && row.kind == RowKind::span;
      begin(flow.is_arrival ? 'f' : 's', track, flow.site,
            takes_next ? row.ts : std::clamp(flow.ts, row.ts, end), true, "flow");
      out_.append(flow.is_arrival && !takes_next ? ",\"bp\":\"e\",\"id\":" : ",\"id\":");
      put_integer(out_, flow.number);
      end_with({});
    }
  }

  void begin(char phase, uint32_t index, uint32_t site, int64_t ts, bool is_on_thread = true,
             const char* default_category = nullptr) {
    Known& known = slot(known_, index);
    const Track& track = tracks[index];
    if (known.ids.empty()) {
      known.ids = ",\"pid\":" + std::to_string(track.pid) + ",\"tid\":";
      if (track.kind != TrackKind::global && processes_.insert(track.pid).second) {
        put_name("process_name", known.ids + std::to_string(track.tid), track.process);
      }
      known.ids += std::to_string(track.tid);
    }
    if (is_on_thread && !std::exchange(known.is_named, true)) {
      put_name("thread_name", known.ids, track.name);
    }
    begin_line(phase);
    if (site == kNamedByTrack) {
      put_text(track.name);
    } else {
      put_site(site);
      if (default_category && sites[site].category.empty()) {
        out_.append(",\"cat\":"), put_text(default_category);
      }
    }
    out_.append(known.ids);
    out_.append(",\"ts\":");
    put_time(ts);
  }

  void begin_line(char phase) {
    out_.append(std::exchange(is_first_, false) ? "\n{\"ph\":\"" : ",\n{\"ph\":\"");
    out_.put(phase);
    out_.append("\",\"name\":");
  }

  void put_site(uint32_t site) {
    std::string& text = slot(site_texts_, site);
    if (!text.empty()) return out_.append(text);
    const size_t start = out_.size();
    put_text(sites[site].name);
    if (!sites[site].category.empty()) {
      out_.append(",\"cat\":"), put_text(sites[site].category);
    }
    text = out_.view().substr(start);
  }

  void put_name(std::string_view what, std::string_view ids, std::string_view name) {
    if (name.empty()) return;
    begin_line('M');
    put_text(what);
    out_.append(ids);
    out_.append(",\"args\":{\"name\":");
    put_text(name);
    out_.append("}}");
  }

  // Microseconds, from integers, so that no nanosecond is lost.
  void put_time(int64_t ns) {
    if (ns < 0) out_.put('-');
    const uint64_t size = ns < 0 ? -static_cast<uint64_t>(ns) : ns;
    put_integer(out_, size / 1000);
    if (const unsigned rest = size % 1000) {
      const char digits[]{'.', char('0' + rest / 100), char('0' + rest / 10 % 10),
                          char('0' + rest % 10)};
      out_.put(digits);
    }
  }

  // chrome://tracing drops an async event that has no `cat`, but takes an empty one.
  void begin_async(char phase, uint32_t track, uint32_t site, int64_t ts, uint64_t operation) {
    begin(phase, track, site, ts, false, "");
    out_.append(",\"id2\":{\"local\":\"0x");
    put_integer(out_, operation);
    out_.append("\"}");
  }

  void put_text(std::string_view text) { put_json(json::Writer().text(text).view()); }

  // Perfetto takes any quote after a backslash for an escaped one, and then refuses the file.
  void put_json(std::string_view json) {
    for (size_t at; (at = json.find('\\')) != json.npos;) {
      const bool ends_string = json.substr(at).starts_with(R"(\\")");
      out_.append(json.substr(0, at + 1));
      out_.append(ends_string ? "u005c" : json.substr(at + 1, 1));
      json.remove_prefix(std::min(at + 2, json.size()));
    }
    out_.append(json);
  }

  void end_with(std::string_view args) {
    if (!args.empty()) out_.append(",\"args\":"), put_json(args);
    out_.put('}');
  }

  static constexpr uint32_t kNamedByTrack = UINT32_MAX;
  struct Known {
    std::string ids;
    bool is_named = false;
  };
  std::vector<Known> known_;
  std::vector<std::string> site_texts_;
  std::vector<uint8_t> is_sampled_;
  std::set<int64_t> processes_;
  uint64_t operations_ = 0;
  bool is_first_ = true;
};

}  // namespace

std::unique_ptr<Writer> make_chrome_writer(Setup setup) {
  return std::make_unique<ChromeWriter>(std::move(setup));
}

}  // namespace traceglass::exporting
