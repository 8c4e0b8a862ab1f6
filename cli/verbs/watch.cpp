#include <fmt/core.h>

#include <bit>
#include <memory>
#include <set>

#include "cli/command_line/arguments.hpp"
#include "cli/command_line/ignore_option.hpp"
#include "cli/command_line/listen_address.hpp"
#include "cli/output/line_queue.hpp"
#include "cli/output/terminal.hpp"
#include "cli/recordings/saved_recordings.hpp"
#include "cli/tracing/targets.hpp"
#include "exporters/json.hpp"
#include "exporters/server/server.hpp"
#include "exporters/text/words.hpp"
#include "probes/capture/sources/process_filters.hpp"
#include "probes/capture/sources/services.hpp"
#include "probes/process/live/suspension.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

struct WatchSettings {
  Targets targets;
  std::unique_ptr<probes::ProcessFilter> pattern;
  bool is_for_all = false;
  std::optional<ListenAddress> listen;
  SaveRules save;
  trace::IgnoreList ignored;
};

/// Sends each finding to stdout, to the metrics and to the saved recordings.
class Watch final : public trace::EventSink {
 public:
  explicit Watch(const WatchSettings& settings)
      : ignore_list_(settings.ignored),
        analysis_([this](auto moment, const auto& finding) { on_finding(moment, finding); }) {
    analysis_.forget_the_past();
    analysis_.listen_for_notes(tell_note);
    if (!settings.save.folder.empty()) saved_.emplace(settings.save);
    if (!settings.listen) return;
    const ListenAddress address = resolve_for_binding(*settings.listen);
    // The server's threads inherit this.
    probes::defer_suspension();
    const int port = server_.emplace(address.host + ":" + address.port).port();
    print_status(fmt::format("Serving metrics at http://{}:{}/metrics\n", address.host, port));
    print_status("Profiles are at /debug/pprof/profile on the same port.\n");
  }

  void on_event(const trace::Event& event) override {
    tell_of(event);
    if (saved_) saved_->on_event(event);
    analysis_.on_event(event);
    if (std::holds_alternative<trace::Heartbeat>(event.payload)) lines_.check();
    if (std::holds_alternative<trace::RecordingEnded>(event.payload)) {
      lines_.flush();
      if (ignored_ > 0)
        print_status(fmt::format("Ignored {} in all.\n", exporters::counted(ignored_, "finding")));
    }
    if (server_) serve(event);
  }

 private:
  void serve(const trace::Event& event) {
    if (std::holds_alternative<trace::ProcessFound>(event.payload)) directory_.add(event.thread.pid);
    if (std::holds_alternative<trace::ProcessEnded>(event.payload)) directory_.remove(event.thread.pid);
    server_->profiles().on_event(event, directory_.services());
    if (const auto* sample = std::get_if<trace::StackSample>(&event.payload))
      server_->metrics().count_sample(event.thread.pid, *sample);
    if (event.time < next_update_) return;
    next_update_ = event.time + std::chrono::seconds(1);
    directory_.refresh();
    trace::Status status = analysis_.status();
    std::erase_if(status.ongoing, [&](const trace::Finding& each) { return ignore_list_.covers(each); });
    meter_.update(std::move(status));
    server_->metrics().publish(meter_, directory_.services(), lines_.dropped());
  }

  static void tell_note(const std::string& text) { print_status(exporters::printable(text) + "\n"); }

  static void tell_of(const trace::Event& event) {
    if (const auto* note = std::get_if<trace::Note>(&event.payload)) tell_note(note->text);
    if (const auto* found = std::get_if<trace::ProcessFound>(&event.payload))
      print_status(
          fmt::format("Tracing process {}: {}\n", event.thread.pid, exporters::printable(found->command)));
    if (std::holds_alternative<trace::ProcessEnded>(event.payload))
      print_status(fmt::format("Process {} has ended.\n", event.thread.pid));
  }

  void count_ignored(const trace::Finding& finding) {
    if (server_) server_->metrics().count_ignored(finding.kind);
    // Ever more rarely, so that weeks of them do not fill a log.
    if (std::has_single_bit(++ignored_))
      print_status(fmt::format("Ignored {} so far.\n", exporters::counted(ignored_, "finding")));
  }

