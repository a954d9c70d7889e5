#include "names.hpp"

#include <cxxabi.h>
#include <dlfcn.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "api.hpp"
#include "formats/opencv/signature.hpp"
#include "registry.hpp"

namespace itt {
namespace {

constinit Registry<Domain, 256> domains;
constinit Registry<StringHandle, 1 << 14> handles;
constinit Registry<StringHandle*, 1024> functions;

StringHandle* string_handle_create(const char* text) { return text ? handle_of(text) : nullptr; }

Name describe(const Domain* domain, const char* text) {
  if (!is_opencv(text_of(domain))) return {domain, make_site(text, text_of(domain)), {}, nullptr};
  const OpenCvName opencv = OpenCvName::of(text);
  return {domain, make_site(shown_name(text).c_str(), "opencv", opencv.tag), opencv, nullptr};
}

}  // namespace

Domain* domain_create(const char* name) {
  if (!name) return nullptr;
  return &domains.get(name, [](const char* kept) { return Domain{1, kept, {}, {}, {}, {}}; });
}

StringHandle* handle_of(std::string_view text) {
  return &handles.get(text, [](const char* kept) { return StringHandle{kept, {}, {}, {}, {}}; });
}

StringHandle* handle_of_function(const void* function) {
  char address[24];
  std::snprintf(address, sizeof address, "%p", function);
  return functions.get(address, [&](const char*) {
    Dl_info found;
    if (!dladdr(function, &found) || !found.dli_sname) return handle_of(address);
    const std::unique_ptr<char, decltype(&std::free)> demangled(
        found.dli_sname[0] == '_' ? abi::__cxa_demangle(found.dli_sname, nullptr, nullptr, nullptr)
                                  : nullptr,
        std::free);
    return handle_of(demangled ? traceglass::opencv::function_name(demangled.get())
                               : found.dli_sname);
  });
}

const Name& find_name(const Domain* domain, StringHandle* handle) {
  if (!handle) handle = handle_of(text_of(handle));
  std::atomic_ref list(handle->extra2);
  void* first = list.load(std::memory_order_acquire);
  for (auto* name = static_cast<const Name*>(first); name; name = name->next) {
    if (name->domain == domain) return *name;
  }
  auto* made = new Name(describe(domain, text_of(handle)));
  do {
    made->next = static_cast<const Name*>(first);
  } while (!list.compare_exchange_weak(first, made, std::memory_order_acq_rel));
  return *made;
}

tg_rt_site* make_site(const char* name, const char* category, const char* tag) {
  const tg_rt_site description{nullptr, name, category, tag, nullptr, 0, 0, TG_INFO, TG_STATUS_ON};
  tg_rt_site* site = tg_rt_make_site(&description);
  return site ? site : throw std::bad_alloc();
}

IdText::IdText(const Id& id) {
  if (id.d2 | id.d3) {
    std::snprintf(text, sizeof text, "%" PRIu64 ":%" PRIu64 ":%" PRIu64, id.d1, id.d2, id.d3);
  } else {
    std::snprintf(text, sizeof text, "%" PRIu64, id.d1);
  }
}

void* name_function(std::string_view name) {
  const Function offered[] = {ITT_FUNCTION(domain_create), ITT_FUNCTION(string_handle_create)};
  return find_in(offered, name);
}

}  // namespace itt
