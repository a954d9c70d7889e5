// The targets that are not imports.
#pragma once

#include "import.hpp"

namespace traceglass::fuzz {

void fuzz_cursor(Input input);
void fuzz_listener(Input input);
void fuzz_tiles(Input input);

}  // namespace traceglass::fuzz
