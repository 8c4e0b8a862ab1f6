// A slice is written when it ends, as a begin and an end packet. Perfetto sorts packets by time as it loads.
#include "exporters/perfetto.hpp"

#include <algorithm>
#include <map>
#include <protozero/pbf_builder.hpp>
#include <utility>

#include "exporters/json.hpp"
#include "exporters/perfetto_fields.hpp"
#include "exporters/trace_export.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;
using namespace perfetto;

template <class Fields>
using Message = protozero::pbf_builder<Fields>;

constexpr std::uint32_t only_sequence = 1;
/// Past this many bytes of interned names, the tables start again.
constexpr std::size_t most_interned_bytes = std::size_t{1} << 20;

/// Gives each name a number, and remembers which of them the trace has yet to be told.
class Interner {
 public:
  std::uint64_t iid_of(InternedData table, std::string_view name) {
    auto& names = tables_[table];
    if (const auto known = names.find(name); known != names.end()) return known->second;
    const std::uint64_t iid = names.size() + 1;
    names.emplace(name, iid);
    bytes_ += sizeof(std::string) + name.size();
    Message<InternedData> data(untold_);
    Message<InternedName> entry(data, table);
    entry.add_uint64(InternedName::iid, iid);
    entry.add_string(InternedName::name, valid_utf8(name));
    return iid;
  }

  void tell(Message<TracePacket>& packet) {
    if (!untold_.empty()) packet.add_message(TracePacket::interned_data, std::exchange(untold_, {}));
  }

  bool is_full() const { return bytes_ > most_interned_bytes; }

 private:
  std::map<InternedData, std::map<std::string, std::uint64_t, std::less<>>> tables_;
  std::size_t bytes_ = 0;
  std::string untold_;
};

void put_annotation(Message<DebugAnnotation>& out, bool value) {
  out.add_bool(DebugAnnotation::bool_value, value);
}
void put_annotation(Message<DebugAnnotation>& out, std::int64_t value) {
  out.add_int64(DebugAnnotation::int_value, value);
}
void put_annotation(Message<DebugAnnotation>& out, std::string_view value) {
  out.add_string(DebugAnnotation::string_value, valid_utf8(value));
}
void put_annotation(Message<DebugAnnotation>& out, Duration value) {
  out.add_double(DebugAnnotation::double_value, std::chrono::duration<double, std::micro>(value).count());
}

class PacketWriter final : public TimelineSink {
 public:
  explicit PacketWriter(ByteSink& output) : output_(output) { clear_names(); }

  void on_process(std::int32_t pid, std::string_view name) override {
    describe(processes_[pid], [&](Message<TrackDescriptor>& track) {
      Message<ProcessDescriptor> process(track, TrackDescriptor::process);
      process.add_int32(ProcessDescriptor::pid, pid);
      if (!name.empty()) process.add_string(ProcessDescriptor::name, valid_utf8(name));
    });
  }

  void on_track(ThreadId id, TrackKind kind, std::string_view name) override {
    describe(threads_[id], [&](Message<TrackDescriptor>& track) {
      Message<ThreadDescriptor> thread(track, TrackDescriptor::thread);
      thread.add_int32(ThreadDescriptor::pid, id.pid);
      thread.add_int32(ThreadDescriptor::tid, id.tid);
      thread.add_int32(ThreadDescriptor::sort_index, static_cast<std::int32_t>(kind));
      thread.add_string(ThreadDescriptor::name, valid_utf8(name));
    });
  }

  void on_slice(ThreadId track, const Slice& slice) override {
    ++tally_.slices;
    tally_.flows += slice.flow.in ? 1 : 0;
    const Uuid uuid = threads_[track];
    put_event(EventType::slice_begin, uuid, slice.begin, [&](Message<TrackEvent>& event) {
      put_names(event, name_of(slice.kind), slice.name);
      if (slice.flow.id != 0)
        event.add_fixed64(slice.flow.out ? TrackEvent::flow_ids : TrackEvent::terminating_flow_ids,
                          slice.flow.id);
      for_each_argument(slice, [&](std::string_view name, auto value) { annotate(event, name, value); });
    });
    put_event(EventType::slice_end, uuid, slice.end, [](auto& /*event*/) {});
  }

  void on_counter(ThreadId owner, std::string_view name, Time time, double value) override {
    put_event(EventType::counter, counter_track(owner, name), time,
              [&](Message<TrackEvent>& event) { event.add_double(TrackEvent::double_counter_value, value); });
  }

  void on_loss(Time time, const Lost& lost) override {
    ++tally_.slices;
    if (losses_ == 0)
      describe(losses_,
               [](Message<TrackDescriptor>& track) { track.add_string(TrackDescriptor::name, "losses"); });
    put_event(EventType::instant, losses_, time, [&](Message<TrackEvent>& event) {
      put_names(event, "loss", loss_label(lost));
      annotate(event, "count", signed_count(lost.count));
    });
  }

