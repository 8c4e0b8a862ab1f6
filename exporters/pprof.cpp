// Each frame of the log is a location, whose id is its place there, from 1.
#include "exporters/pprof.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <protozero/pbf_builder.hpp>
#include <tuple>

#include "exporters/pprof_fields.hpp"
#include "exporters/sampled_loops.hpp"
#include "exporters/text/words.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::exporters {
namespace pprof {
namespace {

using protozero::pbf_builder;
using trace::Frame;
using trace::SampleLog;

constexpr std::uint64_t only_mapping = 1;

/// pprof's views merge functions of the same name. So one that shares its name, or has none, is named with
/// its place, and with its whole path if that is not enough.
std::map<Frame, std::string> distinct_names(const std::vector<Frame>& frames) {
  std::map<Frame, std::string> names;
  for (const Frame& frame : frames) {
    const Frame function = function_of(frame);
    names.try_emplace(function, function.function.empty() ? short_frame_text(function) : function.function);
  }
  for (const auto longer_name : {short_frame_text, frame_text}) {
    std::map<std::string, std::size_t> uses;
    for (const auto& [function, name] : names) ++uses[name];
    for (auto& [function, name] : names) {
      if (uses.at(name) > 1) name = longer_name(function);
    }
  }
  return names;
}

class Writer {
 public:
  Writer(const trace::Report& report, const SampleLog& log, const trace::Services& services,
         trace::ByteSink& output)
      : report_(report), log_(log), services_(services), output_(output) {
    for (const trace::LoopReport& loop : report.loops) loop_names_[loop.thread] = loop.name;
    index_of("");
  }

  void write() {
    put_header();
    put_mapping();
    put_locations();
    put_samples();
    for (const std::string* text : strings_)
      put([&](auto& file) { file.add_string(Profile::string_table, *text); });
  }

 private:
  using Kind =
      std::tuple<trace::ThreadId, std::uint32_t, std::optional<trace::Phase>, trace::Activity, std::uint16_t>;
  struct Values {
    std::int64_t count = 0;
    trace::Duration wall{};
  };

  /// A message may be written in pieces, each with some of its fields.
  template <class Fill>
  void put(const Fill& fill) {
    std::string bytes;
    pbf_builder<Profile> file(bytes);
    fill(file);
    output_.write(bytes);
  }

  /// pprof prints names to a terminal as they are.
  std::int64_t index_of(std::string_view text) {
    const auto [entry, is_new] = indices_.try_emplace(printable(text), strings_.size());
    if (is_new) strings_.push_back(&entry->first);
    return entry->second;
  }

  void add_type(pbf_builder<Profile>& file, Profile field, std::string_view type, std::string_view unit) {
    pbf_builder<ValueType> value(file, field);
    value.add_int64(ValueType::type, index_of(type));
    value.add_int64(ValueType::unit, index_of(unit));
  }

  void put_header() {
    put([&](pbf_builder<Profile>& file) {
      add_type(file, Profile::sample_type, "samples", "count");
      add_type(file, Profile::sample_type, "wall", "nanoseconds");
      add_type(file, Profile::period_type, "wall", "nanoseconds");
      if (report_.sample_rate > 0) file.add_int64(Profile::period, std::nano::den / report_.sample_rate);
      const trace::Time from = report_.excerpt ? report_.excerpt->window.from : trace::Time::zero();
      file.add_int64(Profile::time_nanos, (report_.unix_time + from).count());
      file.add_int64(Profile::duration_nanos, report_.duration.count());
      for (const auto& notes : {sampling_notes(report_, log_), report_.notes}) {
        for (const std::string& note : notes) file.add_int64(Profile::comment, index_of(note));
      }
    });
  }

  /// It tells pprof that the names are resolved, so that it looks for no binary.
  void put_mapping() {
    put([](pbf_builder<Profile>& file) {
      pbf_builder<Mapping> mapping(file, Profile::mapping);
      mapping.add_uint64(Mapping::id, only_mapping);
      for (const Mapping field : {Mapping::has_functions, Mapping::has_filenames, Mapping::has_line_numbers})
        mapping.add_bool(field, true);
    });
  }

