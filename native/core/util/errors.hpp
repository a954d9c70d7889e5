#pragma once

#include <stdexcept>

namespace traceglass {

// Input that cannot be read at all. The message gives the place and the cause; the caller adds the
// file's name. Damage that leaves something readable is a diagnostic instead.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace traceglass
