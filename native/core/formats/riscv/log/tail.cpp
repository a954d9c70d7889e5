#include "formats/riscv/log/tail.hpp"

#include <algorithm>

#include "formats/riscv/encoding.hpp"
#include "formats/riscv/isa.hpp"
#include "formats/riscv/log/cursor.hpp"

namespace traceglass::riscv {
namespace {

constexpr size_t kMaxTextBytes = 200;

bool is_value(std::string_view digits) {
  return !digits.empty() && digits.find_first_not_of("0123456789abcdefABCDEFxXzZ") == digits.npos;
}

std::string_view inside_brackets(std::string_view text) {
  const size_t open = text.find('(');
  if (open == text.npos || !text.ends_with(')')) return {};
  return text.substr(open + 1, text.size() - open - 2);
}

// Takes all before the mnemonic.
bool take_pc_and_word(Cursor& in, Layout layout, Form& form) {
  const std::string_view pc = without_0x(in.word());
  const auto address = hex_of(pc);
  const bool is_padded = layout != Layout::cva6_dasm;
  if (!address || (is_padded && pc.size() < 8)) return false;
  form.layout = layout;
  form.pc = *address;
  form.has_wide_pc = pc.size() > 8;
  if (layout == Layout::gvsoc_long) return true;
  if (layout == Layout::cva6_dasm || layout == Layout::cva6_log) in.word();  // the mode, or a flag
  if (layout == Layout::snitch && !in.rest().starts_with("DASM(")) return true;
  std::string_view word = in.word();
  const bool is_bare =
      layout == Layout::rtl || layout == Layout::gvsoc_short || layout == Layout::cva6_log;
  word = without_0x(is_bare ? word : inside_brackets(word));
  if (word.size() < 4 || !is_value(word)) return false;
  if (auto bits = hex_of(word)) form.word = static_cast<uint32_t>(*bits);
  form.has_trapped = in.take("(C)");
  if (in.rest().starts_with("DASM(")) in.word();
  return true;
}

// CVA6 marks results and operands alike, with the result first.
bool writes_a_register(const Form& form) {
  const Word word{expand(form.word.value_or(0), form.has_wide_pc ? 64 : 32)};
  if (word.opcode() == kStore || word.opcode() == kStoreFloat || word.opcode() == kBranch) {
    return false;
  }
  return word.rd() != 0 || word.opcode() == kLoadFloat ||
         (word.opcode() >= kMadd && word.opcode() <= kOpFloat);
}

// Where the name before the first = or : starts.
size_t start_of_effects(std::string_view text) {
  size_t at = text.find_first_of("=:");
  if (at == text.npos) return text.size();
  while (at && is_blank(text[at - 1])) --at;
  while (at && !is_blank(text[at - 1])) --at;
  return at;
}

// "x10=0000002a  x2:1000fff0  PA:1000fff4", or with CVA6's padding: "s0  :002a PA: 1000"
void read_marked_effects(std::string_view text, Tail& tail) {
  bool is_result = tail.form.layout == Layout::cva6_log && writes_a_register(tail.form);
  for (size_t mark; (mark = text.find_first_of("=:")) != text.npos; is_result = false) {
    const std::string_view name = trimmed(text.substr(0, mark).substr(start_of_effects(text)));
    const Access access = name == "PA"                     ? Access::address
                          : name == "load"                 ? Access::load
                          : name == "store"                ? Access::store
                          : text[mark] == '=' || is_result ? Access::write
                                                           : Access::read;
    Cursor in(text.substr(mark + 1));
    const std::string_view digits = without_0x(in.word());
    text = in.rest();
    // Simulators print whole registers, so fewer digits mean that the line was cut.
    if (name != "VA" && digits.size() >= 8 && is_value(digits)) tail.add(access, name, digits);
  }
}

// "x5  0x2a c768_mstatus 0x8 mem 0x1000 0x2a", where old versions write "x 5"
void read_commit_effects(Cursor in, Tail& tail) {
  while (!in.done()) {
    std::string_view name = in.word();
    if (name.size() == 1 && is_digit(in.peek()) && in.peek(1) != 'x') {
      static const std::string_view kNames =
          "x0x1x2x3x4x5x6x7x8x9f0f1f2f3f4f5f6f7f8f9";  // for a view without the blank
      const auto number = static_cast<size_t>(in.decimal().value_or(0) % 10);
      name = kNames.substr(2 * (number + (name == "f" ? 10 : 0)), 2);
    }
    if (!in.rest().starts_with("0x")) continue;  // a vector's settings
    const std::string_view digits = without_0x(in.word());
    if (!is_value(digits)) continue;
    tail.add(name == "mem" ? Access::address : Access::write, name, digits);
    if (name == "mem" && in.rest().starts_with("0x")) {
      tail.add(Access::store, {}, without_0x(in.word()));
    }
  }
}

// "{'source': 0x0, 'stall': 0x0, ...}". Newer releases give choices by name: 'source': 'SrcSnitch'.
class SnitchFields {
 public:
  explicit SnitchFields(std::string_view text) : text_(text) {}

