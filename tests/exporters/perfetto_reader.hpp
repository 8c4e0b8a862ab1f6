// Reads a Perfetto trace as its trace processor does. The field numbers are spelt out anew on purpose.
#pragma once

#include <algorithm>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <set>
#include <string>
#include <vector>

namespace loopscope::testing_support {

/// What a viewer shows, as lines of text that do not depend on the format.
struct TraceContents {
  std::multiset<std::string> slices;    ///< "tid begin end category name"
  std::multiset<std::string> arrows;    ///< "from to", each the begin of a slice
  std::multiset<std::string> counters;  ///< "pid name time value"
};

class PerfettoReader {
 public:
  explicit PerfettoReader(const std::string& bytes) {
    for (protozero::pbf_reader file(bytes); file.next(1);) read_packet(file.get_view());
    std::ranges::stable_sort(events_, {}, &Event::time);
    for (const Event& event : events_) play(event);
  }

  TraceContents contents;

 private:
  using View = protozero::data_view;
  struct Event {
    std::uint64_t time = 0, type = 0, track = 0, flow = 0, last_flow = 0;
    std::string names;
    double value = 0;
  };

  /// Gives the field's value, or else a zero.
  template <class Value>
  static Value field(View message, std::uint32_t number, Value (protozero::pbf_reader::*get)()) {
    protozero::pbf_reader reader(message);
    return reader.next(number) ? (reader.*get)() : Value{};
  }
  static View bytes(View message, std::uint32_t number) {
    protozero::pbf_reader reader(message);
    return reader.next(number) ? reader.get_view() : View("");
  }
  static std::uint64_t count(View message, std::uint32_t number) {
    return field(message, number, &protozero::pbf_reader::get_uint64);
  }

  void read_packet(View packet) {
    if ((count(packet, 13) & 1U) != 0) names_.clear();
    for (protozero::pbf_reader interned(bytes(packet, 12)); interned.next();) {
      const std::uint32_t table = interned.tag();
      const View entry = interned.get_view();
      names_[{table, count(entry, 1)}] = bytes(entry, 2).to_string();
    }
    if (const View track = bytes(packet, 60); !track.empty()) read_track(track);
    if (const View event = bytes(packet, 11); !event.empty()) read_event(count(packet, 8), event);
  }

  void read_track(View track) {
    std::string name = bytes(track, 2).to_string();
    if (count(track, 5) != 0) name = tracks_.at(count(track, 5)) + " " + name;
    if (!bytes(track, 3).empty()) name = std::to_string(count(bytes(track, 3), 1));
    if (!bytes(track, 4).empty()) name = std::to_string(count(bytes(track, 4), 2));
    tracks_[count(track, 1)] = name;
  }

  void read_event(std::uint64_t time, View message) {
    Event event{time, count(message, 9), count(message, 11),
                field(message, 47, &protozero::pbf_reader::get_fixed64),
                field(message, 48, &protozero::pbf_reader::get_fixed64)};
    if (count(message, 10) != 0)
      event.names = names_.at({1, count(message, 3)}) + " " + names_.at({2, count(message, 10)});
    event.value = field(message, 44, &protozero::pbf_reader::get_double);
    events_.push_back(event);
  }

  void play(const Event& event) {
    const std::string& track = tracks_.at(event.track);
    const std::string time = std::to_string(event.time);
    std::vector<Event>& open = open_[event.track];
    if (event.type == 1) open.push_back(event);
    if (event.type == 2) {
      const Event& begin = open.at(open.size() - 1);
      contents.slices.insert(track + " " + std::to_string(begin.time) + " " + time + " " + begin.names);
      open.pop_back();
    }
    if (event.type == 4) contents.counters.insert(track + " " + time + " " + std::to_string(event.value));
    if (const auto from = flows_.extract(event.flow + event.last_flow))
      contents.arrows.insert(from.mapped() + " " + time);
    if (event.flow != 0) flows_[event.flow] = time;
  }

  std::map<std::pair<std::uint32_t, std::uint64_t>, std::string> names_;
  std::map<std::uint64_t, std::string> tracks_;
  std::map<std::uint64_t, std::vector<Event>> open_;
  std::map<std::uint64_t, std::string> flows_;
  std::vector<Event> events_;
};

}  // namespace loopscope::testing_support
