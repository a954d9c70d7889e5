#include "formats/ftrace/meanings.hpp"

#include "formats/ftrace/scanning.hpp"

namespace traceglass::ftrace {
namespace {

// An operand is a number, unless it starts with $ for text or * for either. ? makes it optional.
struct Rule {
  Text event;  // a leading * stands for any text
  Meaning meaning;
  Text operands;
};

using enum Meaning;
constexpr Rule kRules[] = {
    {"sched_switch", context_switch,
     "prev_pid $prev_comm *prev_state next_pid $next_comm next_prio"},
    {"sched_wakeup", wakeup, "pid $comm prio? target_cpu?"},
    {"sched_wakeup_new", wakeup, "pid $comm prio? target_cpu?"},
    {"sched_waking", waking, "pid $comm prio? target_cpu?"},
    {"task_rename", rename, "pid? $newcomm"},
    {"task_newtask", new_task, "pid $comm clone_flags?"},
    {"sched_process_fork", new_task, "child_pid $child_comm"},
    {"irq_handler_entry", irq_entry, "irq $name?"},
    {"irq_handler_exit", irq_exit, "irq"},
    {"softirq_entry", softirq_entry, "vec"},
    {"softirq_exit", softirq_exit, "vec"},
    {"ipi_entry", vector_entry, "number? $reason?"},
    {"ipi_exit", vector_exit, ""},
    {"cpu_frequency", frequency, "state cpu_id?"},
    {"cpu_idle", idle, "state cpu_id?"},
    {"clock_set_rate", clock_rate, "state $name"},
    {"clk_set_rate", clock_rate, "rate $name"},
    {"print", mark, "$buf"},
    {"tracing_mark_write", mark, "$buf"},
    {"funcgraph_entry", call_entry, "$func depth"},
    {"funcgraph_exit", call_exit, "$func? depth calltime? rettime? duration?"},
    {"*_entry", vector_entry, "vector"},  // x86's timer, rescheduling and call interrupts
    {"*_exit", vector_exit, "vector"},
};

bool bind(Layout& layout, Text operands) {
  layout.operands.fill(kUnknown);
  for (size_t i = 0; !operands.empty(); ++i) {
    Text name = take_until(operands, ' ');
    const bool is_optional = take_last(name, "?"), is_text = take(name, "$"),
               is_any = take(name, "*");
    const auto found = std::ranges::find_if(layout.fields, [&](const Field& field) {
      return field.name == name &&
             (is_any || (is_text ? field.type == FieldType::text : field.is_number()));
    });
    if (found == layout.fields.end() && !is_optional) return false;
    if (found != layout.fields.end()) {
      layout.operands[i] = static_cast<int32_t>(found - layout.fields.begin());
    }
  }
  return true;
}

}  // namespace

void find_meaning(Layout& layout) {
  for (auto [event, meaning, operands] : kRules) {
    const bool is_named = take(event, "*") ? layout.name.ends_with(event) : layout.name == event;
    if (is_named && bind(layout, operands)) return void(layout.meaning = meaning);
  }
}

}  // namespace traceglass::ftrace
