// Perfetto's TrackEvent packets, on one sequence: descriptors and interned names first, then the
// events of each track in order of time. Numbers are those of fields in Perfetto's .proto files.
#include <set>

#include "export/writer.hpp"
#include "json/compact.hpp"

namespace traceglass::exporting {
namespace {

class Proto {
 public:
  explicit Proto(Bytes& out) : out_(out) {}

  Proto& number(uint64_t field, uint64_t value) {
    return out_.put_varint(field << 3), out_.put_varint(value), *this;
  }
  Proto& fixed(uint64_t field, uint64_t bits) {
    return out_.put_varint(field << 3 | 1), out_.put(bits), *this;
  }
  Proto& text(uint64_t field, std::string_view value) {
    out_.put_varint(field << 3 | 2), out_.put_varint(value.size());
    return out_.append(value), *this;
  }
  Proto& open(uint64_t field) {
    out_.put_varint(field << 3 | 2), out_.put('\0');
    return starts_.push_back(out_.size()), *this;
  }
  // Most lengths fit the one byte that was left for them.
  Proto& close() {
    const size_t start = starts_.back(), size = out_.size() - start;
    starts_.pop_back();
    const size_t more = size ? (std::bit_width(size) - 1) / 7 : 0;
    if (more)
      out_.extend(more), std::memmove(out_.data() + start + more, out_.data() + start, size);
    for (size_t i = 0; i <= more; ++i) {
      out_.data()[start - 1 + i] = static_cast<char>((size >> 7 * i & 0x7f) | (i < more) << 7);
    }
    return *this;
  }
  Proto& packet(uint64_t flags = 2) { return open(1).number(10, 1).number(13, flags); }
  // Leaves an entry of the packet's interned data open.
  Proto& interned(uint64_t table, uint64_t id) { return open(table).number(1, id); }

 private:
  Bytes& out_;
  std::vector<size_t> starts_;
};

class PerfettoWriter final : public Writer {
 public:
  explicit PerfettoWriter(Setup setup) : Writer(std::move(setup)) { head_.packet(1).close(); }

 private:
  enum Type { kBegin = 1, kEnd, kInstant, kCounter };
  static constexpr int kDeepestAnnotation = 32;

  void open(uint32_t track, const Row& row, OpenSpan& span, const OpenSpan*) override {
    begin(kBegin, track, row.ts);
    describe(row);
    for (const FlowEnd& flow : row.flows) {
      // Arrows run forwards in time, so one into a span that began first joins it at its end.
      if (!flow.is_arrival || flow.origin_ts < row.ts) {
        put_flow(flow);
      } else if (span.is_finished() && flow.origin_ts <= span.end) {
        arrivals_.emplace(span.id, flow), span.note = 1;
      } else {
        ++omissions["backward_flows"];
      }
    }
    end_event(track, row.ts);
  }

  void close(uint32_t track, const OpenSpan& span) override {
    if (!span.is_finished()) return;
    begin(kEnd, track, span.end);
    while (auto arrival = span.note ? arrivals_.extract(span.id) : Arrivals::node_type()) {
      put_flow(arrival.mapped());
    }
    end_event(track, span.end);
  }

  void write(const Row& row) override {
    if (row.kind == RowKind::sample) return write_sample(row);
    begin(row.kind == RowKind::counter ? kCounter : kInstant, row.track, row.ts);
    if (row.kind == RowKind::counter) {
      event_.fixed(44, row.value);
    } else {
      describe(row);
    }
    for (const FlowEnd& flow : row.flows) {
      flow.is_arrival&& flow.origin_ts > row.ts ? void(++omissions["backward_flows"])
                                                : put_flow(flow);
    }
    end_event(row.track, row.ts);
  }

  std::string end() override {
    for (uint32_t track = 0; track < tracks.size(); ++track) release(track);
    return {};
  }

  void begin(Type type, uint32_t track, int64_t ts) {
    declare(track);
    event_.packet().number(8, ts).open(11).number(9, type).number(11, uuid_of(track));
  }
  void end_event(uint32_t track, int64_t ts) { event_.close().close(), hold(track, ts); }
  void put_flow(const FlowEnd& flow) { event_.fixed(flow.is_arrival ? 48 : 47, flow.number); }
  static uint64_t uuid_of(uint32_t track) { return 2 * uint64_t{track} + 1; }

