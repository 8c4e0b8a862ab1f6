#pragma once

#include <map>
#include <set>

#include "cli/tracing/invoking_user.hpp"
#include "trace/descriptor.hpp"
#include "trace/event.hpp"

namespace loopscope::cli {

/// Passes events on, with the text of each frame's line. A file that may differ from the one that the process
/// has loaded gives a note in place of its lines.
class SourceLines final : public trace::EventSink {
 public:
  /// The files of a live process are those that it sees itself, as in its container. A recording's are ours.
  enum class Stream : std::uint8_t { live, recorded };

  SourceLines(trace::EventSink& sink, Stream stream) : sink_(sink), stream_(stream) {}

  void on_event(const trace::Event& event) override;

 private:
  struct File {
    std::string text;
    std::vector<std::uint32_t> line_starts;  ///< empty for one that cannot be used
    /// By line and column, since finding a column reads its line up to there.
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> excerpts;
  };

  struct Process {
    Descriptor root;
    std::optional<User> owner;
    std::optional<trace::Duration> started;  ///< in Unix time
    std::map<std::string, File> files;
  };

  void open_process(std::int32_t pid);
  void quote(const trace::Event& event, trace::Stack& stack);
  /// Throws Error, with the reason.
  File read(const Process& process, const std::string& path);

  trace::EventSink& sink_;
  Stream stream_;
  trace::Duration began_at_{};
  std::map<std::int32_t, Process> processes_;
  std::size_t bytes_ = 0;  ///< of all files
  bool has_noted_ = false;
};

}  // namespace loopscope::cli
