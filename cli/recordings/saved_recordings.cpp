#include "cli/recordings/saved_recordings.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>

#include "cli/output/terminal.hpp"
#include "cli/tracing/invoking_user.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr trace::Duration time_before = 5s;
constexpr trace::Duration time_after = 1s;
constexpr trace::Duration longest_finding = 10s;
/// Only files that are named like this are ever deleted. The names sort by age.
constexpr const char* own_names = "loopscope-????????T??????.???Z-*.loop";

}  // namespace

SavedRecordings::SavedRecordings(SaveRules rules) : rules_(std::move(rules)), recent_(time_before) {
  const AsInvokingUser user;
  std::error_code problem;
  fs::create_directories(rules_.folder, problem);
  if (!problem && ::faccessat(AT_FDCWD, rules_.folder.c_str(), W_OK | X_OK, AT_EACCESS) != 0)
    problem.assign(errno, std::generic_category());
  if (problem)
    throw Error(fmt::format("cannot save recordings in {}: {}. Give --save another folder.",
                            rules_.folder.string(), problem.message()));
}

template <typename Action>
void SavedRecordings::attempt(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    print_error(error.what());
    writer_.reset();
    file_.reset();
  }
}

void SavedRecordings::on_event(const trace::Event& event) {
  if (const auto* began = std::get_if<trace::RecordingBegan>(&event.payload)) began_at_ = began->unix_time;
  now_ = event.time;
  recent_.on_event(event);
  attempt([&] {
    if (!writer_ || !file_) return;
    const bool is_last = now_ >= closes_at_ || std::holds_alternative<trace::RecordingEnded>(event.payload);
    writer_->on_event(is_last ? trace::Event{now_ - zero_, {}, trace::RecordingEnded{}}
                              : trace::Event{now_ - zero_, event.thread, event.payload});
    if (!is_last) return;
    file_->finish();
    writer_.reset();
    file_.reset();
  });
}

std::string SavedRecordings::on_finding(trace::Analysis::Moment moment, const trace::Finding& finding) {
  const bool has_ended = moment == trace::Analysis::Moment::ended;
  // A revised verdict may be of a kind that has not had its recording.
  if (!has_ended && !paths_.contains(finding.id)) {
    // A restart must not use up the allowance of the fault that follows it.
    const bool is_due = now_ >= next_allowed_[finding.kind] &&
                        (finding.phase != trace::Phase::startup || trace::is_many_jobs(finding.kind));
    if (is_due && !file_) attempt([&] { open(finding); });
    if (is_due) next_allowed_[finding.kind] = now_ + rules_.interval;
    if (file_) paths_[finding.id] = file_->path();
  }
  const auto known = paths_.find(finding.id);
  std::string path = known == paths_.end() ? "" : known->second;
  if (has_ended) paths_.erase(finding.id);
  if (file_ && path == file_->path()) {
    const bool is_any_ongoing =
        std::ranges::any_of(paths_, [&](const auto& entry) { return entry.second == path; });
    closes_at_ = is_any_ongoing ? deadline_ : std::min(deadline_, now_ + time_after);
  }
  return path;
}

void SavedRecordings::open(const trace::Finding& finding) {
  const auto time = std::chrono::floor<std::chrono::milliseconds>(began_at_ + now_);
  const std::string name =
      fmt::format("loopscope-{:%Y%m%dT%H%M%S}.{:03}Z-{}-{}.loop", fmt::gmtime(std::time_t{time / 1s}),
                  (time % 1s).count(), trace::name_of(finding.kind), finding.thread.pid);
  deadline_ = now_ + longest_finding;
  file_.emplace(rules_.folder / name, OutputFile::Kind::recording);
  zero_ = recent_.replay(writer_.emplace(static_cast<trace::ByteSink&>(*this)));
}

void SavedRecordings::write(std::string_view bytes) {
  make_room(bytes.size());
  if (file_) file_->write(bytes);
}

void SavedRecordings::make_room(std::uint64_t bytes) {
  const AsInvokingUser user;
  std::map<fs::path, std::uint64_t> sizes;
  for (const fs::directory_entry& entry : fs::directory_iterator(rules_.folder)) {
    std::error_code gone;
    const std::uint64_t size = entry.file_size(gone);
    if (gone || ::fnmatch(own_names, entry.path().filename().c_str(), 0) != 0) continue;
    bytes += size;
    if (!file_ || entry.path() != file_->path()) sizes[entry.path()] = size;
  }
  for (const auto& [path, size] : sizes) {
    if (bytes <= rules_.max_bytes) return;
    fs::remove(path);
    bytes -= size;
  }
  if (bytes > rules_.max_bytes)
    throw Error("a recording is cut short, since it alone would pass --save-limit. Raise that limit.");
}

}  // namespace loopscope::cli
