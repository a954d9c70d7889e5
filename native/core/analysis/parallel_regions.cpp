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
  std::vector<int64_t> tagged_overlap;  // what scaling to wall time takes away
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
    sums.tagged_overlap.resize(tags.size());
    for (size_t tag = 0; tag < tags.size(); ++tag) {
      const std::vector<int64_t>& tagged = tagged_by_region_[tag];
      if (!tagged.empty()) sums.tagged_overlap[tag] += tagged[id] - region.scaled(tagged[id]);
    }
  });
  for_each_region([&](RegionId id, const Region& region, Sums& sums) {
    const int64_t idle = region.end - region.ts - region.work / sums.workers;
    if (sums.worst == kNone || idle > sums.worst_idle) sums.worst_idle = idle, sums.worst = id;
  });

  std::vector<Tally> tagged_in_bodies(tags.size());
  for (size_t tag = 0; tag < tags.size(); ++tag) {
    for (NodeId id = 1; id < nodes.size(); ++id) {
      tagged_in_bodies[tag].add(nodes[id].parent, tags[tag].total[id]);
    }
  }

  Columns out;
  const std::vector<std::string> names = tag_names();
  for (const auto& [id, sums] : by_node) {
    const auto found = serial_calls_.find(id);
    const SerialCalls serial = found == serial_calls_.end() ? SerialCalls() : found->second;
    Call worst = serial.longest;
    if (!serial.count || worst.end - worst.ts - worst.child_dur / sums.workers < sums.worst_idle) {
      worst.id = regions_.span_id(sums.worst);
      worst.ts = regions_.all[sums.worst].ts, worst.end = regions_.all[sums.worst].end;
    }
    out.next_row();
    out.put("node", id), out.put("calls", sums.calls + serial.count);
    out.put("serial_calls", serial.count), out.put("serial_wall", serial.wall);
    out.put("other_calls", nodes[id].calls.count - sums.calls - serial.count);
    out.put("wall", sums.wall + serial.wall), out.put("work", sums.work + serial.work);
    out.put("workers", sums.workers);
    out.put("busiest", sums.busiest), out.put("mean_worker", sums.mean_worker);
    out.put("worst_id", worst.id);
    out.put("worst_ts", worst.ts), out.put("worst_dur", worst.end - worst.ts);
    for (size_t tag = 0; tag < tags.size(); ++tag) {
      out.put("tag_work:" + names[tag], tagged_in_bodies[tag][id]);
      out.put("tag:" + names[tag], tagged_in_bodies[tag][id] - sums.tagged_overlap[tag]);
    }
  }
  return out;
}

}  // namespace traceglass::analysis
