// The format has no weights. Viewers take a sample to last until the next, or since the last, or else they
// count hits. So each sample becomes a run of ticks of about equal length, on which all three agree.
#include "exporters/cpuprofile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "exporters/call_tree.hpp"
#include "exporters/json.hpp"
#include "exporters/sampled_loops.hpp"
#include "exporters/text/sections.hpp"
#include "trace/analysis/profile/sample_shape.hpp"

namespace loopscope::exporters {
namespace cpuprofile {
namespace {

using namespace trace;

/// The format's usual sampling interval.
constexpr Duration shortest_tick = std::chrono::milliseconds(1);
/// Ticks grow longer, so that there are no more than this and two for each sample.
constexpr std::int64_t most_ticks = 500'000;

std::int64_t in_microseconds(Time time) {
  return std::chrono::round<std::chrono::microseconds>(time).count();
}

/// The format names files by URL. A runtime's own modules have no path, and keep their names.
std::string url_of(const std::string& file) {
  if (!file.starts_with('/')) return file;
  std::string url = "file://";
  for (const char letter : file) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain =
        std::isgraph(byte) != 0 && std::string_view("\"#%<>?\\`{}").find(letter) == std::string_view::npos;
    url += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return url;
}

class Writer {
 public:
  Writer(const Report& report, const SampleLog& log)
      : report_(report),
        log_(log),
        tree_(log.calls()),
        window_(report.excerpt ? report.excerpt->window : Window{.to = report.duration}),
        end_(window_.from),
        filler_(tree_.add(0, {.function = report.sample_rate > 0 ? "(idle)" : "(not sampled)"})) {}

  void write(ByteSink& output) {
    lay_out();
    cut_into_ticks();
    write_nodes(output);
    output.write(fmt::format(R"(,"startTime":{},"endTime":{},"samples":[{}],"timeDeltas":[{}]}})"
                             "\n",
                             in_microseconds(window_.from), in_microseconds(end_), fmt::join(samples_, ","),
                             fmt::join(deltas_, ",")));
  }

 private:
  /// It lasts from the end of the one before.
  struct Stretch {
    Time end{};
    std::uint32_t node = 0;
    std::uint32_t line = 0;
  };

  /// The format has one thread. The busiest loop lies where it was in time, and the others follow its end.
  void lay_out() {
    const std::vector<ThreadId> loops = sampled_loops(log_);
    std::map<ThreadId, std::vector<const SampleLog::Sample*>> samples;
    for (const SampleLog::Sample& sample : log_.samples()) samples[sample.thread].push_back(&sample);
    for (const ThreadId loop : loops) {
      const std::uint32_t root = loops.size() > 1 ? tree_.add(0, {.function = loop_title(loop, report_)}) : 0;
      for (const SampleLog::Sample* sample : samples[loop]) {
        extend({begin_of_sample(sample->time, sample->weight / sample->count, end_), filler_});
        add_sample(root, *sample);
      }
      extend({window_.to, filler_});
    }
    extend({window_.to, filler_});
  }

  /// Native code that has no caller to count as is named.
  void add_sample(std::uint32_t root, const SampleLog::Sample& sample) {
    const Profile& calls = log_.calls();
    const auto frame_at = [&](std::uint32_t node) -> const Frame& {
      return calls.functions[calls.nodes[node].function];
    };
    const std::vector<std::uint32_t> whole = calls.path_to(sample.node);
    std::vector<std::uint32_t> path = whole;
    std::erase_if(path, [&](std::uint32_t node) { return counts_as_caller(frame_at(node)); });
    if (!path.empty() && frame_at(path.back()) == cut_placeholder()) path.pop_back();
    if (path.empty()) {
      root = tree_.add(root, {.function = "(native)"});
      const auto named = std::ranges::find_if(whole.rbegin(), whole.rend(), has_native_name, frame_at);
      if (named != whole.rend()) path.push_back(*named);
    }
    extend({bounded(end_ + sample.weight), tree_.add_path(root, path),
            path.empty() ? 0 : frame_at(path.back()).line});
  }

