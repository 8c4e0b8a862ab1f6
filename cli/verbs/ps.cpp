#include <fmt/format.h>
#include <pwd.h>

#include <memory>

#include "cli/command_line/verb.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/terminal.hpp"
#include "exporters/json.hpp"
#include "exporters/text/words.hpp"
#include "probes/capture/sources/survey.hpp"
#include "probes/process/live/procfs.hpp"
#include "probes/process/losses.hpp"
#include "probes/process/remedies.hpp"

namespace loopscope::cli {
namespace {

using Processes = std::vector<probes::LoopProcess>;

std::string user_name(uid_t id) {
  const passwd* entry = ::getpwuid(id);
  return entry != nullptr ? entry->pw_name : std::to_string(id);
}

std::string as_table(const Processes& processes) {
  constexpr std::size_t name_columns = 10;
  constexpr std::size_t command_columns = 120;
  constexpr std::string_view row = "{:>7} {:<10} {:<8} {:<10} {:>5} {}\n";
  std::string text = fmt::format(row, "PID", "USER", "RUNTIME", "VERSION", "LOOPS", "COMMAND");
  for (const auto& [pid, owner, identity, loops] : processes) {
    text += fmt::format(row, pid, exporters::shortened(user_name(owner), name_columns), identity.runtime,
                        identity.version.empty() ? "-" : exporters::shortened(identity.version, name_columns),
                        loops, exporters::shortened(identity.command, command_columns));
  }
  return text;
}

std::string as_json(const Processes& processes) {
  using exporters::json_string;
  std::vector<std::string> entries;
  for (const auto& [pid, owner, identity, loops] : processes) {
    entries.push_back(
        fmt::format(R"({{"pid": {}, "user": {}, "runtime": {}, "version": {}, "loops": {}, "command": {}}})",
                    pid, json_string(user_name(owner)), json_string(identity.runtime),
                    identity.version.empty() ? "null" : json_string(identity.version), loops,
                    json_string(identity.command)));
  }
  return fmt::format("[{}]\n", fmt::join(entries, ",\n "));
}

int list_processes(bool is_json) {
  const probes::Survey found = probes::survey(probes::all_processes());
  const std::vector<trace::Lost> losses = probes::take_losses();
  if (found.processes.empty()) probes::refuse_lost_readings(losses);
  OutputFile(OutputFile::standard_output).write((is_json ? as_json : as_table)(found.processes));
  for (const trace::Lost& lost : losses) {
    if (lost.what == trace::Loss::readings) print_error("warning: the list may be incomplete: " + lost.cause);
  }
  if (found.unreadable > 0) {
    print_status(fmt::format("{} of the running processes may not be read. To include them, {}.\n",
                             found.unreadable, probes::how_to_read_any_process()));
  }
  return exit_done;
}

}  // namespace

Verb ps_verb() {
  const auto is_json = std::make_shared<bool>();
  return {
      .name = "ps",
      .summary = "List the processes that run an event loop",
      .options = {{"--json", "", "Print JSON", [=](const std::string&) { *is_json = true; }}},
      .examples = "  sudo loopscope ps",
      .run = [=] { return list_processes(*is_json); },
  };
}

}  // namespace loopscope::cli
