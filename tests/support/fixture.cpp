#include "tests/support/fixture.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "tests/support/privilege.hpp"

namespace loopscope::testing_support {

std::string script(const std::string& name) { return LOOPSCOPE_TESTS_DIR "/targets/" + name; }

std::string program(const std::string& name) { return LOOPSCOPE_TARGETS_DIR "/" + name; }

char state_of(pid_t pid) {
  std::string line;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), line);
  return line.at(line.rfind(')') + 2);
}

void wait_for_state(pid_t pid, char state) {
  eventually([&] { return state_of(pid) == state; },
             [&] { return std::string("state ") + state + ", not " + state_of(pid); });
}

const Json& main_loop(const Json& report) {
  for (const Json& loop : report.at("loops")) {
    if (loop.at("tid") == loop.at("pid")) return loop;
  }
  throw std::runtime_error("the report has no loop on a main thread: " + report.dump());
}

Json findings_of(const Json& report, const std::string& expected) {
  Json wanted = Json::array();
  Json starved = Json::array();
  Json at_startup = Json::array();
  bool found_expected = false;
  for (const Json& finding : report.at("findings")) {
    const bool is_expected = finding.at("kind") == expected;
    if (finding.value("phase", Json()) == "startup") {
      if (is_expected) at_startup.push_back(finding);
    } else if (finding.at("kind") == "cpu_starved") {
      if (is_expected) starved.push_back(finding);
    } else {
      wanted.push_back(finding);
      found_expected |= is_expected;
    }
  }
  const Json& excused = starved.empty() ? at_startup : starved;
  if (!found_expected) wanted.insert(wanted.end(), excused.begin(), excused.end());
  return wanted;
}

Command under(const Arguments& wrapper, Command command) {
  command.arguments = wrapper + command.arguments;
  return command;
}

Command with_private_mounts(const std::string& setup, Command command) {
  return under({"unshare", "--mount", "--propagation=private", "sh", "-c", setup + " && exec \"$@\"", "sh"},
               std::move(command));
}

std::string unwrapped(const std::string& text) {
  std::istringstream words(text);
  std::string joined;
  for (std::string word; words >> word;) joined += word + ' ';
  return joined;
}

Command CommandLineTest::in_folder(const Arguments& arguments) const {
  return {.arguments = arguments, .folder = folder_.path()};
}

Descriptor CommandLineTest::full_pipe(const std::string& name) const {
  const std::filesystem::path fifo = folder_.path() / name;
  if (::mkfifo(fifo.c_str(), S_IRWXU) != 0) throw std::runtime_error("cannot make the FIFO " + name);
  Descriptor full(::open(fifo.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  while (::write(full.get(), "x", 1) == 1) continue;
  return full;
}

Command CommandLineTest::loopscope(const Arguments& arguments) const {
  return in_folder(Arguments{LOOPSCOPE_BINARY} + arguments);
}

Json CommandLineTest::read_json(const std::string& name) const { return Json::parse(folder_.read(name)); }

void TracingTest::SetUp() { require_root(); }

Command TracingTest::record(const Arguments& arguments) const {
  return loopscope(Arguments{"record", "-o", "run.loop"} + arguments);
}

std::unique_ptr<Process> TracingTest::start_obedient() const {
  auto target = std::make_unique<Process>(in_folder({node(), script("obedient.js")}));
  target->wait_for_out("ready");
  return target;
}

std::unique_ptr<Process> TracingTest::attach(const Process& target, const Arguments& arguments) const {
  auto tracer = std::make_unique<Process>(record(Arguments{"-p", std::to_string(target.pid())} + arguments));
  tracer->wait_for_err("Tracing");
  return tracer;
}

Json TracingTest::exported_report() const {
  const Outcome exported = run(loopscope({"export", "run.loop", "--format", "json"}));
  if (exported.status != 0) throw std::runtime_error("export failed: " + exported.err);
  return Json::parse(exported.out);
}

Command TracingTest::as_nobody(const Arguments& arguments, const Arguments& privileges) const {
  const std::string id = std::to_string(nobody);
  return in_folder(Arguments{"setpriv", "--reuid", id, "--regid", id, "--clear-groups"} + privileges +
                   Arguments{share(LOOPSCOPE_BINARY)} + arguments);
}

std::string TracingTest::share(const std::string& path) const {
  namespace fs = std::filesystem;
  const fs::path copy = folder_.path() / fs::path(path).filename();
  fs::copy_file(path, copy, fs::copy_options::skip_existing);
  fs::permissions(copy, fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
  if (::chown(folder_.path().c_str(), nobody, nobody) != 0)
    throw std::runtime_error("cannot share the folder");
  return copy;
}

}  // namespace loopscope::testing_support
