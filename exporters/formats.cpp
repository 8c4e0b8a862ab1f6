#include "exporters/formats.hpp"

#include "exporters/chrome.hpp"
#include "exporters/folded.hpp"
#include "exporters/html/report.hpp"
#include "exporters/json.hpp"
#include "exporters/perfetto.hpp"
#include "trace/analysis/analysis.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

/// For a format that needs nothing but the report.
template <void (*Write)(const Report&, ByteSink&)>
class FromReport final : public Exporter {
 public:
  FromReport(ByteSink& output, Window window) : output_(output), analysis_({}, window) {}

  void on_event(const Event& event) override { analysis_.on_event(event); }
  void finish() override { Write(analysis_.report(), output_); }

 private:
  ByteSink& output_;
  Analysis analysis_;
};

void write_json(const Report& report, ByteSink& output) { output.write(json_report(report)); }

template <class Kind>
std::unique_ptr<Exporter> make(ByteSink& output, Window window) {
  return std::make_unique<Kind>(output, window);
}

}  // namespace

std::span<const Format> formats() {
  static constexpr std::array all{
      Format{"html", "a page to share", open_html_report},
      Format{"json", "the report", make<FromReport<write_json>>},
      Format{"chrome", "a timeline", make<ChromeTrace>},
      Format{"perfetto", "the same, for large recordings", open_perfetto_trace, /*is_binary=*/true},
      Format{"folded", "stacks", make<FromReport<write_folded>>},
  };
  return all;
}

}  // namespace loopscope::exporters
