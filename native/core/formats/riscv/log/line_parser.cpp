#include "formats/riscv/log/line_parser.hpp"

#include "formats/riscv/log/cursor.hpp"

namespace traceglass::riscv {

bool LineParser::Stencil::read(std::string_view tail, Values& values) const {
  if (tail.size() != text.size()) return false;
  auto difference = [&](size_t at) {
    return (load<uint64_t>(&tail[at]) ^ load<uint64_t>(&text[at])) & load<uint64_t>(&mask[at]);
  };
  uint64_t differs = difference(tail.size() - 8);
  for (size_t at = 0; at + 8 < tail.size(); at += 8) differs |= difference(at);
  if (differs) return false;
  for (size_t slot = 0; slot < kSlots; ++slot) {
    if (!lengths[slot]) continue;
    const auto value = hex_of({&tail[starts[slot]], lengths[slot]});
    if (!value) return false;
    values[slot] = *value;
  }
  return true;
}

std::unique_ptr<LineParser::Stencil> LineParser::stencil_of(std::string_view text, const Tail& tail,
                                                            const Form& form) {
  auto stencil = std::make_unique<Stencil>(
      Stencil{&form, std::string(text), std::string(text.size(), '\xff')});
  for (size_t slot = 0; slot < kSlots; ++slot) {
    const std::string_view digits = tail.digits[slot];
    if (digits.empty()) continue;
    stencil->starts[slot] = static_cast<uint8_t>(digits.data() - text.data());
    stencil->lengths[slot] = static_cast<uint8_t>(digits.size());
    std::fill_n(&stencil->mask[stencil->starts[slot]], digits.size(), '\0');
  }
  return stencil;
}

const Form& LineParser::keep(Form form) {
  const uint64_t numbers[] = {
      form.pc, form.word ? *form.word : UINT64_MAX,
      static_cast<uint64_t>(form.layout) << 2 | uint64_t{form.has_wide_pc} << 1 | form.has_trapped};
  key_.assign(bytes_of(numbers));
  for (auto text : {form.mnemonic, form.operands}) key_.append(text).push_back('\n');
  append_effects_key(key_, form);
  const uint32_t index = keys_.intern(key_);
  if (index < forms_.size()) return forms_[index];
  form.id = form_count_++;
  for (auto* text : {&form.mnemonic, &form.operands, &form.source}) {
    if (!text->empty()) *text = keep(*text);
  }
  for (Effect& effect : form.effects) {
    if (!effect.name.empty()) effect.name = keep(effect.name);
  }
  return forms_.emplace_back(form);
}

Verdict LineParser::parse(std::string_view text, Line& line, std::vector<ExtraEffect>& extras) {
  Layout layout = Layout::rtl;
  std::string_view source;
  Verdict verdict = read_head(text, scale_, line, layout, source);
  if (verdict != Verdict::line || line.kind != Line::instruction) return verdict;

  std::unique_ptr<Stencil>* stencil = nullptr;
  const size_t size = line.text.size();
  if (layout != Layout::snitch && size >= kMinStencilBytes && size < kMaxStencilBytes) {
    // The PC, which may have "0x" and sixteen digits.
    const uint64_t hash = hash_bytes(line.text.substr(0, line.text[1] == 'x' ? 18 : 16), size);
    stencil = &stencils_[hash % kStencils];
    if (*stencil && (*stencil)->form->layout == layout &&
        (*stencil)->read(line.text, line.values)) {
      line.form = (*stencil)->form;
      return Verdict::line;
    }
  }

  Tail tail;
  if (verdict = read_tail(line.text, layout, tail); verdict != Verdict::line) return verdict;
  line.values = tail.values;
  line.first_extra = static_cast<uint32_t>(extras.size());
  line.extra_count = static_cast<uint32_t>(tail.extras.size());
  extras.insert(extras.end(), tail.extras.begin(), tail.extras.end());
  if (!tail.is_instruction) return line.kind = Line::effects, Verdict::line;
  tail.form.source = trimmed(source).substr(0, kMaxStencilBytes);
  line.form = &keep(tail.form);
  if (stencil && tail.extras.empty()) *stencil = stencil_of(line.text, tail, *line.form);
  return Verdict::line;
}

}  // namespace traceglass::riscv
