// The tiles of a store, which anyone may have written.

#include "targets.hpp"
#include "tiles/tree_reader.hpp"

namespace traceglass::fuzz {
namespace {

// Stands in for the store's Parquet files. Each column is a block of its own, so that reading past
// it is caught.
class RowGroup {
 public:
  tiles::Rows load(uint64_t number) {
    if (number >= 64) throw InputError("there is no such row group");
    for (size_t i = 0; i < kSize; ++i) {
      ts_[i] = static_cast<int64_t>((number << 16) + i * i * i * i);
      dur_[i] = static_cast<int64_t>(i % 5) * 100 - 1;
    }
    return {.size = kSize, .ts = ts_.data(), .dur = dur_.data(), .value = values_.data()};
  }

 private:
  static constexpr size_t kSize = 12;
  std::vector<int64_t> ts_ = std::vector<int64_t>(kSize), dur_ = ts_;
  std::vector<double> values_ = std::vector<double>(kSize, 0.5);
};

template <class Summary>
void read_tree(std::string_view file, uint64_t root, const tiles::Window& window) {
  RowGroup group;
  tiles::TreeReader<Summary> reader(window);
  for (int segment = 0; segment < 2; ++segment) {
    reader.add_tree(file, root, [&](uint64_t number) { return group.load(number); });
  }
  reader.finish();
  std::vector<double> bins(7);
  tiles::count_starts<Summary>(file, root, window.start, window.end, bins);
  for (double count : bins) require(std::isfinite(count), "the overview holds numbers");
}

}  // namespace

// The file, then the request: the window's start and end, the root, the level and the kind of tree.
void fuzz_tiles(Input input) {
  constexpr size_t kRequestBytes = 8 + 8 + 2 + 1 + 1;
  if (input.content.size() < kRequestBytes) return;
  const std::string_view bytes = input.content.substr(0, input.content.size() - kRequestBytes);
  const std::vector<char> file(bytes.begin(), bytes.end());
  ByteReader request(input.content.substr(bytes.size()));
  tiles::Window window{request.get<int64_t>(), request.get<int64_t>(), 0};
  const auto root = request.get<uint16_t>();
  window.level = request.get<uint8_t>() % 63;
  if (input.variation & 1) window.first_row = input.variation / 2, window.end_row = 4;
  const auto read = request.get<uint8_t>() & 1 ? read_tree<tiles::Values> : read_tree<tiles::Marks>;
  read({file.data(), file.size()}, root, window);
}

}  // namespace traceglass::fuzz
