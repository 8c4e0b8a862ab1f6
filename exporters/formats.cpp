#include "exporters/formats.hpp"

#include "exporters/chrome.hpp"
#include "exporters/cpuprofile.hpp"
#include "exporters/folded.hpp"
#include "exporters/html/report.hpp"
#include "exporters/json.hpp"
#include "exporters/perfetto.hpp"
#include "exporters/pprof.hpp"
#include "trace/analysis/analysis.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

class JsonReport final : public Exporter {
 public:
  JsonReport(ByteSink& output, Window window) : output_(output), analysis_({}, window) {}

  void on_event(const Event& event) override { analysis_.on_event(event); }
  void finish() override { output_.write(json_report(analysis_.report())); }

 private:
  ByteSink& output_;
  Analysis analysis_;
};

template <void (*Write)(const Report&, const SampleLog&, ByteSink&)>
class FromSamples final : public Exporter {
 public:
  FromSamples(ByteSink& output, Window window) : output_(output), analysis_({}, window), samples_(window) {}

  void on_event(const Event& event) override {
    analysis_.on_event(event);
    samples_.on_event(event);
  }
  void finish() override { Write(analysis_.report(), samples_, output_); }

 private:
  ByteSink& output_;
  Analysis analysis_;
  SampleLog samples_;
};

template <class Kind>
std::unique_ptr<Exporter> make(ByteSink& output, Window window) {
  return std::make_unique<Kind>(output, window);
}

}  // namespace

std::span<const Format> formats() {
  static constexpr std::array all{
      Format{"html", "a page to share", open_html_report},
      Format{"json", "the report", make<JsonReport>},
      Format{"chrome", "a timeline", make<ChromeTrace>},
      Format{"perfetto", "the same, for large recordings", open_perfetto_trace, /*is_binary=*/true},
      Format{"folded", "the profile, for flame graphs", make<FromSamples<write_folded>>, /*is_binary=*/false,
             /*is_profile=*/true},
      Format{"pprof", "the same, for pprof", make<FromSamples<write_pprof>>, /*is_binary=*/true,
             /*is_profile=*/true},
      Format{"cpuprofile", "the same, for DevTools and speedscope", make<FromSamples<write_cpuprofile>>,
             /*is_binary=*/false, /*is_profile=*/true},
  };
  return all;
}

}  // namespace loopscope::exporters
