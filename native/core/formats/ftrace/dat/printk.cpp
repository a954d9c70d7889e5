#include "formats/ftrace/dat/printk.hpp"

namespace traceglass::ftrace {
namespace {

constexpr int64_t kMaxWidth = 256;

class Arguments {
 public:
  Arguments(Text bytes, ByteOrder order) : bytes_(bytes), order_(order) {}

  bool ok() const { return at_ <= bytes_.size(); }
  int64_t number(size_t size, bool is_signed) {
    const size_t alignment = std::min<size_t>(size, 4);
    at_ = (at_ + alignment - 1) / alignment * alignment + size;
    if (!ok()) return 0;
    const char* start = bytes_.data() + at_ - size;
    return is_signed ? order_.signed_number(start, size)
                     : static_cast<int64_t>(order_.number(start, size));
  }
  Text text() {
    const Text text = ok() ? until_nul(bytes_.substr(at_)) : Text();
    at_ += text.size() + 1;
    return text;
  }

 private:
  Text bytes_;
  ByteOrder order_;
  size_t at_ = 0;
};

struct Style {
  Text flags;
  int64_t width = 0, precision = -1;

  Style(Text written, Arguments& arguments) {
    flags = take_while(written, [](char c) { return contains("-+ #0", {&c, 1}); });
    auto count = [&] {
      return take(written, "*") ? arguments.number(4, true) : take_number(written).value_or(0);
    };
    width = std::clamp(count(), -kMaxWidth, kMaxWidth);
    if (take(written, ".")) precision = count();
  }

  void pad(std::string& out, size_t start, size_t zeros_at) const {
    const auto missing = static_cast<size_t>(
        std::max<int64_t>(0, std::abs(width) - static_cast<int64_t>(out.size() - start)));
    if (width < 0 || contains(flags, "-")) return void(out.append(missing, ' '));
    const bool has_zeros = zeros_at != kNowhere && contains(flags, "0");
    out.insert(has_zeros ? zeros_at : start, missing, has_zeros ? '0' : ' ');
  }
};

size_t size_of(Text length, size_t long_size) {
  if (length == "ll" || length == "L") return 8;
  if (length == "h" || length == "hh") return length == "h" ? 2 : 1;
  return length.empty() ? 4 : long_size;
}

// Gives where its digits start.
size_t append_integer(std::string& out, int64_t value, char kind, const Style& style) {
  const bool is_signed = kind == 'd' || kind == 'i', is_negative = is_signed && value < 0;
  const int base = (kind | 0x20) == 'x' ? 16 : kind == 'o' ? 8 : 10;
  if (is_negative || (is_signed && contains(style.flags, "+"))) out += is_negative ? '-' : '+';
  if (base != 10 && contains(style.flags, "#")) out += base == 16 ? "0x" : "0";
  char digits[24];
  const auto magnitude = static_cast<uint64_t>(is_negative ? wrapping_sub(0, value) : value);
  char* end = std::to_chars(digits, std::end(digits), magnitude, base).ptr;
  if (kind == 'X') std::transform(digits, end, digits, [](char c) { return c < 'a' ? c : c - 32; });
  const size_t start = out.size();
  const int64_t zeros = std::clamp<int64_t>(style.precision - (end - digits), 0, kMaxWidth);
  out.append(static_cast<size_t>(zeros), '0').append(digits, end);
  return start;
}

}  // namespace

Conversion take_conversion(Text& format, std::string& literal) {
  for (literal += take_until(format, '%'); take(format, "%"); literal += take_until(format, '%')) {
    literal += '%';
  }
  Conversion conversion{};
  conversion.flags =
      take_while(format, [](char c) { return is_digit(c) || contains("-+ #.*", {&c, 1}); });
  conversion.length = take_while(format, [](char c) { return contains("hlLzZt", {&c, 1}); });
  if (format.empty()) return conversion;
  conversion.kind = format[0];
  format.remove_prefix(1);
  if (conversion.kind == 'p') {
    conversion.extension = take_while(format, [](char c) { return is_letter(c) || is_digit(c); });
  }
  return conversion;
}

void append_printk(std::string& out, Text format, Text bytes, ByteOrder order, size_t long_size,
                   Addresses& addresses) {
  Arguments arguments(bytes, order);
  for (Conversion next; (next = take_conversion(format, out)).kind;) {
    const Style style(next.flags, arguments);
    const size_t start = out.size();
    size_t digits_at = kNowhere;
    // The kernel formats at once what a pointer points to, such as the address in %pI4.
    const bool is_address = next.kind == 'p' && !next.extension.starts_with("fw") &&
                            contains("sSfFxKe", next.extension.substr(0, 1));
    if (is_address) {
      const auto address = static_cast<uint64_t>(arguments.number(long_size, false));
      next.is_symbol() ? addresses.append_symbol(out, address, next.shows_offset())
                       : append_hex(out, address);
    } else if (next.kind == 's' || next.kind == 'p') {
      out += arguments.text().substr(0, static_cast<size_t>(style.precision));
    } else if (next.kind == 'c') {
      out += static_cast<char>(arguments.number(1, false));
    } else {
      const bool is_signed = next.kind == 'd' || next.kind == 'i';
      const int64_t value = arguments.number(size_of(next.length, long_size), is_signed);
      digits_at = append_integer(out, value, next.kind, style);
    }
    if (arguments.ok()) {
      style.pad(out, start, digits_at);
    } else {
      out.replace(start, kNowhere, "(missing)");
    }
  }
}

}  // namespace traceglass::ftrace
