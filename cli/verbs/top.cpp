#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <memory>

#include "cli/command_line/arguments.hpp"
#include "cli/output/line_queue.hpp"
#include "cli/output/screen.hpp"
#include "cli/output/terminal.hpp"
#include "cli/tracing/invoking_user.hpp"
#include "cli/tracing/targets.hpp"
#include "exporters/text/live.hpp"
#include "exporters/text/report.hpp"
#include "trace/error.hpp"
#include "trace/tee.hpp"

namespace loopscope::cli {
namespace {

using namespace std::chrono_literals;

struct TopSettings {
  Targets targets;
  trace::Duration interval = 1s;
};

/// What is on the screen, and what the keys do to it.
class Display {
 public:
  explicit Display(const trace::RecentSamples& samples) : samples_(samples) {}

  void note(const trace::Finding& finding) {
    if (opened_ && opened_->id == finding.id) opened_ = finding;
    if (const auto known = std::ranges::find(findings_, finding.id, &trace::Finding::id);
        known != findings_.end()) {
      *known = finding;
    } else if (finding.id != 0) {
      constexpr std::size_t most_findings = 100;
      findings_.insert(findings_.begin(), finding);
      findings_.resize(std::min(findings_.size(), most_findings));
      if (view_.finding > 0) ++view_.finding;
    }
    is_stale_ = true;
  }

  /// False once the user has quit.
  bool refresh(Screen& screen, const trace::Meter& meter, bool has_new_figures) {
    is_stale_ = is_stale_ || has_new_figures;
    if (screen.is_busy()) return true;
    for (Screen::Key key{}; (key = screen.read_key()) != Screen::Key::none; is_stale_ = true) {
      if (key == Screen::Key::quit) return false;
      press(key, meter.loops().size());
    }
    if (std::exchange(is_stale_, false)) draw(screen, meter);
    return true;
  }

 private:
  void press(Screen::Key key, std::size_t loops) {
    using Key = Screen::Key;
    std::size_t& row = opened_ ? scroll_ : view_.finding;
    if (key == Key::up && row > 0) --row;
    if (key == Key::down) ++row;
    if (key == Key::right && loops > 0) view_.loop = (view_.loop + 1) % loops;
    if (key == Key::left && loops > 0) view_.loop = (view_.loop + loops - 1) % loops;
    if (opened_ && (key == Key::back || key == Key::open)) {
      opened_.reset();
    } else if (key == Key::open && !findings_.empty()) {
      opened_ = findings_[std::min(view_.finding, findings_.size() - 1)];
      scroll_ = 0;
    }
  }

  void draw(Screen& screen, const trace::Meter& meter) {
    view_ = {screen.columns(), screen.rows(),
             std::min(view_.loop + 1, std::max<std::size_t>(meter.loops().size(), 1)) - 1,
             std::min(view_.finding + 1, std::max<std::size_t>(findings_.size(), 1)) - 1};
    if (!opened_)
      return screen.draw(exporters::overview_screen(meter, samples_, findings_, view_),
                         "q quit   Up/Down pick a finding   Enter its stack   Tab next loop");
    const std::string page = exporters::finding_screen(*opened_, view_.columns);
    const auto lines = static_cast<std::size_t>(std::ranges::count(page, '\n'));
    scroll_ = std::min(scroll_, lines - std::min(lines, view_.rows - 1));
    std::size_t from = 0;
    for (std::size_t line = 0; line < scroll_; ++line) from = page.find('\n', from) + 1;
    screen.draw(std::string_view(page).substr(from), "q quit   Up/Down scroll   Esc back");
  }

  const trace::RecentSamples& samples_;
  std::vector<trace::Finding> findings_;  ///< the newest first
  std::optional<trace::Finding> opened_;
  exporters::View view_;
  std::size_t scroll_ = 0;
  bool is_stale_ = true;
};

/// The screen has the terminal, so what a command would print there goes to a file.
class CommandLog {
 public:
  CommandLog() : path_(std::filesystem::temp_directory_path() / "loopscope-top-XXXXXX") {
    const AsInvokingUser user;
    file_ = Descriptor(::mkostemp(path_.data(), O_CLOEXEC | O_APPEND));
    if (!file_)
      throw Error(fmt::format(
          "cannot make {} for the command's output. Set TMPDIR to a folder that you can write to.", path_));
  }
  ~CommandLog() {
    if (is_in_use || ::lseek(file_.get(), 0, SEEK_END) > 0) {
      print_status(fmt::format("The command's output is in {}\n", path_));
    } else {
      ::unlink(path_.c_str());
    }
  }
  CommandLog(const CommandLog&) = delete;
  CommandLog& operator=(const CommandLog&) = delete;

  bool redirect() const {
    return ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
           ::dup2(file_.get(), STDOUT_FILENO) >= 0 &&
           (::isatty(STDERR_FILENO) != 1 || ::dup2(file_.get(), STDERR_FILENO) >= 0);
  }

  bool is_in_use = false;

 private:
  std::string path_;
  Descriptor file_;
};

int top(Targets& targets, trace::Duration interval) {
  targets.require_one("top");
  const StopSignals signals;
  trace::RecentSamples samples;
  Display display(samples);
  trace::Analysis analysis([&](auto /*moment*/, const trace::Finding& finding) { display.note(finding); });
  trace::Tee sinks(analysis, &samples);
  probes::Tracer tracer = targets.make_tracer(sinks);
  std::optional<CommandLog> log;
  if (Screen::is_available() && !targets.command.empty()) log.emplace();
  targets.start(tracer, [&] { return !log || log->redirect(); });
  LineQueue lines;
  std::optional<Screen> screen;
  if (Screen::is_available()) screen.emplace();

  trace::Meter meter;
  probes::Instant next =
      probes::Clock::now() + (screen ? std::min<trace::Duration>(interval, 200ms) : interval);
  for (bool is_wanted = true; is_wanted && targets.should_go_on(tracer);) {
    tracer.step();
    const bool is_due = probes::Clock::now() >= next;
    if (is_due) {
      next = std::max(next + interval, probes::Clock::now());
      meter.update(analysis.status());
      for (const trace::Finding& finding : meter.status().ongoing) display.note(finding);
      if (!screen) lines.add(exporters::interval_line(meter, samples));
    }
    if (screen) is_wanted = display.refresh(*screen, meter, is_due);
  }
  tracer.finish();
  screen.reset();
  lines.flush();
  print_status(exporters::text_report(analysis.report(), style_for(STDERR_FILENO)));
  const std::optional<int> status = targets.exit_status();
  if (log) log->is_in_use = !status;
  return status.value_or(exit_done);
}

}  // namespace

Verb top_verb() {
  const auto settings = std::make_shared<TopSettings>();
  std::vector<Option> options{
      settings->targets.pid_option(),
      settings->targets.duration_option(),
      {"-i,--interval", "TIME", "The time between updates (default 1s)",
       [=](const std::string& time) { settings->interval = parse_duration(time, {.default_unit = 1s}); }}};
  std::ranges::move(settings->targets.trace_options(), std::back_inserter(options));
  return {
      .name = "top",
      .summary = "Show each loop live, on the whole screen",
      .options = std::move(options),
      .command = [=](std::vector<std::string> words) { settings->targets.command = std::move(words); },
      .examples =
          "  sudo loopscope top -p 4242\n"
          "  sudo loopscope top -- node app.js",
      .run = [=] { return top(settings->targets, settings->interval); },
  };
}

}  // namespace loopscope::cli
