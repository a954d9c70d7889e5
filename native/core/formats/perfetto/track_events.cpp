#include "formats/perfetto/track_events.hpp"

#include <cmath>

#include "formats/decoder.hpp"

namespace traceglass::perfetto {
namespace {

constexpr Problem kBadEvent{"malformed_event", Severity::warning,
                            "A track event is damaged or has no time and was skipped"};
constexpr Problem kSkippedType{"skipped_event_type", Severity::info,
                               "A track event's type has no place in the tables"};
constexpr Problem kMissingString{"missing_interned_string", Severity::warning,
                                 "A name refers to a string that is not in the file"};
constexpr Problem kTypedArguments{
    "typed_arguments_skipped", Severity::info,
    "An argument is a protobuf message of the application's own and was left out"};

enum EventField : uint64_t {
  kDeltaUs = 1,
  kCategoryIds = 3,
  kAnnotation = 4,
  kTaskExecution = 5,
  kLegacy = 6,
  kType = 9,
  kNameId = 10,
  kTrackUuid = 11,
  kExtraValues = 12,
  kAbsoluteUs = 16,
  kLogMessage = 21,
  kCategory = 22,
  kName = 23,
  kCounterValue = 30,
  kExtraTracks = 31,
  kLocation = 33,
  kLocationId = 34,
  kOldFlowIds = 36,
  kOldTerminatingFlowIds = 42,
  kDoubleCounterValue = 44,
  kExtraDoubleTracks = 45,
  kExtraDoubleValues = 46,
  kFlowIds = 47,
  kTerminatingFlowIds = 48,
  kCallstackId = 56,
};
enum EventType : uint64_t { kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4 };
enum LegacyField : uint64_t {
  kLegacyNameId = 1,
  kPhase = 2,
  kDurationUs = 3,
  kUnscopedId = 6,
  kIdScope = 7,
  kBindId = 8,
  kLocalId = 10,
  kGlobalId = 11,
  kBindToEnclosing = 12,
  kFlowDirection = 13,
  kInstantScope = 14,
  kPidOverride = 18,
  kTidOverride = 19,
};

bool holds_message(std::string_view annotation) {
  constexpr uint64_t kProtoValue = 14;
  return field_of(annotation, kProtoValue).number;
}

void append_values(const Field& field, Wire wire, std::vector<uint64_t>& to) {
  field.for_each_value(wire, [&](uint64_t value) { to.push_back(value); });
}

}  // namespace

void TrackEvents::clear_state() {
  interned.clear();
  counter_totals_.clear();
  set_defaults({});
}

void TrackEvents::set_defaults(std::string_view defaults) {
  default_track_ = {};
  default_extra_tracks_ = {};
  for_each_field(defaults, [&](const Field& field) {
    if (field.number == kTrackUuid) default_track_.uuid = field.value;
    if (field.number == kExtraTracks || field.number == kExtraDoubleTracks) {
      append_values(field, Wire::varint, default_extra_tracks_[field.number != kExtraTracks]);
    }
  });
}

void TrackEvents::set_thread(std::string_view thread) {
  default_track_ = {TrackKey::kThread, 0, static_cast<int32_t>(field_of(thread, 1).value),
                    field_of(thread, 2).integer()};
  reference_us_ = field_of(thread, 6).integer();
}

void TrackEvents::report_misses() {
  batch_.diagnostics.report(kMissingString, {}, std::exchange(interned.misses, 0));
  batch_.diagnostics.report(kTypedArguments, {}, std::exchange(typed_arguments_, 0));
}

void TrackEvents::add(std::string_view message, std::optional<int64_t> ts) {
  Parsed parsed;
  parsed.track = default_track_;
  parsed.ts = ts;
  category_.clear();
  args_.reopen({});
  links_.clear();
  for (int i : {0, 1}) extra_tracks_[i].clear(), extra_values_[i].clear();
  bool is_whole = for_each_field(message, [&](const Field& field) { read_field(field, parsed); });
  if (!is_whole || !parsed.ts) return batch_.diagnostics.report(kBadEvent);

  if (std::exchange(has_lost_, false)) {
    batch_.add(batch_.track(bytes_of(parsed.track)), {.kind = Kind::loss, .ts = *parsed.ts});
  }
  add_extra_counters(parsed);
  switch (parsed.type) {
    case kBegin:
      return emit(Kind::begin, parsed.track, parsed);
    case kEnd:
      parsed.name = {};  // it closes the innermost span, whatever it is called
      return emit(Kind::end, parsed.track, parsed);
    case kInstant:
      return emit(Kind::instant, parsed.track, parsed);
    case kCounter: {
      double value = counter_value(parsed.track.uuid, parsed.counter_value);
      if (!std::isfinite(value)) return batch_.diagnostics.report(kCounterNotFinite);
      return batch_.add(batch_.track(bytes_of(TrackKey{TrackKey::kCounter, parsed.track.uuid})),
                        counter_event(*parsed.ts, value));
    }
    default:
      return add_legacy(parsed);
  }
}

void TrackEvents::read_field(const Field& field, Parsed& parsed) {
  auto add_flows = [&](Wire wire, Role role) {
    field.for_each_value(wire, [&](uint64_t id) { links_.push_back({id, role}); });
  };
  switch (field.number) {
    case kType:
      return void(parsed.type = field.value);
    case kTrackUuid:
      return void(parsed.track = {TrackKey::kTrack, field.value});
    case kName:
      return void(parsed.name = field.bytes);
    case kNameId:
      return void(parsed.name = interned.get(Interned::kEventNames, field.value));
    case kCategory:
      return add_category(field.bytes);
    case kCategoryIds:
      return field.for_each_value(Wire::varint, [&](uint64_t id) {
        add_category(interned.get(Interned::kCategories, id));
      });
    case kAnnotation:
      typed_arguments_ += holds_message(field.bytes);
      return write_annotation(args_, interned, field.bytes);
    case kTaskExecution:
      return add_location_arg("posted_from", field_of(field.bytes, 1).value);
    case kLogMessage:
      args_.key("message").text(interned.get(Interned::kLogBodies, field_of(field.bytes, 2).value));
      return add_location_arg("logged_from", field_of(field.bytes, 1).value);
    case kLocation:
      return void(parsed.location = field.bytes);
    case kLocationId:
      return void(parsed.location = interned.get(Interned::kSourceLocations, field.value));
    case kLegacy:
      return void(parsed.legacy = field.bytes);
    case kCounterValue:
      return void(parsed.counter_value = static_cast<double>(field.integer()));
    case kDoubleCounterValue:
      return void(parsed.counter_value = field.real());
    case kExtraTracks:
    case kExtraDoubleTracks:
      return append_values(field, Wire::varint, extra_tracks_[field.number != kExtraTracks]);
    case kExtraValues:
      return append_values(field, Wire::varint, extra_values_[0]);
    case kExtraDoubleValues:
      return append_values(field, Wire::fixed64, extra_values_[1]);
    case kFlowIds:
    case kOldFlowIds:
      return add_flows(field.number == kFlowIds ? Wire::fixed64 : Wire::varint, Role::flow_step);
    case kTerminatingFlowIds:
      return add_flows(Wire::fixed64, Role::flow_end);
    case kOldTerminatingFlowIds:
      return add_flows(Wire::varint, Role::flow_end);
    case kDeltaUs:
      reference_us_ = wrapping_add(reference_us_, field.integer());
      return void(parsed.ts = wrapping_mul(reference_us_, 1000));
    case kAbsoluteUs:
      return void(parsed.ts = wrapping_mul(field.integer(), 1000));
    default:
      typed_arguments_ += field.wire == Wire::bytes || field.number == kCallstackId;
  }
}

void TrackEvents::add_category(std::string_view category) {
  category_.append(category_.empty() ? "" : ",").append(category);
}

void TrackEvents::add_location_arg(std::string_view key, uint64_t location_id) {
  if (!location_id) return;
  std::string_view location = interned.get(Interned::kSourceLocations, location_id);
  args_.key(key).open('{');
  for_each_field(location, [&](const Field& field) {
    if (field.number == 2) args_.key("file").text(field.bytes);
    if (field.number == 3) args_.key("function").text(field.bytes);
    if (field.number == 4) args_.key("line").integer(field.integer());
  });
  args_.close('}');
}

double TrackEvents::counter_value(uint64_t uuid, double written) {
  const Counter& counter = descriptors_.counter(uuid);
  double value = written * static_cast<double>(counter.multiplier);
  return counter.is_incremental ? counter_totals_[uuid] += value : value;
}

void TrackEvents::add_extra_counters(const Parsed& parsed) {
  for (int is_double : {0, 1}) {
    const auto& values = extra_values_[is_double];
    const auto& tracks =
        (extra_tracks_[is_double].empty() ? default_extra_tracks_ : extra_tracks_)[is_double];
    for (size_t i = 0; i < std::min(values.size(), tracks.size()); ++i) {
      double value = counter_value(tracks[i], is_double ? std::bit_cast<double>(values[i])
                                                        : double(static_cast<int64_t>(values[i])));
      const Counter& counter = descriptors_.counter(tracks[i]);
      if (!std::isfinite(value)) {
        batch_.diagnostics.report(kCounterNotFinite);
      } else if (counter.measures_thread) {
        args_.key(parsed.type == kEnd ? counter.name + "_end" : counter.name);
        std::abs(value) < 0x1p62 ? args_.integer(static_cast<int64_t>(value)) : args_.real(value);
      } else {
        batch_.add(batch_.track(bytes_of(TrackKey{TrackKey::kCounter, tracks[i]})),
                   counter_event(*parsed.ts, value));
      }
    }
  }
}

// An event of the JSON format, carried in protobuf.
void TrackEvents::add_legacy(const Parsed& given) {
  std::array<Field, kTidOverride + 1> legacy{};
  for_each_field(given.legacy, [&](const Field& field) {
    if (field.number < legacy.size()) legacy[field.number] = field;
  });
  Parsed parsed = given;
  if (uint64_t id = legacy[kLegacyNameId].value)
    parsed.name = interned.get(Interned::kEventNames, id);
  TrackKey& track = parsed.track;
  if (legacy[kTidOverride].number && (legacy[kPidOverride].number || track.pid)) {
    int64_t pid = legacy[kPidOverride].number ? legacy[kPidOverride].integer() : track.pid;
    track = {TrackKey::kThread, 0, pid, legacy[kTidOverride].integer()};
  }
  if (uint64_t direction = legacy[kFlowDirection].value; direction && legacy[kBindId].number) {
    Role role = direction == 1   ? Role::flow_receipt
                : direction == 2 ? Role::flow_start
                                 : Role::flow_step;
    links_.push_back({hash_pair(legacy[kBindId].value, 'b'), role});
  }
  uint64_t key = legacy[kUnscopedId].value | legacy[kLocalId].value | legacy[kGlobalId].value;
  if (legacy[kLocalId].number) key = hash_pair(key, descriptors_.pid_of(track));
  key = hash_bytes(category_, hash_bytes(legacy[kIdScope].bytes, key));

  switch (const uint64_t phase = legacy[kPhase].value) {
    case 'B':
    case 'E':
      return emit(phase == 'B' ? Kind::begin : Kind::end, track, parsed);
    case 'X': {
      const Field& dur = legacy[kDurationUs];
      return emit(
          Kind::span, track, parsed,
          dur.number ? std::max(wrapping_mul(dur.integer(), 1000), kUnfinished) : kUnfinished);
    }
    case 'i':
    case 'I':
    case 'R': {
      const uint64_t scope = legacy[kInstantScope].value;
      return emit(Kind::instant,
                  scope == 1   ? TrackKey{TrackKey::kGlobal}
                  : scope == 2 ? track.process()
                               : track,
                  parsed);
    }
    case 'b':
    case 'S':
      return emit(Kind::async_begin, track.process(), parsed, static_cast<int64_t>(key));
    case 'e':
    case 'F':
      return emit(Kind::async_end, track.process(), parsed, static_cast<int64_t>(key));
    case 'n':
      return emit(Kind::async_instant, track.process(), parsed, static_cast<int64_t>(key));
    case 's':
    case 't':
    case 'f': {
      Role role = phase == 's' ? Role::flow_start : phase == 't' ? Role::flow_step : Role::flow_end;
      links_.assign({Link{hash_bytes(parsed.name, key), role}});
      bool takes_next = phase == 'f' && !legacy[kBindToEnclosing].value;
      return emit(takes_next ? Kind::flow_in_next : Kind::flow_in_enclosing, track, parsed);
    }
    default:
      batch_.diagnostics.report(kSkippedType);
  }
}

void TrackEvents::emit(Kind kind, const TrackKey& track, const Parsed& parsed, int64_t value) {
  Event event{kind, *parsed.ts, value, kNoSite, {}, links_};
  if (args_.view().size() > 1) event.payload = args_.close('}').view();
  if (!parsed.name.empty() || (kind != Kind::end && kind != Kind::async_end)) {
    event.site =
        batch_.sites.intern({.name = parsed.name,
                             .category = category_,
                             .file = field_of(parsed.location, 2).bytes,
                             .line = static_cast<int32_t>(field_of(parsed.location, 4).value)});
  }
  batch_.add(batch_.track(bytes_of(track)), event);
}

}  // namespace traceglass::perfetto
