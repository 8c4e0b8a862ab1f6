#include <fmt/format.h>
#include <unistd.h>

#include <memory>
#include <sstream>

#include "cli/command_line/arguments.hpp"
#include "cli/command_line/ignore_option.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/terminal.hpp"
#include "cli/recordings/recording_input.hpp"
#include "cli/tracing/targets.hpp"
#include "exporters/text/report.hpp"
#include "exporters/text/words.hpp"
#include "trace/analysis/gate/baseline.hpp"
#include "trace/analysis/gate/gate.hpp"
#include "trace/error.hpp"
#include "trace/recording/reader.hpp"
#include "trace/recording/writer.hpp"
#include "trace/runtimes/vocabulary.hpp"
#include "trace/tee.hpp"

namespace loopscope::cli {
namespace {

using exporters::Tone;

struct CheckSettings {
  Targets targets;
  trace::Limits limits;
  std::optional<std::filesystem::path> recording;
  std::optional<std::filesystem::path> output;
  std::optional<std::filesystem::path> baseline;
  bool names_default = false;
};

Choices failure_names() {
  Choices names(trace::finding_names.begin(), trace::finding_names.end());
  names.insert(names.end(), trace::excuse_names.begin(), trace::excuse_names.end());
  names.emplace_back("default");
  return names;
}

std::string excused_by_default() {
  std::vector<std::string_view> names;
  for (std::size_t kind = 0; kind < trace::finding_names.size(); ++kind) {
    if (!trace::finding_traits[kind].fails_check) names.push_back(trace::finding_names[kind]);
  }
  return fmt::to_string(fmt::join(names, " and "));
}

void add_kinds(CheckSettings& settings, std::string text) {
  trace::Limits& limits = settings.limits;
  const Choices names = failure_names();
  std::ranges::replace(text, ',', ' ');
  std::ranges::replace(text, '-', '_');
  std::istringstream words(text);
  std::string word;
  words >> word;
  do {
    const std::size_t choice = parse_choice(word, names);
    if (choice < trace::finding_names.size()) {
      limits.kinds.insert(static_cast<trace::FindingKind>(choice));
    } else if (choice + 1 < names.size()) {
      limits.refused.insert(static_cast<trace::Excuse>(choice - trace::finding_names.size()));
    } else {
      settings.names_default = true;
    }
  } while (words >> word);
  limits.default_kinds = settings.names_default || limits.kinds.empty();
}

/// Throws Error for a recording that shows too little to compare with.
void read_baseline(CheckSettings& settings, const std::filesystem::path& path, trace::Baseline& baseline) {
  trace::replay(path, baseline);
  const trace::Report report = baseline.report();
  if (report.loops.empty())
    throw Error(
        fmt::format("the baseline {} holds no event loop. Save one with: loopscope check -o FILE -- COMMAND",
                    path.string()));
  settings.limits.allow_for(report);
}

/// The file keeps its old contents until there is an event to replace them with.
struct SavedRun final : trace::EventSink {
  explicit SavedRun(const std::filesystem::path& path) : file(path, OutputFile::Kind::recording) {
    file.write_in_background();
  }
  void on_event(const trace::Event& event) override {
    (writer ? *writer : writer.emplace(file)).on_event(event);
  }

