#pragma once

#include "formats/ftrace/record.hpp"

namespace traceglass::ftrace {

// Sets the meaning and the operands. An event that lacks a field that it needs means nothing.
void find_meaning(Layout& layout);

}  // namespace traceglass::ftrace
