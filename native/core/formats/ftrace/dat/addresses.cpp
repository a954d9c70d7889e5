#include "formats/ftrace/dat/addresses.hpp"

namespace traceglass::ftrace {
namespace {

// The table gives no sizes. An address this far past a symbol belongs to something else.
constexpr uint64_t kMaxFunctionBytes = 1 << 20;

}  // namespace

// "ffffffff81000000 T _stext", and then perhaps a tab and "[module]".
void Addresses::load_symbols() {
  has_symbols_ = true;
  if (contents_.read_symbols) symbol_text_ = contents_.read_symbols();
  for (Text rest = symbol_text_; !rest.empty();) {
    Text line = take_until(rest, '\n');
    const auto address = take_number<uint64_t>(line, 16);
    if (address.value_or(0) == 0 || line.size() < 4 || (line[1] | 0x20) == 'a') continue;
    line.remove_prefix(3);
    if (line[0] != '$') symbols_.push_back({*address, take_until(line, '\t')});  // $x: Arm's marks
  }
  if (!std::ranges::is_sorted(symbols_, {}, &Symbol::address)) {
    std::ranges::stable_sort(symbols_, {}, &Symbol::address);
  }
  auto are_aliases = [](const Symbol& a, const Symbol& b) { return a.address == b.address; };
  symbols_.erase(std::unique(symbols_.begin(), symbols_.end(), are_aliases), symbols_.end());
  symbols_.insert(symbols_.begin(), {0, {}});
  symbols_.push_back({UINT64_MAX, {}});
}

void Addresses::append_symbol(std::string& out, uint64_t address, bool with_offset) {
  if (!has_symbols_) load_symbols();
  uint32_t& at = recent_[(address >> 4) % recent_.size()];
  if (address < symbols_[at].address || address >= symbols_[at + 1].address) {
    const auto next = std::ranges::upper_bound(symbols_.begin(), symbols_.end() - 1, address, {},
                                               &Symbol::address);
    at = static_cast<uint32_t>(next - symbols_.begin() - 1);
  }
  const uint64_t offset = address - symbols_[at].address;
  if (at == 0 || offset >= kMaxFunctionBytes) return append_hex(out, address);
  out += symbols_[at].name;
  if (with_offset) append_hex(out += '+', offset);
}

// 0xffffffff82200000 : "load: %d\n"
void Addresses::load_strings() {
  has_strings_ = true;
  for (Text rest = contents_.printk_formats; !rest.empty();) {
    Text line = take_until(rest, '\n');
    const auto address = take_literal(line);
    line = after(line, "\"");
    take_last(line, "\"");
    if (!address) continue;
    std::string& text = strings_[static_cast<uint64_t>(*address)] = {};
    for (size_t i = 0; i < line.size(); ++i) {
      const bool is_escape =
          line[i] == '\\' && i + 1 < line.size() && contains("nt\"", line.substr(i + 1, 1));
      const char c = line[i += is_escape];
      text += !is_escape ? c : c == 'n' ? '\n' : c == 't' ? '\t' : c;
    }
  }
}

const std::string* Addresses::string_at(uint64_t address) {
  if (!has_strings_) load_strings();
  const auto found = strings_.find(address);
  return found == strings_.end() ? nullptr : &found->second;
}

}  // namespace traceglass::ftrace
