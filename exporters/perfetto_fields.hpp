// The numbers of the fields that loopscope writes, from Perfetto's protos/perfetto/trace.
#pragma once

#include <cstdint>

namespace loopscope::exporters::perfetto {

enum class Trace : std::uint32_t { packet = 1 };

enum class TracePacket : std::uint32_t {
  chrome_events = 5,
  timestamp = 8,
  sequence_id = 10,
  track_event = 11,
  interned_data = 12,
  sequence_flags = 13,
  timestamp_clock_id = 58,
  track_descriptor = 60,
};
inline constexpr std::uint32_t boot_time_clock = 6;
enum SequenceFlag : std::uint32_t { state_cleared = 1, needs_state = 2 };

enum class TrackDescriptor : std::uint32_t {
  uuid = 1,
  name = 2,
  process = 3,
  thread = 4,
  parent_uuid = 5,
  counter = 8
};
enum class ProcessDescriptor : std::uint32_t { pid = 1, name = 6 };
enum class ThreadDescriptor : std::uint32_t { pid = 1, tid = 2, sort_index = 3, name = 5 };

enum class TrackEvent : std::uint32_t {
  category_iids = 3,
  debug_annotations = 4,
  type = 9,
  name_iid = 10,
  track_uuid = 11,
  double_counter_value = 44,
  flow_ids = 47,
  terminating_flow_ids = 48,
};
enum class EventType : std::int32_t { slice_begin = 1, slice_end = 2, instant = 3, counter = 4 };

enum class DebugAnnotation : std::uint32_t {
  name_iid = 1,
  bool_value = 2,
  int_value = 4,
  double_value = 5,
  string_value = 6
};

enum class InternedData : std::uint32_t { categories = 1, event_names = 2, annotation_names = 3 };
enum class InternedName : std::uint32_t { iid = 1, name = 2 };

enum class ChromeEventBundle : std::uint32_t { metadata = 2 };
enum class ChromeMetadata : std::uint32_t { name = 1, string_value = 2, bool_value = 3, int_value = 4 };

}  // namespace loopscope::exporters::perfetto
