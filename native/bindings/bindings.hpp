#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <vector>

#include "util/bytes.hpp"
#include "util/utf8.hpp"

namespace traceglass::bindings {

namespace nb = nanobind;

using Bind = void (*)(nb::module_&);

inline std::vector<Bind>& registry() {
  static std::vector<Bind> binds;
  return binds;
}

// Each file of bindings adds itself with: const bool registered = register_bindings(its_function);
inline bool register_bindings(Bind bind) { return registry().push_back(bind), true; }

template <class T>
using Array = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

inline std::string_view view_of(const Array<uint8_t>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Hands the memory to Python, as a NumPy array of bytes, without a copy.
inline nb::object to_python(Bytes&& bytes) {
  auto* owned = new Bytes(std::move(bytes));
  nb::capsule owner(owned, [](void* pointer) noexcept { delete static_cast<Bytes*>(pointer); });
  owned->reserve(1);
  return nb::cast(
      nb::ndarray<nb::numpy, uint8_t, nb::ndim<1>>(owned->data(), {owned->size()}, owner));
}

// Text from a trace may be any bytes.
inline nb::object text_or_none(std::string_view text) {
  if (text.empty()) return nb::none();
  std::string valid = valid_utf8(text);
  return nb::str(valid.data(), valid.size());
}

}  // namespace traceglass::bindings
