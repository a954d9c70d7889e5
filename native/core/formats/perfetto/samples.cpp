#include "formats/perfetto/samples.hpp"

#include <charconv>

namespace traceglass::perfetto {
namespace {

enum SampleField : uint64_t { kSampledPid = 2, kSampledTid = 3, kSampledStack = 4 };
enum FrameField : uint64_t { kFunctionName = 2, kMapping = 3, kPcInMapping = 4 };
constexpr uint64_t kFrameIds = 2, kPathIds = 7;

}  // namespace

SiteId Samples::site_of_frame(uint64_t id, Interned& interned) {
  const auto [known, is_new] = frames_.try_emplace(id);
  if (!is_new) return known->second;
  const std::string_view frame = interned.get(Interned::kFrames, id);
  const Field name_id = field_of(frame, kFunctionName);
  std::string name(name_id.value ? interned.get(Interned::kFunctionNames, name_id.value) : "");
  // The profiler found no symbol: "libc.so+0x1f00".
  if (name.empty() && !frame.empty()) {
    const std::string_view mapping =
        interned.get(Interned::kMappings, field_of(frame, kMapping).value);
    field_of(mapping, kPathIds).for_each_value(Wire::varint, [&](uint64_t part) {
      if (part) name = interned.get(Interned::kMappingPaths, part);
    });
    char digits[16];
    const uint64_t pc = field_of(frame, kPcInMapping).value;
    name.append("+0x").append(digits, std::to_chars(digits, std::end(digits), pc, 16).ptr);
  }
  return known->second = sites_.intern({name.empty() ? "(unknown)" : name});
}

bool Samples::add(std::string_view message, int64_t ts, Interned& interned) {
  const Field stack_id = field_of(message, kSampledStack);
  if (!stack_id.number) return false;
  std::shared_ptr<Stack>& stack = stacks_[stack_id.value];
  if (!stack) {
    stack = std::make_shared<Stack>();
    for_each_field(interned.get(Interned::kCallstacks, stack_id.value), [&](const Field& field) {
      if (field.number != kFrameIds) return;
      field.for_each_value(
          Wire::varint, [&](uint64_t id) { stack->frames.push_back(site_of_frame(id, interned)); });
    });
  }
  waiting_.push_back({ts, field_of(message, kSampledPid).integer(),
                      field_of(message, kSampledTid).integer(), stack});
  return true;
}

void Samples::commit(Builder& builder) {
  if (waiting_.empty()) return;
  const std::vector<SiteId> site_ids = builder.sites.intern_all(sites_);
  for (const auto& [ts, pid, tid, stack] : std::exchange(waiting_, {})) {
    for (SiteId frame : std::exchange(stack->frames, {})) {
      stack->id = builder.stack(stack->id, site_ids[frame]);
    }
    builder.add(builder.tracks.thread(builder.tracks.process({pid}), {tid}),
                {.kind = Kind::sample, .ts = ts, .value = stack->id});
  }
  sites_.clear();
  frames_.clear();
}

}  // namespace traceglass::perfetto
