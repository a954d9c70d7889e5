// The parallel regions of a call tree, summed by call path.

#include <map>

#include "analysis/call_tree.hpp"

namespace traceglass::analysis {
namespace {

struct Sums {
  int64_t calls = 0, wall = 0, work = 0, workers = 0;
  int64_t busiest = 0, mean_worker = 0;
  int64_t worst_idle = -1;
  RegionId worst = kNone;
  std::vector<int64_t> tagged, tagged_wall;
};

}  // namespace

Columns CallTree::parallel_regions() const {
  std::map<NodeId, Sums> by_node;
  auto for_each_region = [&](auto visit) {
    for (RegionId id = 0; id < regions_.all.size(); ++id) {
      const Region& region = regions_.all[id];
      if (region.part == Part::counted && region.is_joined && region.workers) {
        visit(id, region, by_node[region.node]);
      }
    }
  };
  for_each_region([&](RegionId id, const Region& region, Sums& sums) {
    ++sums.calls;
    sums.wall += region.end - region.ts, sums.work += region.work;
    sums.workers = std::max<int64_t>(sums.workers, region.workers);
    sums.busiest += region.busiest, sums.mean_worker += region.work / region.workers;
    sums.tagged.resize(tags.size()), sums.tagged_wall.resize(tags.size());
    for (size_t tag = 0; tag < tags.size(); ++tag) {
      if (tagged_by_region_[tag].empty()) continue;
      sums.tagged[tag] += tagged_by_region_[tag][id];
      sums.tagged_wall[tag] += region.scaled(tagged_by_region_[tag][id]);
    }
  });
  for_each_region([&](RegionId id, const Region& region, Sums& sums) {
    const int64_t idle = region.end - region.ts - region.work / sums.workers;
    if (sums.worst == kNone || idle > sums.worst_idle) sums.worst_idle = idle, sums.worst = id;
  });

  Columns out;
  const std::vector<std::string> names = tag_names();
  for (const auto& [id, sums] : by_node) {
    const Node& node = nodes[id];
    const Region& worst = regions_.all[sums.worst];
    out.next_row();
    out.put("node", id), out.put("calls", sums.calls);
    out.put("other_calls", node.calls.count - sums.calls);
    out.put("wall", sums.wall), out.put("work", sums.work), out.put("workers", sums.workers);
    out.put("busiest", sums.busiest), out.put("mean_worker", sums.mean_worker);
    out.put("worst_id", regions_.span_id(sums.worst));
    out.put("worst_ts", worst.ts), out.put("worst_dur", worst.end - worst.ts);
    for (size_t tag = 0; tag < tags.size(); ++tag) {
      out.put("tag_work:" + names[tag], sums.tagged[tag]);
      out.put("tag:" + names[tag], sums.tagged_wall[tag]);
    }
  }
  return out;
}

}  // namespace traceglass::analysis
