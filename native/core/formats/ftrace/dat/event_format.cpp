#include "formats/ftrace/dat/event_format.hpp"

#include "formats/ftrace/dat/printk.hpp"
#include "json/compact.hpp"

namespace traceglass::ftrace {
namespace {

constexpr size_t kMaxDigits = 20;

// For arrays of no fixed length, whose formats give only the name of the type. 0 if it is unknown.
size_t size_of_type(Text type, size_t long_size) {
  if (contains(type, "*")) return long_size;
  if (contains(type, "long long") || contains(type, "64")) return 8;
  if (contains(type, "long") || contains(type, "size_t") || contains(type, "cpumask"))
    return long_size;
  if (contains(type, "short") || contains(type, "16")) return 2;
  if (contains(type, "char") || contains(type, "8") || contains(type, "bool")) return 1;
  return contains(type, "32") || contains(type, "int") || contains(type, "pid_t") ? 4 : 0;
}

// The parts of a print format between its outermost commas.
std::vector<Text> split_arguments(Text text) {
  std::vector<Text> parts;
  size_t start = 0;
  int depth = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (is_quoted) {
      is_quoted = c != '"';
      i += c == '\\';
    } else if (c == ',' && depth == 0) {
      parts.push_back(trimmed(text.substr(start, i - start)));
      start = i + 1;
    } else {
      is_quoted = c == '"';
      depth += (c == '(' || c == '{') - (c == ')' || c == '}');
    }
  }
  parts.push_back(trimmed(text.substr(start)));
  return parts;
}

// The field, if the argument is one field and at most a cast.
Text field_in(Text argument) {
  take_last_while(argument, [](char c) { return c == ')' || is_blank(c); });
  const Text name = take_last_while(argument, is_word);
  return take_last(argument, "REC->") && !contains(argument, "REC") ? name : Text();
}

}  // namespace

EventFormat::EventFormat(const FormatFile& file, ByteOrder order, size_t long_size,
                         Addresses& addresses)
    : order_(order), long_size_(long_size), addresses_(addresses) {
  layout_.system = file.system;
  for (Text rest = file.text; !rest.empty();) {
    if (take(rest, "print fmt:")) layout_.print_format = trimmed(std::exchange(rest, {}));
    Text line = trimmed(take_until(rest, '\n'));
    if (take(line, "name:")) layout_.name = trimmed(line);
    if (take(line, "field:") || take(line, "field special:")) add_field(line);
  }
  apply_print_format();
  apply_special_cases();
  values_.resize(sources_.size());
}

// "char comm[16];	offset:8;	size:16;	signed:0;"
void EventFormat::add_field(Text line) {
  Text type = trimmed(take_until(line, ';'));
  const auto offset = number_after(line, "offset:"), size = number_after(line, "size:");
  if (!offset || !size || (*offset | *size) >> 24) return;
  Source source{static_cast<size_t>(*offset), static_cast<size_t>(*size)};
  source.is_signed = number_after(line, "signed:") == 1;
  const bool is_array = type.ends_with(']') && contains(type, "[");
  const int64_t length = is_array ? number_after(type.substr(type.rfind('[')), "[").value_or(0) : 0;
  if (is_array) type = type.substr(0, type.rfind('['));
  const Text name = take_last_while(type, is_word);
  if (name.starts_with("common_") && is_number_size(source.size)) {
    if (name == "common_pid") pid_ = source;
    if (name == "common_flags") flags_ = source;
    if (name == "common_preempt_count") preempt_count_ = source;
    if (source.offset < 8) return;
  }

  if (source.size == 0) source.place = Place::rest;
  if (source.size == 4 && take(type, "__data_loc")) source.place = Place::located;
  if (source.size == 4 && take(type, "__rel_loc")) source.place = Place::relative;
  FieldType result =
      source.size == 8 && !source.is_signed ? FieldType::unsigned64 : FieldType::integer;
  if (is_array || source.place != Place::fixed || !is_number_size(source.size)) {
    source.element_size = length > 0 && source.size && source.size % length == 0
                              ? source.size / length
                              : size_of_type(type, long_size_);
    if (!is_number_size(source.element_size)) source.element_size = 1, source.is_signed = false;
    const bool is_text =
        contains(type, "char") && !contains(type, "unsigned") && !contains(type, "*");
    source.reading = is_text ? Reading::text : Reading::list;
    const bool is_wide = source.element_size == 8 && !source.is_signed;
    result = is_text ? FieldType::text : is_wide ? FieldType::unsigneds : FieldType::integers;
  }
  layout_.fields.push_back({std::string(name), result});
  sources_.push_back(std::move(source));
}

EventFormat::Source* EventFormat::source_named(Text name) {
  const auto found = std::ranges::find(layout_.fields, name, &Field::name);
  return found == layout_.fields.end() ? nullptr : &sources_[found - layout_.fields.begin()];
}

void EventFormat::read_as(Text name, Reading reading, FieldType type) {
  Source* source = source_named(name);
  source->reading = reading;
  layout_.fields[source - sources_.data()].type = type;
}

// How the kernel prints a field tells addresses of code and of strings from other numbers.
void EventFormat::apply_print_format() {
  const std::vector<Text> parts = split_arguments(layout_.print_format);
  Text format = parts[0];
  std::string literal;
  for (size_t next = 1; next < parts.size(); ++next) {
    const Conversion conversion = take_conversion(format, literal);
    next += static_cast<size_t>(std::ranges::count(conversion.flags, '*'));
    if (!conversion.kind || next >= parts.size()) return;
    Text argument = parts[next];
    const bool is_located = take(argument, "__get_str(") || take(argument, "__get_rel_str(");
    const Text name = is_located ? take_while(argument, is_word) : field_in(argument);
    const Source* source = source_named(name);
    if (!source) continue;
    if (source->reading == Reading::number && source->size >= long_size_) {
      if (conversion.kind == 's') read_as(name, Reading::string, FieldType::text);
      if (!conversion.is_symbol()) continue;
      const auto reading = conversion.shows_offset() ? Reading::symbol_and_offset : Reading::symbol;
      read_as(name, reading, FieldType::text);
    } else if (source->element_size == 1 && conversion.kind == 's') {
      read_as(name, Reading::text, FieldType::text);
    }
  }
}

