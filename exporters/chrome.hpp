#pragma once

#include <memory>

#include "exporters/exporter.hpp"
#include "trace/analysis/window.hpp"
#include "trace/byte_sink.hpp"

namespace loopscope::exporters {

/// Streams events out in Chrome's trace event format.
class ChromeTrace final : public Exporter {
 public:
  explicit ChromeTrace(trace::ByteSink& output, trace::Window window = {});

  void on_event(const trace::Event& event) override { export_->on_event(event); }
  void finish() override { export_->finish(); }

 private:
  std::unique_ptr<Exporter> export_;
};

}  // namespace loopscope::exporters
