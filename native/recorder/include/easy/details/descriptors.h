// Call sites, and what the macros make of their names and options.
#ifndef TRACEGLASS_EASY_DESCRIPTORS_H
#define TRACEGLASS_EASY_DESCRIPTORS_H

#include <new>

#include "../../traceglass.h"
#include "types.h"

// One copy for all the libraries that the linker joins, whatever their default visibility.
#define TG_EASY_SHARED inline __attribute__((visibility("default")))

namespace profiler {
inline namespace TG_EASY_NAMESPACE {

class BaseBlockDescriptor {
 public:
  block_id_t id() const noexcept { return tg_rt_site_id(site); }
  int32_t line() const noexcept { return static_cast<int32_t>(site->line); }
  color_t color() const noexcept { return site->color; }
  block_type_t type() const noexcept { return kind; }
  EasyBlockStatus status() const noexcept {
    tg_rt_site now = *site;
    tg_rt_describe_site(id(), &now);
    return static_cast<EasyBlockStatus>(now.status);
  }

  // The rest is private to traceglass.
  tg_rt_site* site;
  block_type_t kind;
  BaseBlockDescriptor* next;
};

namespace detail {

enum { BUCKETS = 1024 };

TG_EASY_SHARED BaseBlockDescriptor** descriptor_buckets() {
  static BaseBlockDescriptor* buckets[BUCKETS];
  return buckets;
}

// Adds to a list that only grows. Without memory it returns null, which all callers accept.
template <class Node, class Test>
Node* find_or_add(Node*& list, const Node& wanted, Test is_wanted) {
  Node *head = __atomic_load_n(&list, __ATOMIC_ACQUIRE), *fresh = nullptr;
  do {
    for (Node* node = head; node; node = node->next) {
      if (!is_wanted(*node)) continue;
      delete fresh;
      return node;
    }
    if (!fresh && !(fresh = new (std::nothrow) Node(wanted))) return nullptr;
    fresh->next = head;
  } while (
      !__atomic_compare_exchange_n(&list, &head, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
  return fresh;
}

// A name that is read once and then names the call site: a literal, or EASY_CONST_NAME.
struct FixedName {
  const char* text;
};

inline const char* text_of(const char* text) { return text; }
inline const char* text_of(const std::string& text) { return text.c_str(); }
inline const char* text_of(FixedName name) { return name.text; }

// A constant array may still differ between calls, so a literal is known by its quote as well.
template <class Name, char first_character,
          class Plain = typename std::remove_reference<Name>::type>
struct is_fixed
    : std::integral_constant<bool, std::is_same<Plain, FixedName>::value ||
                                       (std::is_array<Plain>::value && first_character == '"')> {};

// The first of the options that has the wanted type. Those of unknown types are ignored.
template <class Wanted>
Wanted pick(Wanted fallback) {
  return fallback;
}
template <class Wanted>
Wanted either(std::true_type, const void* option, Wanted) {
  return *static_cast<const Wanted*>(option);
}
template <class Wanted>
Wanted either(std::false_type, const void*, Wanted other) {
  return other;
}
template <class Wanted, class First, class... Rest>
Wanted pick(Wanted fallback, First first, Rest... rest) {
  return either(std::is_same<Wanted, First>(), &first, pick(fallback, rest...));
}

}  // namespace detail

__attribute__((noinline)) inline const BaseBlockDescriptor* registerDescription(
    EasyBlockStatus status, const char* unique_id, const char* name, const char* file, int line,
    block_type_t type, color_t color, bool /* the name is always copied */ = false) {
  tg_rt_site description = {nullptr, name && *name ? name : unique_id, nullptr, nullptr,
                            file,    static_cast<uint32_t>(line),      color,   TG_INFO,
                            status};
  tg_rt_site* site = tg_rt_make_site(&description);
  if (!site) return nullptr;
  return detail::find_or_add(
      detail::descriptor_buckets()[tg_rt_site_id(site) % detail::BUCKETS],
      BaseBlockDescriptor{site, type, nullptr},
      [=](const BaseBlockDescriptor& each) { return each.site == site && each.kind == type; });
}

template <class... Options>
color_t extract_color(Options... options) {
  return detail::pick(colors::Default, options...);
}

template <class... Options>
EasyBlockStatus extract_enable_flag(Options... options) {
  return detail::pick(ON, options...);
}

}  // namespace TG_EASY_NAMESPACE
}  // namespace profiler

#endif