  OutputFile file;
  std::optional<trace::RecordingWriter> writer;
};

/// Returns the command's exit status, which is 0 for one that runs on after -d.
int run_command(CheckSettings& settings, trace::Gate& gate) {
  Targets& targets = settings.targets;
  // Stacks are taken early enough for the strictest limit.
  targets.trace.shortest_stall = settings.limits.strictest();
  const StopSignals signals;
  std::optional<SavedRun> saved;
  if (settings.output) saved.emplace(*settings.output);
  trace::Tee sinks(gate, saved ? &*saved : nullptr);
  probes::Tracer tracer = targets.make_tracer(sinks);
  targets.start(tracer);
  while (targets.should_go_on(tracer)) tracer.step();
  tracer.finish();
  if (saved) saved->file.finish();
  const auto status = targets.exit_status();
  if (StopSignals::received()) throw Error("the check was interrupted, so it has no result.");
  return status.value_or(0);
}

/// Throws Error unless the absence of findings means something.
void require_evidence(const trace::Report& report, const trace::Limits& limits) {
  const bool allows_short_stalls = limits.max_stall && limits.kinds.empty() && !limits.max_delay;
  if (report.losses.may_hide(allows_short_stalls ? *limits.max_stall : trace::Duration::zero()))
    throw Error("not every loop was seen throughout, so the check cannot pass. The notes above say why.");
  if (std::ranges::none_of(report.loops,
                           [](const trace::LoopReport& loop) { return loop.observed.count() > 0; }))
    throw Error(
        fmt::format("no event loop was traced, so the check cannot pass. Make sure that the command runs {} "
                    "or another program with a loop.",
                    trace::vocabularies().front()->display_name));
  if (!report.complete)
    throw Error("the recording is cut short or damaged, so the check cannot pass. Record it again.");
}

int check(CheckSettings& settings) {
  if (settings.recording.has_value() != settings.targets.command.empty())
    throw UsageError(
        "say what to check, in one way: either a recording, or -- and a command, as in: loopscope check -- "
        "node test.js");
  if (settings.recording && settings.output)
    throw UsageError("-o saves a command's run, and this is a recording already.");
  std::optional<trace::Baseline> baseline;
  if (settings.baseline)
    read_baseline(settings, *settings.baseline, baseline.emplace(settings.limits.strictest()));
  trace::Gate gate(settings.limits);
  if (settings.recording)
    RecordingInput{.path = *settings.recording, .quotes_source = settings.targets.quotes_source}.read(gate,
                                                                                                      {});
  const int status = settings.recording ? 0 : run_command(settings, gate);

  // A command keeps stdout for itself.
  const exporters::Style style = style_for(settings.recording ? STDOUT_FILENO : STDERR_FILENO);
  const auto say = [&](const std::string& text) {
    if (!settings.recording) return print_status(text);
    // A reader that has gone must not turn a failure into a pass.
    std::fwrite(text.data(), 1, text.size(), stdout);
  };
  trace::Report report = gate.report();
  const std::vector<trace::Finding> known =
      baseline ? baseline->take_known(report) : std::vector<trace::Finding>{};
  const std::uint64_t broken = report.findings.size() + report.findings_dropped;
  const std::vector<trace::LoopBreach> breaches = trace::loops_over(settings.limits, report);
  say(exporters::text_breaches(breaches, settings.limits, style));
  say(exporters::text_faults(report, gate.excused(), known, style));
  const std::string failed = style.paint(Tone::bad, "FAILED: ");
  if (status != 0) say(fmt::format("{}the command exited with status {}\n", failed, status));
  if (broken > 0)
    say(fmt::format("{}{} over the limits{}\n", failed, exporters::counted(broken, "finding"),
                    baseline ? ", and new or worse" : ""));
  if (!breaches.empty())
    say(fmt::format("{}{} over the limits\n", failed, exporters::counted(breaches.size(), "loop")));
  if (broken > 0 || !breaches.empty()) return exit_check_failed;
  if (status != 0) return status;
  require_evidence(report, settings.limits);
  say(fmt::format("{}nothing {}over the limits in {} of {}\n", style.paint(Tone::good, "PASSED: "),
                  known.empty() && report.ignored.empty() ? "" : "else ",
                  exporters::duration_text(report.duration),
                  exporters::counted(report.loops.size(), "loop")));
  return exit_done;
}

}  // namespace

Verb check_verb() {
  const auto settings = std::make_shared<CheckSettings>();
  std::vector<Option> options{
      {"--max-stall", "TIME", "Fail on a stall this long, and allow shorter ones",
       [=](const std::string& time) { settings->limits.max_stall = parse_duration(time); }},
      {"--max-pool-wait", "TIME",
       "Fail when a job waits this long for a pool thread, and allow shorter waits",
       [=](const std::string& time) { settings->limits.max_pool_wait = parse_duration(time); }},
      {"--max-busy", "PERCENT", "Fail when a loop is busy for more than this share of its time",
       [=](const std::string& share) { settings->limits.max_busy = parse_share(share); }},
      {"--max-delay", "TIME", "Fail when a loop's delay, the wait for its next poll, is over this at the p99",
       [=](const std::string& time) { settings->limits.max_delay = parse_duration(time); }},
      {.flags = "--fail-on",
       .value_name = "KIND[,KIND...]",
       .help = fmt::format("Fail on these kinds only; 'default' is all but {}. Name slow_start, "
                           "module_loading or runner to stop excusing it",
                           excused_by_default()),
       .handle = [=](const std::string& kinds) { add_kinds(*settings, kinds); },
       .repeats = true,
       .choices = failure_names()},
      ignore_option(settings->limits.ignored),
      {"--baseline", "FILE", "Fail only on what is new or worse than in this recording",
       [=](const std::string& path) { settings->baseline = path; }},
      {"-o,--output", "FILE", "Also save a recording of the command",
       [=](const std::string& path) { settings->output = path; }},
      settings->targets.duration_option()};
  std::ranges::move(settings->targets.trace_options(), std::back_inserter(options));
  return {
      .name = "check",
      .summary = "Fail if a command or a recording breaks a limit, for CI",
      .options = std::move(options),
      .positionals = {{"FILE", "A recording (.loop)",
                       [=](const std::string& path) { settings->recording = path; }, false}},
      .command = [=](std::vector<std::string> words) { settings->targets.command = std::move(words); },
      .examples =
          "  loopscope check --max-stall 50ms -- npm test\n"
          "  loopscope check --baseline main.loop --ignore legacyReport -- npm test\n"
          "  loopscope check load-test.loop --max-busy 80% --max-delay 50ms\n"
          "  loopscope check run.loop --fail-on blocking_call,pool_saturation",
      .run = [=] { return check(*settings); },
  };
}

}  // namespace loopscope::cli
