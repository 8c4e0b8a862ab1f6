#include <fmt/core.h>

#include <cstring>

#include "tests/tape/tape.hpp"

namespace loopscope::tape {
namespace {

using namespace probes;

class TapedProcess final : public Process, private Memory, private Descriptors {
 public:
  TapedProcess(Tape& tape, pid_t pid, std::shared_ptr<Process> process)
      : real(std::move(process)), tape_(tape), pid_(pid) {}

  pid_t pid() const override { return pid_; }
  const Memory& memory() const override { return *this; }
  Descriptors& descriptors() override { return *this; }

  std::vector<pid_t> threads() const override {
    return tape_.ask(key("threads"), [&] { return real->threads(); });
  }
  std::optional<Sleep> sleep_of(pid_t tid) override {
    return tape_.ask(key("sleep", tid), [&] { return real->sleep_of(tid); });
  }
  Access open_image() override {
    return tape_.ask(key("access"), [&] { return real->open_image(); });
  }
  trace::Duration clock_offset() const override {
    return tape_.recall(key("clock offset"), [&] { return real->clock_offset(); });
  }
  bool is_image_gone() const override {
    return tape_.ask(key("image gone"), [&] { return real->is_image_gone(); });
  }
  bool has_exited() const override {
    return tape_.ask(key("exited"), [&] { return real->has_exited(); });
  }
  ExitStatus exit_status() const override {
    return tape_.ask(key("exit status"), [&] { return real->exit_status(); });
  }
  std::string paused_by(pid_t tid) const override {
    return tape_.ask(key("paused", tid), [&] { return real->paused_by(tid); });
  }
  bool waits_for_rcu(pid_t tid) const override {
    return tape_.ask(key("rcu", tid), [&] { return real->waits_for_rcu(tid); });
  }
  bool has_reaped_children() const override {
    return tape_.ask(key("has reaped"), [&] { return real->has_reaped_children(); });
  }
  void close_thread_files() override {
    if (real) real->close_thread_files();
  }
  std::vector<Child> children_of(pid_t tid) const override {
    return tape_.ask(key("children", tid), [&] { return real->children_of(tid); });
  }
  std::optional<trace::Duration> age_of(pid_t tid) const override {
    return tape_.ask(key("age", tid), [&] { return real->age_of(tid); });
  }
  std::optional<std::uint64_t> sleep_count_of(pid_t tid) const override {
    return tape_.ask(key("sleeps", tid), [&] { return real->sleep_count_of(tid); });
  }
  std::optional<CpuTimes> cpu_times_of(pid_t tid) const override {
    return tape_.ask(key("cpu", tid), [&] { return real->cpu_times_of(tid); });
  }
  std::optional<IoCounts> io_counts_of(pid_t tid) const override {
    return tape_.ask(key("io", tid), [&] { return real->io_counts_of(tid); });
  }
  std::optional<trace::Duration> cpu_time() const override {
    return tape_.ask(key("cpu"), [&] { return real->cpu_time(); });
  }
  std::optional<IoCounts> io_counts() const override {
    return tape_.ask(key("io"), [&] { return real->io_counts(); });
  }
  std::optional<CpuQuota> cpu_quota() const override {
    return tape_.ask(key("quota"), [&] { return real->cpu_quota(); });
  }

  // Only runtimes ask these, and they get the real process.
  std::string command_line() const override { return {}; }
  std::vector<Mapping> mappings() const override { return {}; }
  Descriptor open_mapped_file(const Mapping& /*mapping*/) const override { return {}; }
  Descriptor open_root() const override { return {}; }
  Address stack_top(pid_t /*tid*/) const override { return {}; }

  std::shared_ptr<Process> real;

 private:
  std::string key(std::string_view what) const { return fmt::format("{} {}", pid_, what); }
  std::string key(std::string_view what, std::uint64_t which) const {
    return fmt::format("{} {} {}", pid_, what, which);
  }

  /// Capture reads only paths, and what follows one in memory is not for a tape.
  bool read(Address from, void* out, std::size_t size) const override {
    const std::string text =
        tape_.ask(key("text", from.value), [&] { return real->memory().text(from, size); });
    std::strncpy(static_cast<char*>(out), text.c_str(), size);
    return true;
  }
  std::string describe(int fd) override {
    return tape_.ask(key("fd", fd), [&] { return real->descriptors().describe(fd); });
  }

  Tape& tape_;
  pid_t pid_;
};

class TapedHost final : public Host {
 public:
  TapedHost(Tape& tape, std::unique_ptr<Host> real) : tape_(tape), real_(std::move(real)) {}

  Instant now() const override {
    return tape_.ask("now", [&] { return real_->now(); });
  }
  trace::Duration own_cpu_time() const override {
    return tape_.ask("own cpu", [&] { return real_->own_cpu_time(); });
  }
  trace::Duration unix_time() const override {
    return tape_.ask("unix time", [&] { return real_->unix_time(); });
  }

  void check_access(pid_t pid) const override {
    if (real_) real_->check_access(pid);
  }
  std::shared_ptr<Process> open(pid_t pid) override {
    return std::make_shared<TapedProcess>(tape_, pid, real_ ? real_->open(pid) : nullptr);
  }
  std::optional<pid_t> process_of(pid_t id) const override {
    return tape_.ask(fmt::format("process of {}", id), [&] { return real_->process_of(id); });
  }
  std::vector<Birth> all_processes() override {
    return tape_.ask("processes", [&] { return real_->all_processes(); });
  }
  std::vector<Birth> new_processes() override {
    return tape_.take("births", [&] { return real_->new_processes(); });
  }

  std::vector<trace::Lost> take_losses() override {
    return tape_.take("losses", [&] { return real_->take_losses(); });
  }
  void allow_suspension() override {
    if (real_) real_->allow_suspension();
  }
  bool is_suspension_pending() const override {
    return tape_.ask("continued", [&] { return real_->is_suspension_pending(); });
  }
  std::optional<Instant> take_suspension(trace::Duration at_least) override {
    return tape_.take("suspension", [&] { return real_->take_suspension(at_least); });
  }
  bool was_ever_stopped(pid_t child) const override {
    return tape_.ask(fmt::format("{} was stopped", child), [&] { return real_->was_ever_stopped(child); });
  }

 private:
  Tape& tape_;
  std::unique_ptr<Host> real_;
};

}  // namespace

std::unique_ptr<Host> taped_host(Tape& tape, std::unique_ptr<Host> real) {
  return std::make_unique<TapedHost>(tape, std::move(real));
}

std::shared_ptr<Process> real_process(const Process& taped) {
  return dynamic_cast<const TapedProcess&>(taped).real;
}

}  // namespace loopscope::tape
