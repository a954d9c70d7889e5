#include "formats/perfetto/annotations.hpp"

#include <charconv>
#include <vector>

#include "json/scanner.hpp"

namespace traceglass::perfetto {
namespace {

enum AnnotationField : uint64_t {
  kKeyId = 1,
  kBool = 2,
  kUnsigned = 3,
  kInteger = 4,
  kDouble = 5,
  kString = 6,
  kPointer = 7,
  kNested = 8,
  kJson = 9,
  kKey = 10,
  kDictionaryEntry = 11,
  kArrayValue = 12,
  kStringId = 17,
};

constexpr int kMaxDepth = 64;

void write_json(json::Writer& out, std::string_view text) {
  std::string padded(text), storage;
  padded.append(1, ' ').append(json::Scanner::kPadding, '\0');
  json::Scanner scanner(padded.data(), padded.data() + text.size() + 1);
  std::string_view compact;
  bool is_valid = scanner.value(compact, storage) && (scanner.skip_space(), scanner.ran_out());
  is_valid ? out.raw(compact) : out.text(text);
}

// The older form of dictionaries and arrays.
void write_nested(json::Writer& out, std::string_view nested, int depth) {
  const uint64_t type = depth < kMaxDepth ? field_of(nested, 1).value : 0;
  std::vector<std::string_view> keys, values;
  Field scalar{};
  for_each_field(nested, [&](const Field& field) {
    if (field.number == 2) keys.push_back(field.bytes);
    if (field.number == 3 || field.number == 4) values.push_back(field.bytes);
    if (field.number >= 5) scalar = field;
  });
  if (type == 1 || type == 2) {
    out.open(type == 1 ? '{' : '[');
    for (size_t i = 0; i < values.size(); ++i) {
      if (type == 1) out.key(i < keys.size() ? keys[i] : "");
      write_nested(out, values[i], depth + 1);
    }
    out.close(type == 1 ? '}' : ']');
    return;
  }
  scalar.number == 5   ? out.integer(scalar.integer())
  : scalar.number == 6 ? out.real(scalar.real())
  : scalar.number == 7 ? out.boolean(scalar.value)
  : scalar.number == 8 ? out.text(scalar.bytes)
                       : out.raw("null");
}

void write(json::Writer& out, Interned& interned, std::string_view annotation, bool is_member,
           int depth) {
  std::string_view name;
  Field value{};
  for_each_field(annotation, [&](const Field& field) {
    if (field.number == kKey) {
      name = field.bytes;
    } else if (field.number == kKeyId) {
      name = interned.get(Interned::kAnnotationNames, field.value);
    } else {
      value = field;
    }
  });
  if (is_member) out.key(name);
  switch (depth < kMaxDepth ? value.number : 0) {
    case kBool:
      return void(out.boolean(value.value));
    case kUnsigned:
      return void(out.unsigned_integer(value.value));
    case kInteger:
      return void(out.integer(value.integer()));
    case kDouble:
      return void(out.real(value.real()));
    case kString:
      return void(out.text(value.bytes));
    case kStringId:
      return void(out.text(interned.get(Interned::kAnnotationStrings, value.value)));
    case kPointer: {
      char hex[18] = {'0', 'x'};
      return void(out.text({hex, std::to_chars(hex + 2, std::end(hex), value.value, 16).ptr}));
    }
    case kJson:
      return write_json(out, value.bytes);
    case kNested:
      return write_nested(out, value.bytes, depth);
    case kDictionaryEntry:
    case kArrayValue: {
      const bool is_object = value.number == kDictionaryEntry;
      out.open(is_object ? '{' : '[');
      for_each_field(annotation, [&](const Field& field) {
        if (field.number == value.number) write(out, interned, field.bytes, is_object, depth + 1);
      });
      return void(out.close(is_object ? '}' : ']'));
    }
    default:
      out.raw("null");
  }
}

}  // namespace

void Interned::add(std::string_view interned_data) {
  for_each_field(interned_data, [&](const Field& entry) {
    if (entry.number > kAnnotationStrings) return;
    const bool is_message = entry.number == kSourceLocations || entry.number == kFrames ||
                            entry.number == kCallstacks || entry.number == kMappings;
    entries_[key(entry.number, field_of(entry.bytes, 1).value)] =
        is_message ? entry.bytes : field_of(entry.bytes, 2).bytes;
  });
}

std::string_view Interned::get(Table table, uint64_t id) {
  auto found = entries_.find(key(table, id));
  misses += found == entries_.end();
  return found == entries_.end() ? std::string_view() : found->second;
}

void write_annotation(json::Writer& out, Interned& interned, std::string_view annotation) {
  write(out, interned, annotation, true, 0);
}

}  // namespace traceglass::perfetto
