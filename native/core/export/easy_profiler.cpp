// easy_profiler's .prof, version 2.1.0, in nanoseconds. Its reader wants every total in the header
// and each thread's records in the order of their ends, so all wait in the sorter.
#include <algorithm>

#include "export/writer.hpp"
#include "formats/easy_profiler/layout.hpp"
#include "json/compact.hpp"

namespace traceglass::exporting {
namespace {

class EasyProfilerWriter final : public Writer {
 public:
  using Writer::Writer;

 private:
  enum Kind : uint8_t { kEvent, kBlock, kValue };
  enum Type : uint8_t { kInt64 = 8, kDouble = 11, kString = 12 };
  static constexpr size_t kDeepest = 254;         // its reader refuses a file with more
  static constexpr size_t kLongestText = 30'000;  // two fit a record's 16-bit length
  static constexpr uint32_t kDefaultColor = 0xFFFFECB3;

  struct Thread {
    uint32_t track, number;
    uint32_t counts[2] = {};  // of context switches, and of other records
  };

  void open(uint32_t, const Row& row, OpenSpan& span, const OpenSpan*) override {
    if (span.depth >= kDeepest) ++omissions["too_deep"];
    if (!row.args.empty()) ++omissions["args"];
  }

  void close(uint32_t track, const OpenSpan& span) override {
    if (span.depth >= kDeepest) return;
    begin(span.ts, span.end).put(descriptor(span.site, kBlock)), record_.put('\0');
    keep(track, span.end);
  }

  void write(const Row& row) override {
    if (row.kind == RowKind::counter) {
      uint32_t& site = slot(counter_sites_, row.track);
      if (!site) site = sites.size(), sites.push_back({tracks[row.track].name, {}, {}, 0, 0});
      return put_value(row, site, kDouble, false, bytes_of(row.value));
    }
    if (row.kind == RowKind::context_switch) {
      auto target = json::integer_of(json::member(row.args, "target_tid")).value_or(0);
      const std::string_view name = json::member(row.args, "target");
      begin(row.ts, row.end()).put(target);
      put_text(record_, name == "null" ? "" : json::text_of(name));
      return keep(row.track, row.ts, 0);
    }
    const Site& site = sites[row.site];
    if (site.category == "value" && write_value(row)) return;
    if (!row.args.empty() && row.kind != RowKind::loss) ++omissions["args"];
    if (site.category == "bookmark" && bookmark_count_ < UINT16_MAX) {
      record_.put(uint16_t{0}), record_.put(row.ts), record_.put(site.color);
      put_text(record_, site.name);
      return ++bookmark_count_, move_sized(bookmarks_);
    }
    begin(row.ts, row.ts).put(descriptor(row.site, kEvent)), record_.put('\0');
    keep(row.track, row.ts);
  }

  // Text and arrays, which reading a .prof turns into instants.
  bool write_value(const Row& row) {
    const std::string_view value = json::member(row.args, "value");
    if (value.size() + sizeof "{\"value\":" != row.args.size()) return false;
    Bytes data;
    if (value.starts_with('"')) {
      put_text(data, json::text_of(value));
      return put_value(row, row.site, kString, true, data.view()), true;
    }
    const bool is_array = value.starts_with('['), is_real = value.find_first_of(".e") != value.npos;
    bool is_numeric = true;
    auto add = [&](std::string_view text) {
      double real = 0;
      int64_t integer = 0;
      is_numeric &= is_real ? parse(text, real) : parse(text, integer);
      is_real ? data.put(real) : data.put(integer);
    };
    is_array ? json::for_each_element(value, add) : add(value);
    if (!is_numeric || data.size() > 2 * kLongestText) return false;
    return put_value(row, row.site, is_real ? kDouble : kInt64, is_array, data.view()), true;
  }

  void put_value(const Row& row, uint32_t site, Type type, bool is_array, std::string_view data) {
    const uint32_t id = descriptor(site, kValue);
    begin(row.ts, row.ts).put(id);
    record_.put(uint16_t{0}), record_.put(static_cast<uint16_t>(data.size()));
    record_.put(type), record_.put(is_array), record_.put(uint64_t{id} + 1);
    record_.append(data);
    keep(row.track, row.ts);
  }

