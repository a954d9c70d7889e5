// One CTF 1.8 stream, in order of time. Arguments become typed fields, so each shape of event has a
// class of its own; it gives their declarations apart. The rest of the metadata, with the layout of
// packets and event headers, is in traceglass/export/ctf.py.
#include <algorithm>

#include "export/writer.hpp"
#include "json/compact.hpp"

namespace traceglass::exporting {
namespace {

class CtfWriter final : public Writer {
 public:
  using Writer::Writer;

 private:
  // Readers parse all classes at the start. Past these, arguments are one field of JSON.
  static constexpr size_t kMostClasses = 4096, kMostFields = 128;
  static constexpr size_t kPacketBytes = 1 << 18, kPacketHeadBytes = 36;

  bool needs_nesting() const override { return false; }
  void open(uint32_t, const Row&, OpenSpan&, const OpenSpan*) override {}
  void close(uint32_t, const OpenSpan&) override {}

  void write(const Row& row) override {
    const Site& site = sites[row.site];
    const bool is_span = row.kind == RowKind::span;
    if (row.kind == RowKind::counter) {
      begin("counter", row, row.ts);
      text("name", tracks[row.track].name), number("f64", "value", row.value);
    } else if (row.kind == RowKind::sample) {
      std::string stack;
      for (uint32_t each : sites_of_stack(row.value)) stack.append(sites[each].name) += ';';
      begin("sample", row, row.ts);
      text("stack", std::string_view(stack).substr(0, stack.size() - !stack.empty()));
    } else if (row.kind == RowKind::loss) {
      begin("loss", row, row.ts);
    } else if (row.kind == RowKind::instant && !row.table.empty()) {
      begin(site.name, row, row.ts);  // a kernel's events go by their own names
    } else {
      begin(is_span ? "span_begin" : row.table.empty() ? "instant" : row.table, row, row.ts);
      if (!site.name.empty()) text("name", site.name);
      if (row.table.empty()) number("i64", "id", row.id);
      if (is_span && row.value >= 0) number("i64", "dur", row.value);
      if (!site.category.empty()) text("category", site.category);
      if (!site.file.empty()) text("file", site.file), number("i64", "line", site.line);
      if (site.color) number("u64", "color", site.color);
    }
    end_event(row.ts, row.args);
    for (const FlowEnd& flow : row.flows) {
      const int64_t ts = std::max(flow.ts, row.ts);
      begin(flow.is_arrival ? "flow_end" : "flow_begin", row, ts);
      text("name", sites[flow.site].name);
      number("i64", "flow", flow.number), number("i64", "id", row.id);
      end_event(ts, {});
    }
    if (is_span && row.value >= 0) {
      begin("span_end", row, row.end());
      text("name", site.name), number("i64", "id", row.id);
      end_event(row.end(), {});
    }
  }

  void begin(std::string_view name, const Row& row, int64_t ts) {
    const Track& track = tracks[row.track];
    record_.put(uint32_t{0}), record_.put(ts);
    record_.put(track.pid), record_.put(track.tid), put_terminated(record_, track.label);
    shape_ = "name = \"";
    for (char c : name) shape_ += c == '"' || c == '\\' || uint8_t(c) < ' ' ? '_' : c;
    shape_ += "\"; fields := struct {";
    fields_at_ = shape_.size();
  }

  // Readers drop the leading underscore, which keeps a name apart from the keywords.
  void declare(std::string_view type, std::string_view name) {
    std::string field = " _";
    for (unsigned char c : name) field += std::isalnum(c) && c < 0x80 ? c : '_';
    if (name.empty()) field += '_';
    while (shape_.find(field + ";", fields_at_) != shape_.npos) field += '_';
    shape_.append(" ").append(type).append(field) += ';';
  }
  void text(std::string_view name, std::string_view value) {
    declare("string", name), put_terminated(record_, value);
  }
  void number(std::string_view type, std::string_view name, auto value) {
    declare(type, name), record_.put(static_cast<uint64_t>(value));
  }

  void end_event(int64_t ts, std::string_view args) {
    const size_t shape_size = shape_.size(), record_size = record_.size();
    size_t count = 0;
    json::for_each_member(args, [&](std::string_view key, std::string_view value) {
      if (value == "null" || ++count > kMostFields) return;
      const std::string name = json::text_of(key);
      if (int64_t integer; parse(value, integer)) return number("i64", name, integer);
      if (uint64_t large; parse(value, large)) return number("u64", name, large);
      if (double real; parse(value, real)) return number("f64", name, std::bit_cast<int64_t>(real));
      text(name, json::text_of(value));
    });
    auto known = classes_.find(shape_);
    if (count > kMostFields ||
        (count && known == classes_.end() && classes_.size() >= kMostClasses)) {
      shape_.resize(shape_size), record_.truncate(record_size);
      text("args", args);
      ++omissions["untyped_args"];
      known = classes_.end();
    }
    if (known == classes_.end()) known = classes_.emplace(shape_, classes_.size()).first;
    std::memcpy(record_.data(), &known->second, sizeof(uint32_t));
    hold(0, ts);
  }

  std::string end() override {
    int64_t first = 0, last = 0;
    auto put_packet = [&] {
      const uint64_t bits = 8 * (kPacketHeadBytes + record_.size());
      out_.put(uint32_t{0xC1FC1FC1});
      out_.put(first), out_.put(last), out_.put(bits), out_.put(bits);
      out_.append(record_.view());
      record_.clear(), flush();
    };
    sorter_.drain(0, [&](const Event& event) {
      if (record_.size() >= kPacketBytes) put_packet();
      if (record_.empty()) first = event.ts;
      last = event.ts;
      record_.append(event.payload);
    });
    put_packet();
    std::vector<std::string> declarations(classes_.size());
    for (const auto& [shape, id] : classes_) {
      declarations[id] = "event { id = " + std::to_string(id) + "; " + shape + " }; };\n";
    }
    std::string all;
    for (const std::string& each : declarations) all += each;
    return all;
  }

  std::unordered_map<std::string, uint32_t> classes_;
  std::string shape_;
  size_t fields_at_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_ctf_writer(Setup setup) {
  return std::make_unique<CtfWriter>(std::move(setup));
}

}  // namespace traceglass::exporting