  /// A verdict may change. A finding that has been announced is followed to its end, and one that stops being
  /// ignored is announced then.
  void on_finding(trace::Analysis::Moment moment, const trace::Finding& finding) {
    using Moment = trace::Analysis::Moment;
    const bool is_unannounced = moment == Moment::began || withheld_.erase(finding.id) != 0;
    if (is_unannounced && ignore_list_.covers(finding)) {
      if (moment == Moment::began) count_ignored(finding);
      if (moment != Moment::ended) withheld_.insert(finding.id);
      return;
    }
    if (is_unannounced) announce(Moment::began, finding);
    if (!is_unannounced || moment == Moment::ended) announce(moment, finding);
  }

  void announce(trace::Analysis::Moment moment, const trace::Finding& finding) {
    // First, so that whoever reads the line finds it in the metrics.
    if (server_) server_->metrics().count(moment, finding);
    lines_.add(
        exporters::json_finding_line(moment, finding, saved_ ? saved_->on_finding(moment, finding) : ""));
  }

  const trace::IgnoreList& ignore_list_;
  std::set<std::uint64_t> withheld_;  ///< the ids of ignored findings that go on
  std::uint64_t ignored_ = 0;
  LineQueue lines_;
  std::optional<SavedRecordings> saved_;
  std::optional<exporters::Server> server_;
  probes::ServiceDirectory directory_;
  trace::Analysis analysis_;
  trace::Meter meter_;
  trace::Time next_update_{};
};

int watch(WatchSettings& settings) {
  Targets& targets = settings.targets;
  const bool names_processes = !targets.pids.empty() || settings.pattern;
  if (!names_processes && !settings.is_for_all) {
    throw UsageError(
        "say what to watch, with -p PID, --match PATTERN or --all. This lists the processes: loopscope ps");
  }
  if (names_processes && settings.is_for_all)
    throw UsageError(
        "--all watches every process that has a loop, so leave out either that, or -p and --match.");
  targets.trace.is_whole_host = settings.is_for_all;
  const StopSignals signals;
  Watch outputs(settings);
  probes::Tracer tracer = targets.make_tracer(outputs);
  targets.start(tracer);
  std::optional<probes::ProcessSearch> search;
  if (settings.is_for_all || settings.pattern) {
    search.emplace(settings.is_for_all ? probes::filter_by_symbols() : std::move(settings.pattern));
    print_status(fmt::format("Watching for processes that {}, until Ctrl-C.\n",
                             settings.is_for_all ? "have a loop" : "match"));
  }
  const auto is_followed = [&](pid_t pid) { return tracer.follows(pid); };
  while (search ? !StopSignals::received() && !targets.is_time_up() : targets.should_go_on(tracer)) {
    for (const pid_t pid : search ? search->take(is_followed) : std::vector<pid_t>{}) {
      if (!is_followed(pid)) tracer.adopt(pid);
    }
    tracer.step();
  }
  tracer.finish();
  return exit_done;
}

}  // namespace

Verb watch_verb() {
  const auto settings = std::make_shared<WatchSettings>();
  std::vector<Option> options{
      settings->targets.pid_option(),
      {"--match", "PATTERN",
       "Trace every process whose command line matches this regular expression, now or later",
       [=](const std::string& pattern) { settings->pattern = probes::filter_by_command_line(pattern); }},
      {"--all", "", "Trace every process that has a loop of a known runtime, now or later",
       [=](const std::string&) { settings->is_for_all = true; }},
      {"--listen", "[ADDRESS:]PORT", "Serve metrics and profiles; on loopback unless an address is given",
       [=](const std::string& address) { settings->listen = parse_listen_address(address); }},
      {"--save", "FOLDER", "Save a recording around each finding",
       [=](const std::string& path) { settings->save.folder = path; }},
      {"--save-interval", "TIME", "The least time between two recordings of one kind of finding (default 1m)",
       [=](const std::string& time) {
         settings->save.interval =
             parse_duration(time, {.default_unit = std::chrono::seconds(1), .allow_zero = true});
       }},
      {"--save-limit", "SIZE", "Delete the oldest recordings to stay under this (default 256MB)",
       [=](const std::string& size) { settings->save.max_bytes = parse_size(size); }},
      ignore_option(settings->ignored),
      settings->targets.duration_option()};
  std::ranges::move(settings->targets.trace_options(), std::back_inserter(options));
  return {
      .name = "watch",
      .summary = "Watch for weeks: findings as JSON lines, recordings and metrics",
      .options = std::move(options),
      .examples =
          "  sudo loopscope watch -p 4242 --save incidents\n"
          "  sudo loopscope watch --match 'node .*server.js'\n"
          "  sudo loopscope watch --all --listen 19470",
      .run = [=] { return watch(*settings); },
  };
}

}  // namespace loopscope::cli
