#include <csignal>
#include <exception>

#include "cli/command_line/command_line.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/terminal.hpp"
#include "cli/tracing/own_descriptors.hpp"
#include "trace/error.hpp"

namespace {

using namespace loopscope::cli;

/// Makes a failed write an error to handle. SIG_IGN would too, but a launched command would inherit it.
void survive_failed_writes() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
}

int run(const std::vector<std::string>& words) try {
  reserve_standard_descriptors();
  raise_descriptor_limit();
  return run_command_line({record_verb(), report_verb(), export_verb(), demo_verb(), inspect_verb(),
                           top_verb(), watch_verb(), check_verb(), diff_verb(), ps_verb(), doctor_verb()},
                          words);
} catch (const OutputClosed&) {
  return exit_done;
} catch (const loopscope::UsageError& error) {
  print_error(error.what());
  return exit_bad_usage;
} catch (const std::exception& error) {
  print_error(error.what());
  return exit_cannot;
}

}  // namespace

int main(int argc, char** argv) {
  survive_failed_writes();
  const int status = run({argv + 1, argv + argc});
  flush_status();
  return status;
}
