// Domains and string handles, and the recorder's call sites that they make together.
#pragma once

#include <traceglass.h>

#include <string_view>

#include "abi.hpp"
#include "opencv.hpp"

namespace itt {

// A name within a domain.
struct Name {
  const Domain* domain;
  tg_rt_site* site;
  OpenCvName opencv;
  const Name* next;  // of the same string handle
};

const Name& find_name(const Domain* domain, StringHandle* handle);

inline const Name& name_of(const Domain* domain, StringHandle* handle) {
  const void* latest = handle ? __atomic_load_n(&handle->extra2, __ATOMIC_ACQUIRE) : nullptr;
  const auto* name = static_cast<const Name*>(latest);
  return name && name->domain == domain ? *name : find_name(domain, handle);
}

Domain* domain_create(const char* name);
StringHandle* handle_of(std::string_view text);
// The symbol at that address, or the address.
StringHandle* handle_of_function(const void* function);

inline const char* text_of(const StringHandle* handle) {
  return handle && handle->text ? handle->text : "unnamed";
}
inline const char* text_of(const Domain* domain) {
  return domain && domain->name ? domain->name : "itt";
}

tg_rt_site* make_site(const char* name, const char* category, const char* tag = nullptr);

// "1" or "1:2:3", as it is shown in arguments.
struct IdText {
  explicit IdText(const Id& id);
  char text[3 * 21];
};

}  // namespace itt