  void extend(const Stretch& stretch) {
    if (stretch.end <= end_) return;
    stretches_.push_back(stretch);
    end_ = stretch.end;
  }

  void cut_into_ticks() {
    const Duration tick = std::max(shortest_tick, (end_ - window_.from) / most_ticks);
    ticks_by_line_.resize(tree_.profile().nodes.size());
    Time last = window_.from;
    const auto add_tick = [&](Time time, const Stretch& stretch) {
      samples_.push_back(stretch.node + 1);
      deltas_.push_back(in_microseconds(time) - in_microseconds(std::exchange(last, time)));
      ++ticks_by_line_[stretch.node][stretch.line];
    };
    Time begin = window_.from;
    for (const Stretch& stretch : stretches_) {
      const Duration length = stretch.end - begin;
      const std::int64_t count = std::max<std::int64_t>((length + tick / 2) / tick, 1);
      for (std::int64_t index = 0; index < count; ++index) add_tick(begin + length / count * index, stretch);
      begin = stretch.end;
    }
    // The last tick has no next one, and so no length.
    add_tick(end_, {.node = filler_});
  }

  /// Lines count from 0 here, and -1 is unknown.
  std::string call_frame(const Frame& function) {
    const std::size_t script = scripts_.try_emplace(function.file, scripts_.size()).first->second;
    return fmt::format(R"({{"functionName":{},"scriptId":"{}","url":{},"lineNumber":{},"columnNumber":{}}})",
                       json_string(function.function), script, json_string(url_of(function.file)),
                       std::int64_t{function.start_line} - 1,
                       function.start_line > 0 ? std::max<std::int64_t>(function.start_column, 1) - 1 : -1);
  }

  /// Lines count from 1 here.
  std::string hits(std::uint32_t node) const {
    std::uint64_t count = 0;
    std::vector<std::string> positions;
    for (const auto& [line, ticks] : ticks_by_line_[node]) {
      count += ticks;
      if (line != 0) positions.push_back(fmt::format(R"({{"line":{},"ticks":{}}})", line, ticks));
    }
    if (positions.empty()) return fmt::format(R"("hitCount":{})", count);
    return fmt::format(R"("hitCount":{},"positionTicks":[{}])", count, fmt::join(positions, ","));
  }

  /// A node's id is its place, from 1.
  void write_nodes(ByteSink& output) {
    const Profile& tree = tree_.profile();
    const std::string root = call_frame({.function = "(root)"});
    std::vector<std::string> frames;
    frames.reserve(tree.functions.size());
    for (const Frame& function : tree.functions) frames.push_back(call_frame(function));
    std::vector<std::vector<std::uint32_t>> children(tree.nodes.size());
    for (std::uint32_t node = 1; node < tree.nodes.size(); ++node)
      children[tree.nodes[node].parent].push_back(node + 1);
    for (std::uint32_t node = 0; node < tree.nodes.size(); ++node) {
      output.write(fmt::format(
          R"({}{{"id":{},"callFrame":{},{},"children":[{}]}})", node == 0 ? R"({"nodes":[)" : ",\n", node + 1,
          node == 0 ? root : frames[tree.nodes[node].function], hits(node), fmt::join(children[node], ",")));
    }
    output.write("]\n");
  }

  const Report& report_;
  const SampleLog& log_;
  CallTree tree_;
  Window window_;
  Time end_;
  std::uint32_t filler_;
  std::vector<Stretch> stretches_;
  std::vector<std::uint32_t> samples_;
  std::vector<std::int64_t> deltas_;
  std::vector<std::map<std::uint32_t, std::uint64_t>> ticks_by_line_;  ///< of each node
  std::map<std::string, std::size_t> scripts_{{"", 0}};
};

}  // namespace
}  // namespace cpuprofile

void write_cpuprofile(const trace::Report& report, const trace::SampleLog& log, trace::ByteSink& output) {
  cpuprofile::Writer(report, log).write(output);
}

}  // namespace loopscope::exporters
