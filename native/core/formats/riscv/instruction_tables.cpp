#include "formats/riscv/instruction_tables.hpp"

namespace traceglass::riscv {
namespace {

using enum Type;

const std::vector<Column> kInstructionFields = {
    {"dur", int64},          {"cycle", int64},      {"cycles", int64},       {"read1_bits", int64},
    {"written_bits", int64}, {"read2_bits", int64}, {"address_bits", int64}, {"other_bits", int64}};
struct InstructionRow {
  int64_t dur, cycle, cycles;
  Values values;
};

const std::vector<Column> kCodeFields = {
    {"pc", int64},          {"word", int64},          {"length", int32},    {"next_pc", int64},
    {"transfer", text},     {"mnemonic", text},       {"operands", text},   {"base_mnemonic", text},
    {"class", text},        {"function", text},       {"inlined", text},    {"file", text},
    {"line", int32},        {"frames", text},         {"read1", text},      {"written", text},
    {"read2", text},        {"other", text},          {"other_kind", text}, {"logged_slots", int32},
    {"known_slots", int32}, {"written_number", int32}};

const std::vector<Column> kExtraFields = {
    {"cycle", int64}, {"kind", text}, {"register", text}, {"digits", text}};

constexpr uint32_t kNone = UINT32_MAX;

// Innermost first, as symbolizers print them.
std::string frames_json(const std::vector<SourceFrame>& frames) {
  json::Writer out;
  out.open('[');
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    out.open('{').key("function").text(frame->function);
    if (!frame->file.empty()) out.key("file").text(frame->file);
    if (frame->line) out.key("line").integer(frame->line);
    out.close('}');
  }
  return std::string(out.close(']').view());
}

template <class T>
T& grown_to(std::vector<T>& items, size_t index, const T& blank) {
  if (index >= items.size()) items.resize(index + 1, blank);
  return items[index];
}

}  // namespace

InstructionTables::InstructionTables(Builder& builder, Program& program, Rows rows,
                                     bool labels_by_pc)
    : builder_(builder),
      program_(program),
      rows_(rows),
      labels_by_pc_(labels_by_pc),
      instructions_(builder.declare_table("instructions", kInstructionFields, Drawing::spans)),
      code_(builder.declare_table("riscv_code_lookup", kCodeFields)),
      extra_effects_(builder.declare_table("riscv_extra_effects", kExtraFields)) {}

void InstructionTables::add(TrackId core, const Execution& run, int64_t dur, int64_t cycles,
                            Transfer transfer, const Instruction* next) {
  const Way way{run.instruction->id, effects_id(*run.effects), next ? next->id : kNone,
                static_cast<uint32_t>(transfer)};
  Known& latest = grown_to(latest_, way.instruction, {});
  if (latest.site == kNoSite || latest.way != way) latest = {way, site_of(way, core, run, next)};
  const InstructionRow row{dur, run.cycle, cycles, run.values};
  // Fields that are left off a row are zero, which saves a fifth of what the sorter spills.
  size_t size = sizeof row;
  for (size_t slot = kSlots; slot-- && !row.values[slot];) size -= sizeof(uint64_t);
  builder_.add(track_of(core, run),
               {Kind::row, run.ts, instructions_, latest.site, bytes_of(row).substr(0, size)});
}

void InstructionTables::add_extra(TrackId core, const Execution& run, const ExtraEffect& effect) {
  row_.clear().int64(run.cycle).text(kAccessNames[static_cast<size_t>(effect.access)]);
  row_.text(effect.name).text(effect.digits);
  builder_.add(track_of(core, run), row_.event(extra_effects_, run.ts));
}

uint32_t InstructionTables::effects_id(const Form& form) {
  uint32_t& id = grown_to(effects_by_form_, form.id, kNone);
  if (id == kNone) {
    std::string key;
    append_effects_key(key, form);
    id = effects_.intern(key);
  }
  return id;
}

SiteId InstructionTables::site_of(const Way& way, TrackId core, const Execution& run,
                                  const Instruction* next) {
  const uint32_t index = ways_.intern(bytes_of(way));
  if (index == sites_.size()) {
    sites_.push_back(describe(core, run, static_cast<Transfer>(way.transfer), next));
  }
  return sites_[index];
}

std::vector<SourceFrame> InstructionTables::frames_of(const Execution& run) {
  const Instruction& instruction = *run.instruction;
  if (instruction.function) return instruction.location.frames;
  // Without a symbol, an instruction stays with the function that first ran it.
  FunctionId& function = grown_to(unnamed_functions_, instruction.id, kNoFunction);
  if (!function) function = run.function;
  const SourceFrame outer{std::string(program_.name_of(function)), {}},
      &logged = instruction.logged;
  if (logged.function.empty()) return {outer};
  return logged.function == outer.function ? std::vector{logged} : std::vector{outer, logged};
}

SiteId InstructionTables::describe(TrackId core, const Execution& run, Transfer transfer,
                                   const Instruction* next) {
  const Instruction& it = *run.instruction;
  const std::vector<SourceFrame> frames = frames_of(run);
  std::string label = labels_by_pc_ ? address_text(it.pc).substr(2) + " - " : "";
  label.append(it.mnemonic).append(it.operands.empty() ? "" : " ").append(it.operands);
  const SiteId site =
      builder_.sites.add({.name = label, .category = it.kind->name, .color = it.kind->color});

  const auto& effects = run.effects->effects;
  int32_t logged = 0, known = 0;
  for (int slot = 0; slot < kSlots; ++slot) {
    logged |= (effects[slot].access != Access::none) << slot;
    known |= effects[slot].is_known << slot;
  }
  row_.clear().int64(static_cast<int64_t>(it.pc)).int64(it.word ? int64_t{*it.word} : -1);
  row_.int32(it.length).int64(next ? static_cast<int64_t>(next->pc) : -1);
  row_.text(kTransferNames[static_cast<size_t>(transfer)]);
  row_.text(it.mnemonic).text(it.operands).text(it.base_mnemonic).text(it.kind->name);
  row_.text(frames.front().function).text(frames.back().function).text(frames.back().file);
  row_.int32(static_cast<int32_t>(frames.back().line)).text(frames_json(frames));
  for (Slot slot : {kRead1, kWritten, kRead2, kOther}) row_.text(effects[slot].name);
  row_.text(kAccessNames[static_cast<size_t>(effects[kOther].access)]).int32(logged).int32(known);
  row_.int32(register_number(effects[kWritten].name).value_or(0));
  builder_.add(core, row_.event(code_, run.ts, site));
  return site;
}

TrackId InstructionTables::track_of(TrackId core, const Execution& run) {
  if (rows_ == Rows::core) return core;
  auto [known, is_new] = row_tracks_.try_emplace(uint64_t{core} << 32 | run.instruction->id);
  if (is_new) {
    const std::vector<SourceFrame> frames = frames_of(run);
    const SourceFrame& frame = rows_ == Rows::function ? frames.front() : frames.back();
    known->second = builder_.tracks.child(core, "function", frame.function);
    builder_.tracks[known->second].sort_index = known->second;  // in the order that they first ran
  }
  return known->second;
}

}  // namespace traceglass::riscv
