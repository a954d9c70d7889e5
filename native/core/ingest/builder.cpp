#include "ingest/builder.hpp"

#include <algorithm>

namespace traceglass {

Builder::Builder(Resources given)
    : resources(std::move(given)),
      tables_(built_in_tables()),
      events_(resources),
      async_(resources),
      links_(resources) {
  stacks_.intern(bytes_of(Frame{UINT32_MAX, kNoSite}));  // kEmptyStack
}

StackId Builder::stack(StackId callers, SiteId frame) {
  return stacks_.intern(bytes_of(Frame{callers, frame}));
}

TableId Builder::declare_table(std::string name, const std::vector<Column>& fields,
                               Drawing drawing) {
  auto id = static_cast<TableId>(std::ranges::find(tables_, name, &Table::name) - tables_.begin());
  if (id <= kStacks) throw std::invalid_argument("the table name " + name + " is taken");
  if (id == tables_.size()) tables_.push_back(typed_table(std::move(name), fields, drawing));
  return id;
}

void Builder::report_out_of_range() {
  diagnostics.report({"time_out_of_range", Severity::warning,
                      "An event lies more than 2^62 ticks (146 years of nanoseconds) from zero "
                      "and was skipped"});
}

}  // namespace traceglass
