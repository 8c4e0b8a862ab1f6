// The samples of the page's "Where the time goes": one tree of calls, and the time in it by moment, loop and
// phase. To fit, the lightest calls go, and samples that lie close together are added up.
#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "exporters/call_tree.hpp"
#include "exporters/html/calls_data.hpp"
#include "exporters/sampled_loops.hpp"
#include "trace/analysis/state/context.hpp"

namespace loopscope::exporters::html {
namespace {

using namespace trace;

/// The loops past this many are offered as one.
constexpr std::size_t most_profiled_loops = 32;
constexpr std::size_t profile_text_columns = 200;
/// Rather than divide the run into fewer bins than this, keep fewer calls.
constexpr std::int64_t fewest_profile_bins = 128;
constexpr Duration narrowest_profile_bin = std::chrono::milliseconds(20);

struct Entry {
  Time time{};
  std::uint32_t loop = 0;
  std::uint32_t phase = 0;  ///< past the last if unknown
  std::uint32_t call = 0;
  Duration weight{};

  auto key() const { return std::tuple(time, loop, phase, call); }
};

struct KeptCalls {
  std::string json;
  std::vector<std::uint32_t> places;  ///< of each node of the whole tree
  Duration cut{};                     ///< the time in calls that were left out
};

/// Two numbers a call: how many places back its caller is, and its function. Where callees are left out, a
/// placeholder takes their time.
KeptCalls keep_calls(const Profile& tree, std::span<const std::uint32_t> kept) {
  KeptCalls result{.places = std::vector<std::uint32_t>(tree.nodes.size())};
  std::vector<bool> is_kept(tree.nodes.size());
  is_kept[0] = true;
  for (const std::uint32_t node : kept) is_kept[node] = true;

  FunctionTable functions;
  std::vector<std::string> calls;
  const auto add = [&](std::uint32_t caller, const Frame& function) {
    calls.push_back(
        fmt::format("{},{}", calls.size() + 1 - result.places[caller], functions.number_of(function)));
    return static_cast<std::uint32_t>(calls.size());
  };
  std::vector<std::uint32_t> placeholders(tree.nodes.size());
  for (std::uint32_t node = 1; node < tree.nodes.size(); ++node) {
    const auto& [caller, function, own] = tree.nodes[node];
    if (is_kept[node]) {
      result.places[node] = add(caller, tree.functions[function]);
      continue;
    }
    if (is_kept[caller] && placeholders[caller] == 0) placeholders[caller] = add(caller, cut_placeholder());
    result.places[node] = is_kept[caller] ? placeholders[caller] : result.places[caller];
    accumulate(result.cut, own);
  }
  result.json = fmt::format(R"("functions":{},"calls":{})", functions.json(), list_of(calls));
  return result;
}

/// Moves each to the start of its bin, and adds up those that are then alike.
void add_up_in_bins(std::vector<Entry>& entries, Duration width) {
  if (width == Duration::zero()) return;
  for (Entry& entry : entries) entry.time -= entry.time % width;
  std::ranges::sort(entries, {}, &Entry::key);
  std::vector<Entry> sums;
  for (const Entry& entry : entries) {
    if (sums.empty() || sums.back().key() != entry.key()) {
      sums.push_back(entry);
    } else {
      accumulate(sums.back().weight, entry.weight);
    }
  }
  entries = std::move(sums);
}

/// Five numbers each: the microseconds since the last, its loop, phase and call, and its own microseconds.
std::string entries_data(const std::vector<Entry>& entries) {
  using std::chrono::microseconds;
  microseconds last{};
  return list_of(entries, [&](const Entry& entry) {
    const auto time = std::chrono::round<microseconds>(entry.time);
    return fmt::format("{},{},{},{},{}", (time - std::exchange(last, time)).count(), entry.loop, entry.phase,
                       entry.call, std::chrono::round<microseconds>(entry.weight).count());
  });
}

class ProfileWriter {
 public:
  ProfileWriter(const Report& report, const SampleLog& log) : report_(report), log_(log) {
    std::map<ThreadId, std::uint32_t> loop_numbers;
    for (const ThreadId loop : sampled_loops(log)) {
      if (loops_.size() <= most_profiled_loops)
        loops_.push_back(loops_.size() < most_profiled_loops ? loop_title(loop, report) : "the other loops");
      loop_numbers[loop] = loops_.size() - 1;
    }
    CallTree tree(log.calls());
    for (const SampleLog::Sample& sample : log.samples()) {
      const auto phase =
          static_cast<std::uint32_t>(sample.phase ? index_of(*sample.phase) : phase_names.size());
      entries_.push_back({sample.time, loop_numbers.at(sample.thread), phase,
                          tree.add_path(0, log.calls().path_to(sample.node)), sample.weight});
    }
    tree_ = tree.profile();
    for (const Entry& entry : entries_) accumulate(tree_.nodes[entry.call].own, entry.weight);
  }

  std::string write() const {
    const std::vector<std::uint32_t> ranked = rank_calls(tree_.nodes).heaviest_first;
    for (std::size_t count = ranked.size();; count = count * 2 / 3) {
      const KeptCalls calls = keep_calls(tree_, std::span(ranked).first(count));
      if (calls.json.size() > profile_budget * 2 / 3) continue;
      // With no calls left, only wider bins can help.
      const Duration widest = count > 0 ? report_.duration / fewest_profile_bins : Duration::max();
      if (auto json = fit_in_bins(calls, widest)) return *json;
    }
  }

 private:
  std::optional<std::string> fit_in_bins(const KeptCalls& calls, Duration widest) const {
    constexpr std::size_t fewest_entry_bytes = 10;
    std::vector<Entry> entries = entries_;
    for (Entry& entry : entries) entry.call = calls.places[entry.call];
    for (Duration width = log_.resolution();; width = std::max(2 * width, narrowest_profile_bin)) {
      add_up_in_bins(entries, width);
      if (entries.size() * fewest_entry_bytes <= profile_budget) {
        std::string json = document(calls, entries, width);
        if (json.size() <= profile_budget) return json;
      }
      if (width >= widest) return std::nullopt;
    }
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> notes = sampling_notes(report_, log_);
    if (!entries_.empty() && entries_.size() < fewest_profile_samples)
      notes.push_back(fmt::format("This rests on only {}, too few to say where the time goes.",
                                  counted(entries_.size(), "sample")));
    return notes;
  }

  std::string document(const KeptCalls& calls, const std::vector<Entry>& entries, Duration width) const {
    const auto text = [](std::string_view words) { return literal(words, profile_text_columns); };
    return fmt::format(R"({{"notes":{},"loops":{},"phases":{},"binWidth":{},"cut":{},{},"samples":{}}})",
                       list_of(notes(), text), list_of(loops_, text), list_of(phase_names, text),
                       width.count(), calls.cut.count(), calls.json, entries_data(entries));
  }

  const Report& report_;
  const SampleLog& log_;
  std::vector<std::string> loops_;
  Profile tree_;
  std::vector<Entry> entries_;
};

}  // namespace

std::string profile_data(const Report& report, const SampleLog& log) {
  return ProfileWriter(report, log).write();
}

}  // namespace loopscope::exporters::html
