#include "cli/tracing/source_lines.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probes/process/files.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

constexpr std::size_t most_source_bytes = std::size_t{64} << 20;
constexpr std::size_t most_source_files = 10'000;

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

/// Where a column starts in a line of UTF-8. Columns count UTF-16 units, as in JavaScript.
std::size_t offset_of_column(std::string_view line, std::size_t column) {
  constexpr unsigned char starts_pair = 0xf0;
  std::size_t offset = 0;
  for (std::size_t passed = 0; offset < line.size(); ++offset) {
    if (continues_character(line[offset])) continue;
    if (passed >= column) break;
    passed += static_cast<unsigned char>(line[offset]) >= starts_pair ? 2 : 1;
  }
  return offset;
}

/// A line without its indentation. Of a long one, the part at `column`.
std::string excerpt_of(std::string_view line, std::size_t column) {
  constexpr std::size_t longest_excerpt = 160, lead = 20;
  constexpr std::string_view padding = " \t\r\n";
  line = line.substr(0, line.find_last_not_of(padding) + 1);
  const std::size_t first = std::min(line.find_first_not_of(padding), line.size());
  if (line.size() - first <= longest_excerpt) return std::string(line.substr(first));
  const std::size_t from = std::max(offset_of_column(line, column - std::min(column, lead)), first);
  const std::size_t length = offset_of_column(line.substr(from), longest_excerpt);
  return fmt::format("{}{}{}", from > first ? "…" : "", line.substr(from, length),
                     from + length < line.size() ? "…" : "");
}

}  // namespace

void SourceLines::on_event(const trace::Event& event) {
  const std::int32_t pid = event.thread.pid;
  if (const auto* began = std::get_if<trace::RecordingBegan>(&event.payload)) began_at_ = began->unix_time;
  if (std::holds_alternative<trace::ProcessFound>(event.payload)) open_process(pid);
  if (std::holds_alternative<trace::ProcessEnded>(event.payload)) processes_.erase(pid);
  if (const auto* found = std::get_if<trace::LoopFound>(&event.payload); found != nullptr && found->age) {
    if (const auto process = processes_.find(pid); process != processes_.end()) {
      const trace::Duration started = began_at_ + event.time - *found->age;
      process->second.started = std::min(process->second.started.value_or(started), started);
    }
  }
  trace::Event quoted = event;
  std::visit(
      [&](auto& payload) {
        if constexpr (requires { payload.stack, payload.awaiting; }) {
          quote(event, payload.stack);
          quote(event, payload.awaiting);
        }
      },
      quoted.payload);
  sink_.on_event(quoted);
}

void SourceLines::open_process(std::int32_t pid) {
  const std::string folder = stream_ == Stream::live ? fmt::format("/proc/{}", pid) : "";
  Process process{Descriptor(::open((folder.empty() ? "/" : folder + "/root").c_str(), O_PATH | O_CLOEXEC))};
  // A process can give its code any file's name, so we read only what it could read itself.
  if (struct stat status{}; !folder.empty() && ::geteuid() == 0) {
    if (::stat(folder.c_str(), &status) != 0) process.root = {};
    process.owner = User{.uid = status.st_uid, .gid = status.st_gid};
  }
  processes_.insert_or_assign(pid, std::move(process));
}

SourceLines::File SourceLines::read(const Process& process, const std::string& path) {
  if (!path.starts_with('/')) throw Error(path + " is not a whole path");
  const Descriptor opened = [&] {
    const AsUser owner(process.owner);
    return probes::open_plain_file(process.root, path);
  }();
  struct stat status {};
  ::fstat(opened.get(), &status);
  // The kernel gives a process's start in steps of 10 ms. Unlike the modification time, no tool can set this
  // one.
  constexpr std::chrono::milliseconds error(30);
  const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) + trace::Duration(status.st_ctim.tv_nsec);
  if (!process.started || changed > *process.started + error)
    throw Error(path + " may have changed since the process started");
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size > most_source_bytes / 2)
    throw Error(fmt::format("{} is larger than {} MB", path, most_source_bytes >> 21));

  File file{std::string(size, '\0'), {0}};
  if (::pread(opened.get(), file.text.data(), size, 0) != status.st_size)
    throw Error(path + " cannot be read");
  for (std::size_t end = 0; (end = file.text.find('\n', end)) != std::string::npos;)
    file.line_starts.push_back(++end);
  file.line_starts.push_back(size);
  bytes_ += size + file.line_starts.size() * sizeof(std::uint32_t);
  return file;
}

void SourceLines::quote(const trace::Event& event, trace::Stack& stack) {
  const auto found = processes_.find(event.thread.pid);
  if (found == processes_.end()) return;
  Process& process = found->second;
  if (bytes_ > most_source_bytes || process.files.size() > most_source_files) {
    for (auto& [pid, each] : processes_) each.files.clear();
    bytes_ = 0;
  }
  for (trace::Frame& frame : stack) {
    if (frame.owner == trace::Frame::Owner::runtime || frame.line == 0 || frame.file.empty() ||
        !frame.source.empty())
      continue;
    const auto [entry, is_new] = process.files.try_emplace(frame.file);
    try {
      if (is_new) entry->second = read(process, frame.file);
    } catch (const Error& error) {
      if (frame.owner == trace::Frame::Owner::user && !std::exchange(has_noted_, true))
        sink_.on_event(
            {event.time, {}, trace::Note{fmt::format("Some source lines are not shown: {}.", error.what())}});
    }
    auto& [text, starts, excerpts] = entry->second;
    if (frame.line >= starts.size()) continue;
    const auto [excerpt, is_first] = excerpts.try_emplace({frame.line, frame.column});
    if (is_first) {
      const std::uint32_t start = starts[frame.line - 1];
      excerpt->second =
          excerpt_of(std::string_view(text).substr(start, starts[frame.line] - start), frame.column);
      bytes_ += sizeof *excerpt + excerpt->second.size();
    }
    frame.source = excerpt->second;
  }
}

}  // namespace loopscope::cli
