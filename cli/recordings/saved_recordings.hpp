#pragma once

#include <filesystem>
#include <optional>

#include "cli/output/output_file.hpp"
#include "trace/analysis/analysis.hpp"
#include "trace/recording/recent_events.hpp"
#include "trace/recording/writer.hpp"

namespace loopscope::cli {

struct SaveRules {
  std::filesystem::path folder;
  trace::Duration interval = std::chrono::minutes(1);  ///< the least between two for one kind of finding
  std::uint64_t max_bytes = std::uint64_t{256} << 20;
};

/// Writes a recording around each finding. A write that fails is said on stderr, and costs only that one.
class SavedRecordings final : public trace::EventSink, private trace::ByteSink {
 public:
  /// Makes the folder. Throws Error if it cannot be written to.
  explicit SavedRecordings(SaveRules rules);

  /// Each event must come here before it goes to the analysis.
  void on_event(const trace::Event& event) override;
  /// The path of the recording that holds the finding. Empty if there is none.
  std::string on_finding(trace::Analysis::Moment moment, const trace::Finding& finding);

 private:
  void open(const trace::Finding& finding);
  void write(std::string_view bytes) override;
  void make_room(std::uint64_t bytes);
  template <typename Action>
  void attempt(const Action& action);

  SaveRules rules_;
  trace::RecentEvents recent_;
  trace::Duration began_at_{};
  trace::Time now_{};
  std::map<trace::FindingKind, trace::Time> next_allowed_;
  std::map<std::uint64_t, std::string> paths_;  ///< by the id of an ongoing finding

  std::optional<OutputFile> file_;
  std::optional<trace::RecordingWriter> writer_;
  trace::Time zero_{};
  trace::Time deadline_{};
  trace::Time closes_at_{};
};

}  // namespace loopscope::cli