  std::string_view digits(std::string_view quoted_name) const {
    const size_t at = text_.find(quoted_name);
    if (at == text_.npos) return {};
    Cursor in(text_.substr(at + quoted_name.size()));
    in.take(":");
    const std::string_view rest = without_0x(in.rest());
    return rest.substr(0, rest.find_first_of(",}"));
  }
  uint64_t operator[](std::string_view quoted_name) const {
    return hex_of(digits(quoted_name)).value_or(0);
  }
  // Nothing for x0.
  void add(Tail& tail, Access access, std::string_view number, std::string_view value) const {
    if (const uint64_t index = (*this)[number] % 32) {
      tail.add(access, register_name(static_cast<int>(index)), digits(value));
    }
  }
  // If it comes from a register.
  void add_operand(Tail& tail, std::string_view choice, std::string_view usual_register,
                   std::string_view value) const {
    const std::string_view chosen = digits(choice);
    if (chosen == "'RegRs1'") add(tail, Access::read, "'rs1'", value);
    if (chosen == "'RegRs2'") add(tail, Access::read, "'rs2'", value);
    if (chosen == "'RegRd'") add(tail, Access::read, "'rd'", value);
    if (hex_of(chosen) == 1u) add(tail, Access::read, usual_register, value);
  }

 private:
  std::string_view text_;
};

Verdict read_snitch(std::string_view text, Tail& tail) {
  const size_t fields_at = text.find("#;");
  if (fields_at == text.npos) return Verdict::malformed;
  const SnitchFields fields(text.substr(fields_at));
  const std::string_view source = fields.digits("'source'");
  if (source.empty()) return Verdict::malformed;
  // The others are views of an offloaded instruction, such as the FPU's.
  if (source != "'SrcSnitch'" && hex_of(source) != 0u) return Verdict::expected;
  if (fields.digits("'stall'").empty()) return Verdict::malformed;
  if (fields["'retire_load'"]) fields.add(tail, Access::writeback, "'lsu_rd'", "'ld_result_32'");
  if (fields["'retire_acc'"]) fields.add(tail, Access::writeback, "'acc_pid'", "'acc_pdata_32'");
  if (fields["'stall'"]) {
    tail.is_instruction = false;
    return tail.extras.empty() ? Verdict::expected : Verdict::line;
  }
  Cursor in(text.substr(0, fields_at));
  if (!take_pc_and_word(in, Layout::snitch, tail.form)) return Verdict::malformed;
  tail.form.mnemonic = in.word().substr(0, kMaxTextBytes);  // if spike-dasm has been over it
  tail.form.operands = trimmed(in.rest()).substr(0, kMaxTextBytes);
  const bool is_store = fields["'is_store'"];
  if (fields["'write_rd'"]) fields.add(tail, Access::write, "'rd'", "'writeback'");
  fields.add_operand(tail, "'opa_select'", "'rs1'", "'opa'");
  fields.add_operand(tail, "'opb_select'", "'rs2'", "'opb'");
  if (is_store) fields.add(tail, Access::read, "'rs2'", "'gpr_rdata_1'");
  if (is_store || fields["'is_load'"]) tail.add(Access::address, {}, fields.digits("'alu_result'"));
  return Verdict::line;
}

}  // namespace

void Tail::add(Access access, std::string_view name, std::string_view value_digits) {
  if (access != Access::read && access != Access::write && access != Access::writeback) name = {};
  name = name.substr(0, kMaxTextBytes);
  auto is_free = [&](Slot slot) { return form.effects[slot].access == Access::none; };
  Slot slot = access == Access::read      ? (is_free(kRead1) ? kRead1 : kRead2)
              : access == Access::write   ? kWritten
              : access == Access::address ? kAddress
                                          : kOther;
  if (!is_free(slot)) slot = kOther;
  if (!is_free(slot) || value_digits.size() > 16 || access == Access::writeback) {
    return extras.push_back({access, std::string(name), std::string(value_digits)});
  }
  const auto value = hex_of(value_digits);
  form.effects[slot] = {access, name, value.has_value()};
  values[slot] = value.value_or(0);
  if (value) digits[slot] = value_digits;
}

Verdict read_tail(std::string_view text, Layout layout, Tail& tail) {
  if (layout == Layout::snitch) return read_snitch(text, tail);
  Cursor in(text);
  Form& form = tail.form;
  if (!take_pc_and_word(in, layout, form)) return Verdict::malformed;
  if (layout == Layout::commit) return read_commit_effects(in, tail), Verdict::line;
  const bool may_be_bare = layout == Layout::spike || layout == Layout::cva6_dasm;
  if (!is_letter(in.peek()) && !(may_be_bare && in.done())) return Verdict::malformed;
  form.mnemonic = in.word().substr(0, kMaxTextBytes);
  const size_t effects_at = start_of_effects(in.rest());
  form.operands = trimmed(in.rest().substr(0, effects_at)).substr(0, kMaxTextBytes);
  read_marked_effects(in.rest().substr(effects_at), tail);
  return Verdict::line;
}

std::string_view from_mnemonic(std::string_view text, Layout layout) {
  if (layout == Layout::commit) return {};
  Cursor in(layout == Layout::snitch ? text.substr(0, text.find("#;")) : text);
  Form form;
  take_pc_and_word(in, layout, form);
  return in.rest();
}

}  // namespace traceglass::riscv