  /// Gives each function's id. None has a system name, which pprof would demangle and cut short.
  std::map<Frame, std::uint64_t> put_functions() {
    std::map<Frame, std::uint64_t> ids;
    for (const auto& named : distinct_names(log_.calls().functions)) {
      const Frame& frame = named.first;
      ids.emplace(frame, ids.size() + 1);
      put([&](pbf_builder<Profile>& file) {
        pbf_builder<Function> function(file, Profile::function);
        function.add_uint64(Function::id, ids.size());
        function.add_int64(Function::name, index_of(named.second));
        function.add_int64(Function::filename, index_of(frame.file));
        function.add_int64(Function::start_line, frame.start_line);
      });
    }
    return ids;
  }

  void put_locations() {
    const auto function_ids = put_functions();
    std::uint64_t id = 0;
    for (const Frame& frame : log_.calls().functions) {
      put([&](pbf_builder<Profile>& file) {
        pbf_builder<Location> location(file, Profile::location);
        location.add_uint64(Location::id, ++id);
        location.add_uint64(Location::mapping_id, only_mapping);
        pbf_builder<Line> line(location, Location::line);
        line.add_uint64(Line::function_id, function_ids.at(function_of(frame)));
        line.add_int64(Line::line, frame.line);
      });
    }
  }

  void put_samples() {
    std::map<Kind, Values> sums;
    for (const SampleLog::Sample& sample : log_.samples()) {
      Values& sum = sums[{sample.thread, sample.node, sample.phase, sample.activity, sample.route}];
      sum.count += sample.count;
      trace::accumulate(sum.wall, sample.weight);
    }
    for (const auto& sum : sums) put([&](auto& file) { add_sample(file, sum.first, sum.second); });
  }

  void add_sample(pbf_builder<Profile>& file, const Kind& kind, const Values& sum) {
    const auto& [thread, leaf, phase, activity, route] = kind;
    const auto& nodes = log_.calls().nodes;
    std::vector<std::uint64_t> locations;
    for (std::uint32_t node = leaf; node != 0; node = nodes[node].parent)
      locations.push_back(nodes[node].function + 1);
    const std::array values{sum.count, sum.wall.count()};

    pbf_builder<Sample> sample(file, Profile::sample);
    sample.add_packed_uint64(Sample::location_id, locations.begin(), locations.end());
    sample.add_packed_int64(Sample::value, values.begin(), values.end());
    const auto add_label = [&](std::string_view key, Label field, std::int64_t value) {
      pbf_builder<Label> label(sample, Sample::label);
      label.add_int64(Label::key, index_of(key));
      label.add_int64(field, value);
    };
    add_label("pid", Label::num, thread.pid);
    add_label("tid", Label::num, thread.tid);
    if (const std::string& name = loop_names_[thread]; !name.empty())
      add_label("loop", Label::str, index_of(name));
    if (phase) add_label("phase", Label::str, index_of(name_of(*phase)));
    add_label("activity", Label::str, index_of(name_of(activity)));
    if (log_.routes().size() > 1) {
      const trace::Request& request = log_.routes().at(route);
      if (!request.method.empty()) add_label("method", Label::str, index_of(label_text(request.method)));
      add_label("route", Label::str, index_of(route_label_text(request.route)));
    }
    const auto service = services_.find(thread.pid);
    if (service == services_.end()) return;
    for (const auto& [key, value] : service->second.labels()) {
      if (!value.empty()) add_label(key, Label::str, index_of(label_text(value)));
    }
  }

  const trace::Report& report_;
  const SampleLog& log_;
  const trace::Services& services_;
  trace::ByteSink& output_;
  std::map<trace::ThreadId, std::string> loop_names_;
  std::map<std::string, std::int64_t> indices_;
  std::vector<const std::string*> strings_;
};

}  // namespace
}  // namespace pprof

void write_pprof(const trace::Report& report, const trace::SampleLog& log, trace::ByteSink& output) {
  write_labelled_pprof(report, log, {}, output);
}

void write_labelled_pprof(const trace::Report& report, const trace::SampleLog& log,
                          const trace::Services& services, trace::ByteSink& output) {
  pprof::Writer(report, log, services, output).write();
}

}  // namespace loopscope::exporters