  uint32_t descriptor(uint32_t index, Kind kind) {
    uint32_t& known = slot(descriptor_ids_, 3 * size_t{index} + kind);
    if (known) return known - 1;
    const Site& site = sites[index];
    Bytes texts;
    put_text(texts, site.name);
    const auto name_size = static_cast<uint16_t>(texts.size());
    put_text(texts, site.file);
    descriptors_.put(static_cast<uint16_t>(16 + texts.size()));
    descriptors_.put(descriptor_count_), descriptors_.put(site.line);
    descriptors_.put(site.color ? site.color : kDefaultColor);
    descriptors_.put(kind), descriptors_.put(uint8_t{1}), descriptors_.put(name_size);
    descriptors_.append(texts.view());
    return (known = ++descriptor_count_) - 1;
  }

  void put_text(Bytes& out, std::string_view text) {
    size_t size = std::min(text.size(), kLongestText);
    while (size < text.size() && size && (text[size] & 0xC0) == 0x80) --size;
    if (size < text.size()) ++omissions["long_text"];
    put_terminated(out, text.substr(0, size));
  }

  Bytes& begin(int64_t ts, int64_t end) {
    first_ = std::min(first_, ts), last_ = std::max(last_, end);
    record_.put(uint16_t{0}), record_.put(ts), record_.put(end);
    return record_;
  }
  uint16_t set_size() {
    const auto size = static_cast<uint16_t>(record_.size() - 2);
    return std::memcpy(record_.data(), &size, 2), size;
  }
  void move_sized(Bytes& to) { set_size(), to.append(record_.view()), record_.clear(); }

  // A counter that one thread wrote has that thread's tid, and so joins it.
  void keep(uint32_t track, int64_t ts, int list = 1) {
    const auto number = static_cast<uint32_t>(threads_.size());
    Thread& thread = threads_.try_emplace(tracks[track].tid, track, number).first->second;
    if (tracks[track].kind == TrackKind::thread) thread.track = track;
    ++thread.counts[list], ++record_count_;
    record_bytes_ += set_size();
    hold(2 * thread.number + list, ts);
  }

  std::string end() override {
    // Its reader takes a context switch that ends as the capture begins for damage.
    if (first_ > 0 && std::ranges::any_of(threads_, [](auto& t) { return t.second.counts[0]; })) {
      --first_;
    }
    if (threads_.empty()) ++omissions["everything"];
    out_.append(easy_profiler::kMagic), out_.put(easy_profiler::kNewestVersion);
    out_.put(threads_.empty() ? 0 : tracks[threads_.begin()->second.track].pid);
    out_.put(int64_t{0}), out_.put(first_), out_.put(last_);
    out_.put(record_bytes_), out_.put(uint64_t{descriptors_.size() - 2 * descriptor_count_});
    out_.put(record_count_), out_.put(descriptor_count_);
    out_.put(static_cast<uint32_t>(threads_.size()));
    out_.put(bookmark_count_), out_.put(uint16_t{0});
    out_.append(descriptors_.view());
    for (const auto& [tid, thread] : threads_) {
      out_.put(tid);
      const Track& track = tracks[thread.track];
      record_.put(uint16_t{0});
      put_text(record_, track.kind == TrackKind::counter ? "Counters" : track.name);
      move_sized(out_);
      for (int list : {0, 1}) out_.put(thread.counts[list]), release(2 * thread.number + list);
    }
    out_.append(easy_profiler::kMagic);
    if (bookmark_count_) out_.append(bookmarks_.view()), out_.append(easy_profiler::kMagic);
    return {};
  }

  std::map<int64_t, Thread> threads_;
  std::vector<uint32_t> descriptor_ids_, counter_sites_;
  Bytes descriptors_, bookmarks_;
  uint32_t descriptor_count_ = 0, record_count_ = 0;
  uint16_t bookmark_count_ = 0;
  uint64_t record_bytes_ = 0;
  int64_t first_ = INT64_MAX, last_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_easy_profiler_writer(Setup setup) {
  return std::make_unique<EasyProfilerWriter>(std::move(setup));
}

}  // namespace traceglass::exporting
