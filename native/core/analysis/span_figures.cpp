#include "analysis/span_figures.hpp"

#include <algorithm>
#include <charconv>

#include "json/scanner.hpp"

namespace traceglass::analysis {
namespace {

int64_t amount(std::string_view written, int64_t otherwise) {
  int64_t value = -1;
  std::from_chars(written.data(), written.data() + written.size(), value);
  return value < 0 ? otherwise : value;
}

template <class ReadValue>
bool read_members(json::Scanner& scanner, std::string& storage, ReadValue read_value) {
  if (!scanner.accept('{')) return false;
  if (scanner.accept('}')) return true;
  do {
    std::string_view key;
    if (!scanner.text(key, storage) || !scanner.accept(':') || !read_value(key)) return false;
  } while (scanner.accept(','));
  return scanner.accept('}');
}

}  // namespace

const SpanFigures& SpanFigureReader::read(std::string_view args) {
  figures_.off_cpu = -1, figures_.skipped = 0, figures_.tags = 0;
  figures_.tag_ns.clear();
  if (args.empty()) return figures_;
  padded_.assign(args).append(json::Scanner::kPadding, '\0');
  json::Scanner scanner(padded_.data(), padded_.data() + args.size());
  std::string_view value;
  read_members(scanner, key_storage_, [&](std::string_view key) {
    if (key == "tag_ns" && *scanner.at == '{') {
      return read_members(scanner, key_storage_, [&](std::string_view tag) {
        if (!scanner.text(value, value_storage_)) return false;
        return figures_.tag_ns.emplace_back(tag_of(tag), amount(value, 0)), true;
      });
    }
    const bool is_text = *scanner.at == '"';
    if (!scanner.text(value, value_storage_)) return false;
    if (key == "off_cpu_ns") figures_.off_cpu = amount(value, -1);
    if (key == "skipped" || key == "skipped_at_least") {
      figures_.skipped = std::max(figures_.skipped, amount(value, 0));
    }
    if (key == "tag" && is_text && !value.empty()) figures_.tags = 1u << tag_of(value);
    return true;
  });
  return figures_;
}

uint32_t SpanFigureReader::tag_of(std::string_view name) {
  auto known = std::ranges::find(tags_, name);
  if (known != tags_.end()) return known - tags_.begin();
  if (tags_.size() + 1 == kMaxTags) return has_more_tags_ = true, kMaxTags - 1;
  tags_.emplace_back(name);
  return tags_.size() - 1;
}

std::vector<std::string> SpanFigureReader::tag_names() const {
  std::vector<std::string> names = tags_;
  if (has_more_tags_) names.emplace_back("(others)");
  return names;
}

void Absences::add(int64_t from, int64_t to) {
  int64_t total = 0;
  if (!stretches_.empty()) {
    const Stretch& last = stretches_.back();
    from = std::max(from, last.to);
    total = last.total_before + last.to - last.from;
  }
  if (to > from) stretches_.push_back({from, to, total});
}

int64_t Absences::before(int64_t time) const {
  auto next = std::ranges::upper_bound(stretches_, time, {}, &Stretch::from);
  if (next == stretches_.begin()) return 0;
  const Stretch& last = next[-1];
  return last.total_before + std::min(time, last.to) - last.from;
}

}  // namespace traceglass::analysis