  void finish(const Report& report, std::uint64_t jobs_not_followed) {
    const Time start = report.excerpt ? report.excerpt->window.from : Time::zero();
    put_packet([&](Message<TracePacket>& packet) {
      packet.add_int64(TracePacket::timestamp, start.count());
      // Other packets have this clock by default. This kind would get one that the trace does not define.
      packet.add_uint32(TracePacket::timestamp_clock_id, boot_time_clock);
      Message<ChromeEventBundle> bundle(packet, TracePacket::chrome_events);
      put_metadata(bundle, report, jobs_not_followed);
    });
    flush();
  }

 private:
  using Uuid = std::uint64_t;  ///< 0 until the track has been described

  static std::int64_t signed_count(std::uint64_t count) {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(count, INT64_MAX));
  }

  void flush() {
    output_.write(buffer_);
    buffer_.clear();
  }

  template <class Fill>
  void put_packet(const Fill& fill) {
    if (buffer_.size() >= piece_bytes) flush();
    Message<Trace> file(buffer_);
    Message<TracePacket> packet(file, Trace::packet);
    packet.add_uint32(TracePacket::sequence_id, only_sequence);
    fill(packet);
  }

  void clear_names() {
    names_ = {};
    put_packet(
        [](Message<TracePacket>& packet) { packet.add_uint32(TracePacket::sequence_flags, state_cleared); });
  }

  template <class Fill>
  void describe(Uuid& uuid, const Fill& fill) {
    if (uuid == 0) uuid = ++last_uuid_;
    put_packet([&](Message<TracePacket>& packet) {
      Message<TrackDescriptor> track(packet, TracePacket::track_descriptor);
      track.add_uint64(TrackDescriptor::uuid, uuid);
      fill(track);
    });
  }

  Uuid counter_track(ThreadId owner, std::string_view name) {
    Uuid& uuid = counters_[{owner, name}];
    if (uuid != 0) return uuid;
    if (!processes_.contains(owner.pid)) on_process(owner.pid, "");
    describe(uuid, [&](Message<TrackDescriptor>& track) {
      track.add_uint64(TrackDescriptor::parent_uuid, processes_[owner.pid]);
      track.add_string(TrackDescriptor::name, fmt::format("{} {}", counter_group(owner), name));
      track.add_message(TrackDescriptor::counter, std::string());
    });
    return uuid;
  }

  template <class Fill>
  void put_event(EventType type, Uuid track, Time time, const Fill& fill) {
    if (names_.is_full()) clear_names();
    put_packet([&](Message<TracePacket>& packet) {
      packet.add_int64(TracePacket::timestamp, time.count());
      if (type == EventType::slice_begin || type == EventType::instant)
        packet.add_uint32(TracePacket::sequence_flags, needs_state);
      Message<TrackEvent> event(packet, TracePacket::track_event);
      event.add_enum(TrackEvent::type, static_cast<std::int32_t>(type));
      event.add_uint64(TrackEvent::track_uuid, track);
      fill(event);
      event.commit();
      names_.tell(packet);
    });
  }

  void put_names(Message<TrackEvent>& event, std::string_view category, std::string_view name) {
    event.add_uint64(TrackEvent::category_iids, names_.iid_of(InternedData::categories, category));
    event.add_uint64(TrackEvent::name_iid, names_.iid_of(InternedData::event_names, name));
  }

  template <class Value>
  void annotate(Message<TrackEvent>& event, std::string_view name, Value value) {
    Message<DebugAnnotation> annotation(event, TrackEvent::debug_annotations);
    annotation.add_uint64(DebugAnnotation::name_iid, names_.iid_of(InternedData::annotation_names, name));
    put_annotation(annotation, value);
  }

  void put_metadata(Message<ChromeEventBundle>& bundle, const Report& report,
                    std::uint64_t jobs_not_followed) const {
    const auto entry = [&](std::string_view name) {
      Message<ChromeMetadata> metadata(bundle, ChromeEventBundle::metadata);
      metadata.add_string(ChromeMetadata::name, name.data(), name.size());
      return metadata;
    };
    entry("complete").add_bool(ChromeMetadata::bool_value, report.complete);
    for_each_count(report, tally_, jobs_not_followed, [&](std::string_view name, std::uint64_t count) {
      entry(name).add_int64(ChromeMetadata::int_value, signed_count(count));
    });
    for (std::size_t index = 0; index < report.notes.size(); ++index)
      entry(fmt::format("note_{}", index + 1))
          .add_string(ChromeMetadata::string_value, valid_utf8(report.notes[index]));
  }

  ByteSink& output_;
  std::string buffer_;
  Interner names_;
  Tally tally_;
  Uuid last_uuid_ = 0;
  Uuid losses_ = 0;
  std::map<std::int32_t, Uuid> processes_;
  std::map<ThreadId, Uuid> threads_;
  std::map<std::pair<ThreadId, std::string_view>, Uuid> counters_;
};

}  // namespace

std::unique_ptr<Exporter> open_perfetto_trace(ByteSink& output, Window window) {
  return std::make_unique<TraceExport<PacketWriter>>(output, window);
}

}  // namespace loopscope::exporters