  void declare(uint32_t index) {
    if (std::exchange(slot(is_declared_, index), 1)) return;
    const Track& track = tracks[index];
    const uint64_t process = 2 * static_cast<uint64_t>(track.pid) + 2;
    const bool has_process = track.kind != TrackKind::global;
    if (has_process && processes_.insert(track.pid).second) {
      head_.packet().open(60).number(1, process).open(3).number(1, track.pid);
      if (!track.process.empty()) head_.text(6, track.process);
      head_.close().close().close();
    }
    head_.packet().open(60).number(1, uuid_of(index));
    if (track.kind == TrackKind::thread) {
      head_.open(4).number(1, track.pid).number(2, track.tid);
      if (!track.name.empty()) head_.text(5, track.name);
      head_.close();
    } else {
      head_.text(2, track.name);
      if (has_process) head_.number(5, process);
      if (track.kind == TrackKind::counter) head_.open(8).text(6, track.unit).close();
    }
    head_.close().close();
  }

  void describe(const Row& row) {
    const Site& site = sites[row.site];
    const uint64_t id = row.site + uint64_t{1};
    if (!std::exchange(slot(is_interned_, row.site), 1)) {
      head_.packet().open(12).interned(2, id).text(2, site.name).close();
      if (!site.category.empty()) head_.interned(1, id).text(2, site.category).close();
      if (!site.file.empty()) head_.interned(4, id).text(2, site.file).number(4, site.line).close();
      head_.close().close();
    }
    event_.number(10, id);
    if (!site.category.empty()) event_.number(3, id);
    if (!site.file.empty()) event_.number(34, id);
    put_members(4, row.args, 0);
  }

  void put_members(uint64_t field, std::string_view object, int depth) {
    json::for_each_member(object, [&](std::string_view key, std::string_view value) {
      event_.open(field).text(10, json::text_of(key));
      put_value(value, depth);
      event_.close();
    });
  }

  void put_value(std::string_view value, int depth) {
    const bool opens = value.size() > 2 && depth < kDeepestAnnotation;
    if (value.starts_with('"')) {
      event_.text(6, json::text_of(value));
    } else if (value == "true" || value == "false") {
      event_.number(2, value == "true");
    } else if (opens && value[0] == '{') {
      put_members(11, value, depth + 1);
    } else if (opens && value[0] == '[') {
      json::for_each_element(value, [&](std::string_view element) {
        event_.open(12), put_value(element, depth + 1), event_.close();
      });
    } else if (int64_t integer; parse(value, integer)) {
      event_.number(4, integer);
    } else if (uint64_t large; parse(value, large)) {
      event_.number(3, large);
    } else if (double real; value.find_first_of(".eE") != value.npos && parse(value, real)) {
      event_.fixed(5, std::bit_cast<uint64_t>(real));
    } else if (value == "{}" || value == "[]") {
      event_.open(8).number(1, value == "{}" ? 1 : 2).close();
    } else if (value != "null") {
      event_.text(6, value);  // not as JSON: the trace processor aborts on some of that
    }
  }

  // As a PerfSample. Each frame must lie in a mapping, so all are in one made-up file.
  void write_sample(const Row& row) {
    declare(row.track);
    if (!std::exchange(slot(has_stack_, row.value), 1)) {
      const std::vector<uint32_t> stack = sites_of_stack(row.value);
      head_.packet().open(12);
      if (!std::exchange(has_mapping_, true)) {
        head_.interned(17, 1).text(2, "trace").close().interned(16, 1).text(2, "").close();
        head_.interned(19, 1).number(2, 1).number(7, 1).close();
      }
      for (uint64_t site : stack) {
        if (std::exchange(slot(has_frame_, site), 1)) continue;
        head_.interned(5, site + 1).text(2, sites[site].name).close();
        head_.interned(6, site + 1).number(2, site + 1).number(3, 1).number(4, site).close();
      }
      head_.interned(7, row.value + 1);
      for (uint64_t site : stack) head_.number(2, site + 1);
      head_.close().close().close();
    }
    const Track& track = tracks[row.track];
    event_.packet().number(8, row.ts).open(66).number(1, 0).number(2, track.pid);
    event_.number(3, track.tid).number(4, row.value + 1).number(5, 2);
    end_event(row.track, row.ts);
  }

  using Arrivals = std::multimap<int64_t, FlowEnd>;
  Proto head_{out_}, event_{record_};
  std::vector<uint8_t> is_declared_, is_interned_, has_frame_, has_stack_;
  std::set<int64_t> processes_;
  Arrivals arrivals_;  // by the id of the span at whose end they are written
  bool has_mapping_ = false;
};

}  // namespace

std::unique_ptr<Writer> make_perfetto_writer(Setup setup) {
  return std::make_unique<PerfettoWriter>(std::move(setup));
}

}  // namespace traceglass::exporting
