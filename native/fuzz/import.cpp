#include "import.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>

#include "ingest/segment.hpp"
#include "json/scanner.hpp"
#include "util/utf8.hpp"

namespace traceglass::fuzz {
namespace {

constexpr size_t kPieceBytes[] = {SIZE_MAX, SIZE_MAX, SIZE_MAX, SIZE_MAX, 1000, 333, 61, 7};

bool is_utf8(std::string_view text) {
  for (size_t at = 0, length; at < text.size(); at += length) {
    length = static_cast<uint8_t>(text[at]) < 0x80 ? 1 : utf8_length(text.substr(at));
    if (!length) return false;
  }
  return true;
}

bool is_json(std::string_view text) {
  const std::string padded = std::string(text) + std::string(json::Scanner::kPadding, '\0');
  json::Scanner scanner(padded.data(), padded.data() + text.size());
  std::string storage;
  std::string_view compact;
  return scanner.value(compact, storage) && !scanner.repairs && scanner.ran_out();
}

void check_texts(const Column& column, const ColumnData& data, size_t rows) {
  require(data.offsets.size() == 4 * (rows + 1), "a column has an offset for each row",
          column.name);
  std::string_view previous;
  for (size_t row = 0; row < rows; ++row) {
    const auto [start, end] = load<std::array<int32_t, 2>>(data.offsets.data() + 4 * row);
    const std::string_view text = data.values.view().substr(start, end - start);
    if (text.empty() || text == std::exchange(previous, text)) continue;
    require(is_utf8(text), "text is valid UTF-8", text);
    require(column.type != Type::json || is_json(text), "JSON is valid", text);
  }
}

Resources resources_for(const Input& input) {
  Resources resources{P_tmpdir};
  if (input.spills) resources.sort_bytes = 512;
  return resources;
}

}  // namespace

void require(bool holds, std::string_view what, std::string_view detail) {
  if (holds) return;
  std::fprintf(stderr, "SUMMARY: it does not hold that %s\n%s\n", std::string(what).c_str(),
               std::string(detail.substr(0, 500)).c_str());
  std::abort();
}

Input::Input(std::string_view bytes) : content(bytes.substr(0, bytes.size() - 1)) {
  const unsigned how = bytes.empty() ? 0 : static_cast<uint8_t>(bytes.back());
  variation = how & 7;
  piece_bytes = kPieceBytes[how >> 3 & 7];
  is_followed = how >> 6 & 1;
  spills = how >> 5 == 7;
}

std::string_view Input::take_until(char separator) {
  const std::string_view taken = content.substr(0, content.find(separator));
  content.remove_prefix(std::min(taken.size() + 1, content.size()));
  return taken;
}

void Input::feed_to(const std::function<void(std::string_view)>& feed) const {
  for (std::string_view rest = content; !rest.empty();) {
    // A copy of just this size, so that reading past a piece, or keeping it, is caught.
    const size_t size = std::min(piece_bytes, rest.size());
    const std::unique_ptr<char[]> piece(new char[size]);
    rest.remove_prefix(rest.copy(piece.get(), size));
    feed({piece.get(), size});
  }
}

MemoryFile::MemoryFile(std::string_view content) : fd(memfd_create("input", 0)) {
  overwrite(content);
}

void MemoryFile::overwrite(std::string_view content) const {
  require(pwrite(fd, content.data(), content.size(), 0) == std::ssize(content), "there is memory");
}

MemoryFile::~MemoryFile() { close(fd); }

std::optional<std::string> unpack_as_is(std::string_view, std::string_view packed) {
  return packed.empty() ? std::nullopt : std::optional(std::string(packed));
}

Import::Import(const Input& input) : builder(resources_for(input)) {}

std::unique_ptr<Decoder> Import::decoder(const std::string& name,
                                         std::map<std::string, std::string> options) {
  return decoders().at(name)({builder, std::move(options), unpack_as_is});
}

void Import::decode(Decoder& decoder, const Input& input, bool can_follow) {
  size_t fed = 0;
  bool is_due = can_follow && input.is_followed;
  input.feed_to([&](std::string_view piece) {
    decoder.feed(piece);
    fed += piece.size();
    if (2 * fed >= input.content.size() && std::exchange(is_due, false)) write_segment(false);
  });
  decoder.finish();
}

void Import::write_segment(bool is_last) {
  const BatchSink sink = [this](TableId table, Batch&& batch, size_t rows) {
    check(table, batch, rows);
  };
  Segment segment(builder, is_last);
  for (size_t part = 0; part < segment.part_count(); ++part) segment.write_part(part, sink);
  segment.finish(sink);
  segment.write_tail(sink);
  require(builder.clock.tick_numerator > 0 && builder.clock.tick_denominator > 0, "time goes on");
}

// Arrow takes these buffers on trust.
void Import::check(TableId table, const Batch& batch, size_t rows) const {
  const std::vector<Column>& columns = builder.tables().at(table).columns;
  require(batch.size() == columns.size(), "a batch has the columns of its table");
  for (size_t i = 0; i < columns.size(); ++i) {
    const Type type = columns[i].type;
    if (type == Type::text || type == Type::json) {
      check_texts(columns[i], batch[i], rows);
    } else {
      const size_t width = type == Type::boolean ? 1 : type == Type::int32 ? 4 : 8;
      require(batch[i].values.size() == width * rows, "a column is whole", columns[i].name);
    }
  }
}

}  // namespace traceglass::fuzz
