#include "ingest/links.hpp"

#include <algorithm>
#include <tuple>

namespace traceglass {
namespace {

constexpr Problem kNoStart{"flow_without_start", Severity::info,
                           "A flow ended that had not started, so it has no arrow"};
constexpr Problem kNoEnd{"flow_without_end", Severity::info,
                         "A flow started but never arrived, so it has no arrow"};
constexpr Problem kNoSpan{"flow_outside_spans", Severity::info,
                          "An end of a flow lies in no span, so it has no arrow"};
constexpr Problem kNoParent{"missing_parent", Severity::warning,
                            "A span names a parent that is not in the trace"};

}  // namespace

void Links::add(std::span<const LinkEnd> ends) {
  std::lock_guard lock(mutex_);
  for (const LinkEnd& end : ends) {
    ends_.add(0, {Kind::instant, end.ts, end.id, end.site, bytes_of(end.pid), {&end.link, 1}});
  }
}

void Links::resolve(TableWriter& flows, TableWriter& parents, Diagnostics& diagnostics) {
  std::vector<LinkEnd> simultaneous;
  auto resolve_simultaneous = [&] {
    // Threads add in any order; this makes the outcome the same each time.
    std::ranges::sort(simultaneous, {}, [](const LinkEnd& end) {
      return std::tuple(Role{end.link.role}, end.id, uint64_t{end.link.key});
    });
    for (const LinkEnd& end : simultaneous) resolve_one(end, flows, parents, diagnostics);
    simultaneous.clear();
  };
  ends_.drain(0, [&](const Event& event) {
    if (!simultaneous.empty() && simultaneous.back().ts != event.ts) resolve_simultaneous();
    simultaneous.push_back(
        {event.ts, event.value, event.site, event.links[0], load<int64_t>(event.payload.data())});
  });
  resolve_simultaneous();
  ends_.clear();
}

void Links::resolve_one(const LinkEnd& end, TableWriter& flows, TableWriter& parents,
                        Diagnostics& diagnostics) {
  const uint64_t key = end.link.key;
  const Role role = end.link.role;
  if (role == Role::identity) return void(identities_[key] = end.id);
  if (role == Role::child_of) {
    auto parent = identities_.find(key);
    if (parent == identities_.end()) return diagnostics.report(kNoParent);
    if (parent->second != end.id) parents.add(end.id, parent->second);
    return;
  }
  // Processes reuse each other's ids by accident, so a flow of the same one comes first.
  auto [first, last] = open_flows_.equal_range(key);
  auto open = std::max_element(first, last, [&](const auto& a, const auto& b) {
    auto rank = [&](const Origin& o) { return std::tuple(o.pid == end.pid, o.ts, o.id); };
    return rank(a.second) < rank(b.second);
  });
  if (open == last) {
    if (role >= Role::flow_receipt) return diagnostics.report(kNoStart);
  } else if (const Origin& from = open->second; role != Role::flow_start || from.pid == end.pid) {
    if (role == Role::flow_start) {
      diagnostics.report(kNoEnd, {}, from.was_start);
    } else if (from.id < 0 || end.id < 0) {
      diagnostics.report(kNoSpan);
    } else {
      flows.add(from.id, end.id, from.ts, end.ts, end.site != kNoSite ? end.site : from.site);
    }
    if (role == Role::flow_receipt) return void(open->second.was_start = false);
    open_flows_.erase(open);
  }
  if (role != Role::flow_end) {
    open_flows_.insert({key, {end.ts, end.id, end.pid, end.site, role == Role::flow_start}});
  }
}

void Links::report_unfinished(Diagnostics& diagnostics) const {
  auto never_arrived = [](const auto& flow) { return flow.second.was_start; };
  diagnostics.report(kNoEnd, {}, std::ranges::count_if(open_flows_, never_arrived));
}

}  // namespace traceglass
