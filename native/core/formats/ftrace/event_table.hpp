// The stored table `kernel_events`.
//
// All types of event share its numbered columns: n0, n1... for numbers and t0, t1... for texts. A
// table for each type would make thousands of files. The site of a row says which field is where,
// as JSON in place of a file name; formats/ftrace/layouts.py reads that and gives each its name.
#pragma once

#include "formats/ftrace/record.hpp"
#include "ingest/builder.hpp"

namespace traceglass::ftrace {

class EventTable {
 public:
  explicit EventTable(Builder& builder);

  // Sets the layout's slots and site.
  void place(Layout& layout, std::string_view buffer_name);
  void add(TrackId track, const KernelRecord& record, SiteId comm);

 private:
  // Gives its place among the numbered columns, and adds it if it is new.
  size_t column_of(bool is_number, size_t ordinal);

  Builder& builder_;
  TableId table_;
  size_t fixed_columns_;
  RowPayload row_;
};

}  // namespace traceglass::ftrace