// The kernel prints ftrace's own events with code, not with their print formats.
void EventFormat::apply_special_cases() {
  if (layout_.system != "ftrace") return;
  const std::string& event = layout_.name;
  is_message_ = event == "print" || event == "bprint" || event == "bputs";
  auto is = [&](Text name, Reading reading) {
    return source_named(name) && source_named(name)->reading == reading;
  };
  for (Text name : {"ip", "parent_ip", "func"}) {
    if (is(name, Reading::number)) read_as(name, Reading::symbol, FieldType::text);
  }
  for (Text name : {"fmt", "str"}) {
    if (is(name, Reading::number)) read_as(name, Reading::string, FieldType::text);
  }
  if (event == "bprint" && is("fmt", Reading::string) &&
      source_named("buf") == source_named("fmt") + 1) {
    read_as("buf", Reading::printk, FieldType::text);
  }
  if (event == "raw_data" && is("buf", Reading::text))
    read_as("buf", Reading::list, FieldType::integers);
  if (event == "kernel_stack" && is("caller", Reading::list) && is("size", Reading::number)) {
    source_named("caller")->place = Place::rest;
    read_as("caller", Reading::symbols, FieldType::texts);
    count_field_ = source_named("size") - sources_.data();
  }
}

std::optional<Text> EventFormat::bytes_of(const Source& source, Text payload) const {
  size_t offset = source.offset, size = source.size;
  if (source.place == Place::rest) size = payload.size() - std::min(offset, payload.size());
  if (offset + size > payload.size()) return std::nullopt;
  if (source.place > Place::rest) {
    const uint64_t location = order_.number(payload.data() + offset, 4);
    offset = (location & 0xffff) + (source.place == Place::relative ? offset + 4 : 0);
    size = location >> 16;
    if (offset + size > payload.size()) return std::nullopt;
  }
  return Text(payload.data() + offset, size);
}

Text EventFormat::list_of(Source& source, Text bytes, size_t index) {
  const size_t size = source.element_size;
  size_t count = bytes.size() / size;
  if (source.reading == Reading::symbols && count_field_ < index) {
    count = std::min(count, static_cast<size_t>(values_[*count_field_].number));
  }
  auto element = [&](size_t i) { return number(source, bytes.data() + i * size, size); };
  if (source.reading == Reading::symbols) {
    // Before Linux 5.2, a stack may end with an address of all ones.
    const uint64_t end_mark = UINT64_MAX >> (64 - 8 * size);
    json::Writer out;
    out.open('[');
    for (size_t i = 0; i < count && static_cast<uint64_t>(element(i)) != end_mark; ++i) {
      source.text.clear();
      addresses_.append_symbol(source.text, static_cast<uint64_t>(element(i)), false);
      out.text(source.text);
    }
    return source.text = out.close(']').view();
  }
  // Every system call has such a list, so its digits are written in place.
  source.text.resize(std::max(source.text.size(), count * (kMaxDigits + 1) + 2));
  char* at = source.text.data();
  *at++ = '[';
  for (size_t i = 0; i < count; ++i) {
    if (i) *at++ = ',';
    at = source.is_signed ? std::to_chars(at, at + kMaxDigits, element(i)).ptr
                          : std::to_chars(at, at + kMaxDigits, uint64_t(element(i))).ptr;
  }
  *at++ = ']';
  return {source.text.data(), at};
}

Text EventFormat::text_of(Source& source, Text bytes, size_t index) {
  if (source.reading == Reading::text) return until_nul(bytes);
  if (source.reading == Reading::list || source.reading == Reading::symbols) {
    return list_of(source, bytes, index);
  }
  source.text.clear();
  if (source.reading == Reading::printk) {
    append_printk(source.text, values_[index - 1].text, bytes, order_, long_size_, addresses_);
    return source.text;
  }
  const uint64_t address = bytes.empty() ? 0 : order_.number(bytes.data(), bytes.size());
  if (source.reading != Reading::string) {
    addresses_.append_symbol(source.text, address, source.reading == Reading::symbol_and_offset);
  } else if (const std::string* known = addresses_.string_at(address)) {
    return *known;
  } else {
    append_hex(source.text, address);
  }
  return source.text;
}

bool EventFormat::decode(Text payload, KernelRecord& record) {
  bool is_whole = true;
  auto number_of = [&](const Source& source) -> int64_t {
    if (source.offset + source.size > payload.size()) return is_whole = false;
    return number(source, payload.data() + source.offset, source.size);
  };
  record.pid = static_cast<int32_t>(number_of(pid_));
  record.flags =
      static_cast<int32_t>((number_of(flags_) & 0xff) | (number_of(preempt_count_) & 0xff) << 8);
  for (size_t i = 0; i < sources_.size(); ++i) {
    Source& source = sources_[i];
    if (source.reading == Reading::number) {
      values_[i].number = number_of(source);
    } else {
      const auto bytes = bytes_of(source, payload);
      is_whole &= bytes.has_value();
      values_[i].text = text_of(source, bytes.value_or(Text()), i);
    }
  }
  if (is_message_ && !values_.empty()) take_last(values_.back().text, "\n");
  record.values = values_.data();
  return is_whole;
}

}  // namespace traceglass::ftrace
