#include "export/writer.hpp"

#include <algorithm>

#include "json/compact.hpp"

namespace traceglass::exporting {

void put_integer(Bytes& out, int64_t number) {
  char* at = out.extend(20);
  out.truncate(std::to_chars(at, at + 20, number).ptr - out.data());
}

void put_quoted(Bytes& out, std::string_view text) { out.append(json::Writer().text(text).view()); }

void put_terminated(Bytes& out, std::string_view text) {
  char* at = out.extend(text.size() + 1);
  *std::replace_copy(text.begin(), text.end(), at, '\0', ' ') = '\0';
}

void Writer::add(Row row) {
  json::Writer loss;
  if (row.kind == RowKind::loss) {
    loss.open('{').key("dur").integer(row.value);
    if (row.parent >= 0) loss.key("count").integer(row.parent);
    row.args = loss.close('}').view();
  }
  row.kind == RowKind::span&& needs_nesting() ? nest(row) : (close_all(), write(row));
  flush();
}

std::string Writer::finish() {
  close_all();
  std::string apart = end();
  flush(1);
  return apart;
}

void Writer::flush(size_t at_least) {
  if (out_.size() < at_least) return;
  setup_.sink(out_.view());
  out_.clear();
}

void Writer::hold(uint32_t stream, int64_t ts) {
  sorter_.add(stream, {.ts = ts, .payload = record_.view()});
  record_.clear();
}

void Writer::release(uint32_t stream) {
  sorter_.drain(stream, [&](const Event& event) { out_.append(event.payload), flush(); });
}

std::vector<uint32_t> Writer::sites_of_stack(int64_t frame) const {
  std::vector<uint32_t> stack;
  for (; frame; frame = frames[frame].caller) stack.push_back(frames[frame].site);
  std::ranges::reverse(stack);
  return stack;
}

void Writer::nest(const Row& row) {
  if (lanes_.empty() || lanes_[0].track != row.track) {
    close_all();
    lanes_.push_back({row.track, {}});
  }
  size_t lane = 0;
  if (!lane_of_.empty()) {
    if (auto found = lane_of_.find(row.parent); found != lane_of_.end()) lane = found->second;
  }
  if (!fits(lane, row) && !(lane && fits(lane = 0, row))) lane = free_lane(row);
  auto& [track, stack] = lanes_[lane];
  if (lane) {
    lane_of_[row.id] = lane;
    if (tracks[track].kind != TrackKind::async) ++omissions["overlapping"];
  }
  OpenSpan span{row.id, row.ts, row.end(), row.site, stack.size()};
  open(track, row, span, stack.empty() ? nullptr : &stack.back());
  stack.push_back(span);
}

bool Writer::fits(size_t lane, const Row& row) {
  auto& [track, stack] = lanes_[lane];
  // A parent stays open for a child of no length at its very end.
  while (!stack.empty() && stack.back().end <= row.ts &&
         (stack.back().id != row.parent || stack.back().end < row.end())) {
    pop(lane);
  }
  if (stack.empty()) return lane == 0;
  const OpenSpan& top = stack.back();
  const bool is_related = tracks[track].kind != TrackKind::async || top.id == row.parent;
  return is_related && top.ts <= row.ts && row.end() <= top.end;
}

size_t Writer::free_lane(const Row& row) {
  size_t lane = lanes_.size();
  if (!free_from_.empty() && free_from_.top().first <= row.ts) {
    lane = free_from_.top().second;
    free_from_.pop();
    while (!lanes_[lane].stack.empty()) pop(lane);
  } else {
    Track& track = tracks.emplace_back(tracks[row.track]);
    track.tid = setup_.spare_tid++;
    if (track.kind != TrackKind::async) {
      const std::string suffix = " (overlapping " + std::to_string(lane) + ")";
      track.name = (track.name.empty() ? track.label : track.name) + suffix;
      track.label += suffix;
      if (track.kind != TrackKind::thread) track.kind = TrackKind::other;
    }
    lanes_.push_back({static_cast<uint32_t>(tracks.size() - 1), {}});
  }
  free_from_.push({row.end(), lane});
  return lane;
}

void Writer::pop(size_t lane) {
  auto& [track, stack] = lanes_[lane];
  close(track, stack.back());
  if (lane) lane_of_.erase(stack.back().id);
  stack.pop_back();
}

void Writer::close_all() {
  if (lanes_.empty()) return;
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    while (!lanes_[lane].stack.empty()) pop(lane);
  }
  lanes_.clear();
  free_from_ = {};
}

}  // namespace traceglass::exporting
