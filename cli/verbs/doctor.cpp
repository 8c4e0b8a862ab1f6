#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "cli/command_line/arguments.hpp"
#include "cli/command_line/verb.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/terminal.hpp"
#include "exporters/text/page.hpp"
#include "probes/capture/sources/diagnosis.hpp"
#include "probes/process/live/procfs.hpp"

namespace loopscope::cli {
namespace {

int doctor(const std::vector<pid_t>& pids) {
  using exporters::Tone;
  std::vector<probes::Diagnosis> lines = probes::diagnose_host();
  for (const pid_t pid : pids)
    std::ranges::move(probes::diagnose_process(probes::process_of(pid).value_or(pid)),
                      std::back_inserter(lines));
  exporters::Page page{style_for(STDOUT_FILENO)};
  for (const probes::Diagnosis& line : lines) {
    page.paragraph(fmt::format("{:<7}{:<12}", line.is_good ? "ok" : "FAILED", line.subject),
                   line.is_good ? Tone::good : Tone::bad, line.text);
  }
  OutputFile(OutputFile::standard_output).write(page.text);
  return std::ranges::all_of(lines, &probes::Diagnosis::is_good) ? exit_done : exit_cannot;
}

}  // namespace

Verb doctor_verb() {
  const auto pids = std::make_shared<std::vector<pid_t>>();
  return {
      .name = "doctor",
      .summary = "Check what can be traced here, and say how to fix what cannot",
      .options = {{.flags = "-p,--pid",
                   .value_name = "PID[,PID...]",
                   .help = "Also check these processes",
                   .handle =
                       [=](const std::string& ids) {
                         std::ranges::copy(parse_process_ids(ids), std::back_inserter(*pids));
                       },
                   .repeats = true}},
      .examples = "  sudo loopscope doctor -p 4242",
      .run = [=] { return doctor(*pids); },
  };
}

}  // namespace loopscope::cli
