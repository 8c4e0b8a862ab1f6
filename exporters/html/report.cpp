#include "exporters/html/report.hpp"

#include "exporters/html/data.hpp"
#include "exporters/html/page_sources.hpp"
#include "exporters/json.hpp"
#include "exporters/text/report.hpp"

namespace loopscope::exporters {
namespace html {
namespace {

using namespace trace;

constexpr std::size_t paragraph_columns = 1000;
constexpr std::size_t command_columns = 160;

std::string with_escape(std::string_view text, char special, std::string_view escape) {
  std::string result;
  for (const char& letter : text) result += letter == special ? escape : std::string_view(&letter, 1);
  return result;
}

std::string as_markup(std::string_view text) {
  return with_escape(with_escape(text, '&', "&amp;"), '<', "&lt;");
}

/// The process that the verdict is about.
std::string command_of(const Report& report, const Ranking& faults) {
  const auto loops = loops_by_interest(report, faults);
  if (loops.empty()) return report.processes.empty() ? "" : report.processes.front().command;
  const auto process = std::ranges::find(report.processes, loops.front()->thread.pid, &ProcessReport::pid);
  return process == report.processes.end() ? "" : process->command;
}

std::string verdict_data(const Report& report, const Ranking& faults) {
  std::vector<Paragraph> paragraphs;
  Page page{.collected = &paragraphs};
  write_verdict(page, report, faults);
  write_caveats(page, report);
  return list_of(paragraphs, paragraph_data);
}

class HtmlReport final : public Exporter {
 public:
  HtmlReport(ByteSink& output, Window window)
      : output_(output),
        overview_(window),
        timeline_(overview_, window),
        analysis_({}, window),
        samples_(window) {}

  void on_event(const Event& event) override {
    overview_.on_event(event);
    timeline_.on_event(event);
    analysis_.on_event(event);
    samples_.on_event(event);
  }

  void finish() override {
    const Report report = analysis_.report();
    timeline_.finish({});
    overview_.finish();
    output_.write(
        fmt::format(fmt::runtime(page_markup), fmt::arg("style", page_style), fmt::arg("script", page_script),
                    fmt::arg("text", as_markup(text_report(report))), fmt::arg("data", data(report))));
  }

 private:
  std::string data(const Report& report) {
    const Ranking faults = faults_in(report.findings);
    return fmt::format(
        R"({{"command":{},"clock":{},"verdict":{},"findings":{},"profile":{},"tables":{},"timeline":{}}})",
        literal(command_of(report, faults), command_columns),
        clock_data(report.unix_time, overview_.window().to), verdict_data(report, faults),
        findings_data(report, faults), profile_data(report, samples_), tables_data(report, faults),
        timeline_data(overview_, report, faults));
  }

  ByteSink& output_;
  Overview overview_;
  Timeline timeline_;
  Analysis analysis_;
  SampleLog samples_;
};

}  // namespace

std::string literal(std::string_view text, std::size_t columns) {
  constexpr std::size_t longest_character = 4;
  const std::string shown = shortened(text.substr(0, (columns + 2) * longest_character), columns);
  return with_escape(json_string(shown), '<', "\\u003c");
}

std::string paragraph_data(const Paragraph& paragraph) {
  constexpr std::array<std::string_view, 5> tones{"bad", "warning", "good", "strong", "faint"};
  return fmt::format(R"({{"label":{},"tone":"{}","body":{},"about":{}}})", json_string(paragraph.label),
                     tones.at(static_cast<std::size_t>(paragraph.tone)),
                     literal(paragraph.body, paragraph_columns),
                     paragraph.about != nullptr ? paragraph.about->id : 0);
}

}  // namespace html

std::unique_ptr<Exporter> open_html_report(trace::ByteSink& output, trace::Window window) {
  return std::make_unique<html::HtmlReport>(output, window);
}

}  // namespace loopscope::exporters
