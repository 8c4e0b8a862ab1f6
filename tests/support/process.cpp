#include "tests/support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <system_error>

namespace loopscope::testing_support {
namespace {

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe2");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Arguments environment_of(const Command& command) {
  Arguments entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    if (!name.starts_with("SUDO_") && !command.environment.contains(name)) entries.push_back(text);
  }
  for (const auto& [name, value] : command.environment) entries.emplace_back(name + "=").append(value);
  return entries;
}

std::vector<char*> pointers_to(Arguments& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Command& command, int in, int out, int err) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());

  // A shell's background job inherits SIGINT ignored, which would hide it from the child too.
  sigset_t all_signals;
  sigfillset(&all_signals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  Arguments arguments = command.arguments;
  Arguments environment = environment_of(command);
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, arguments.at(0).c_str(), &actions, &attributes,
                                   pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + arguments[0]);
  return pid;
}

bool is_readable(const Descriptor& descriptor) {
  pollfd request{.fd = descriptor.get(), .events = POLLIN};
  return ::poll(&request, 1, 0) > 0;
}

/// Closes the pipe at its end, so that poll passes over it.
void drain(Descriptor& pipe, std::string& text) {
  std::array<char, 4096> buffer{};
  while (is_readable(pipe)) {
    const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
    if (count > 0) {
      text.append(buffer.data(), static_cast<std::size_t>(count));
    } else {
      pipe = Descriptor();
    }
  }
}

}  // namespace

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Process::Process(const Command& command) : name_(command.arguments.at(0)) {
  Pipe in = make_pipe();
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  pid_ = spawn(command, in.reader.get(), out.writer.get(), err.writer.get());
  exited_ = Descriptor(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
  in_ = std::move(in.writer);
  out_ = std::move(out.reader);
  err_ = std::move(err.reader);
}

// The child is reaped only here, so until then its id cannot pass to a stranger.
Process::~Process() {
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool Process::running() const { return !is_readable(exited_); }

void Process::signal(int number) const { ::kill(pid_, number); }

void Process::send(std::string_view text) {
  if (::write(in_.get(), text.data(), text.size()) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to " + name_);
  }
}

void Process::wait_for_out(std::string_view text) {
  wait_until([&] { return outcome_.out.find(text) != std::string::npos; }, "print " + std::string(text));
}

void Process::wait_for_err(std::string_view text) {
  wait_until([&] { return outcome_.err.find(text) != std::string::npos; }, "print " + std::string(text));
}

std::string Process::line_after(const std::string& stream, std::string_view text) {
  wait_until([&] { return stream.find('\n', stream.find(text)) != std::string::npos; },
             "print a line with " + std::string(text));
  const std::size_t start = stream.find(text) + text.size();
  return stream.substr(start, stream.find('\n', start) - start);
}

std::string Process::line_after(std::string_view text) { return line_after(outcome_.out, text); }

std::string Process::error_line_after(std::string_view text) { return line_after(outcome_.err, text); }

void Process::wait_for_line(const std::function<bool(const std::string&)>& takes) {
  const auto offer = [&] {
    for (std::size_t end = 0; (end = outcome_.out.find('\n', offered_)) != std::string::npos;) {
      const std::size_t start = std::exchange(offered_, end + 1);
      if (takes(outcome_.out.substr(start, end - start))) return true;
    }
    return false;
  };
  wait_until(offer, "print the line that was wanted");
}

Outcome Process::wait_for_exit() {
  in_ = Descriptor();
  wait_until([&] { return !running(); }, "exit");
  drain(out_, outcome_.out);
  drain(err_, outcome_.err);
  siginfo_t info{};
  ::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT);
  outcome_.status = info.si_code == CLD_EXITED ? info.si_status : -info.si_status;
  return outcome_;
}

void Process::wait_until(const std::function<bool()>& done, const std::string& what) {
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + patience;
  while (true) {
    const bool had_exited = !running();
    drain(out_, outcome_.out);
    drain(err_, outcome_.err);
    if (done()) return;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now());
    if (had_exited || left.count() <= 0) {
      throw std::runtime_error(name_ + (had_exited ? " exited and did not " : " took too long to ") + what +
                               "\nstdout:\n" + outcome_.out + "\nstderr:\n" + outcome_.err);
    }
    std::array<pollfd, 3> watched{{{out_.get(), POLLIN}, {err_.get(), POLLIN}, {exited_.get(), POLLIN}}};
    ::poll(watched.data(), watched.size(), static_cast<int>(left.count()));
  }
}

void eventually(const std::function<bool()>& holds, const std::function<std::string()>& describe) {
  const auto deadline = std::chrono::steady_clock::now() + Process::patience;
  constexpr int ms_between_polls = 20;
  for (; !holds(); ::poll(nullptr, 0, ms_between_polls)) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("waited in vain for " + describe());
  }
}

Outcome run(const Command& command) { return Process(command).wait_for_exit(); }

}  // namespace loopscope::testing_support
