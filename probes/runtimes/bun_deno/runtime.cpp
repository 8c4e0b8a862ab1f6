// Both run JavaScript on epoll loops of their own, one for the main thread and one for each Worker.
#include "probes/runtimes/bun_deno/runtime.hpp"

#include <fmt/core.h>

#include <cstring>

#include "probes/runtimes/epoll/runtime.hpp"

namespace loopscope::probes::bun_deno {
namespace {

using namespace std::chrono_literals;

struct Make {
  std::string_view name;  ///< of its vocabulary
  std::string_view title;
  std::string_view telltale;       ///< a string in its file, which has few symbols
  std::string_view worker_prefix;  ///< of the names of its Workers' threads
  std::string_view profiler;
};

constexpr std::array makes{Make{"deno", "Deno", "deno_core", "worker-", "--inspect"},
                           Make{"bun", "Bun", "BUN_INSTALL", "Worker", "--cpu-prof or --inspect"}};

struct MakeOfFile {
  explicit MakeOfFile(const ElfFile& file) {
    const auto strings = file.section(".rodata").value_or(ElfFile::Section{}).bytes;
    const auto* found = std::ranges::find_if(makes, [&](const Make& each) {
      return ::memmem(strings.data(), strings.size(), each.telltale.data(), each.telltale.size()) != nullptr;
    });
    if (found != makes.end()) make = found;
  }

  const Make* make = nullptr;
};

class JavaScriptRuntime final : public epoll::EpollRuntime {
 public:
  JavaScriptRuntime(const Program& program, const Module& file, const Make& make)
      : EpollRuntime(program, {.all_runtime = &file, .package_folder = "/node_modules/"}), make_(make) {
    note_once(
        fmt::format("{0} does not publish the layout of its engine's frames, so its stalls and its busy time "
                    "come with no "
                    "JavaScript function or line. To get those, restart it with {1}.",
                    make.title, make.profiler));
  }

  trace::ProcessFound describe() const override {
    return {process().command_line(), std::string(make_.name)};
  }
  bool is_provisional() const override { return false; }
  bool needs_ebpf() const override { return true; }
  bool must_have_main_loop() const override { return true; }
  bool may_be_starting(pid_t tid) const override { return process().age_of(tid) < 2s; }

 private:
  /// Their helper threads sleep in all manner of calls, so a loop's thread is known by its name.
  std::optional<int> find_held_loop(pid_t tid) override {
    const bool is_main = tid == process().pid();
    if (!is_main && !is_worker(tid)) return std::nullopt;
    survey_threads();
    std::vector<int> unclaimed = unclaimed_sets(tid);
    const std::vector<int> all = descriptors().epoll_sets();
    // The main thread's is the first that they make.
    const bool is_main_unclaimed = !all.empty() && std::erase(unclaimed, all.front()) != 0;
    if (is_main) return is_main_unclaimed ? std::optional(all.front()) : std::nullopt;
    const auto is_rival = [&](pid_t other) { return other != tid && !has_set(other) && is_worker(other); };
    if (unclaimed.size() != 1 || std::ranges::any_of(process().threads(), is_rival)) return std::nullopt;
    return unclaimed.front();
  }

  bool is_worker(pid_t tid) const { return process().name_of(tid).starts_with(make_.worker_prefix); }

  const Make& make_;
};

bool is_bun_or_deno(const Module& file) {
  // Both export the functions that addons call.
  return file.locate("napi_create_function") && file.elf->derived<MakeOfFile>().make != nullptr;
}

}  // namespace

std::unique_ptr<Runtime> recognise(const Program& program) {
  const Module* file = program.modules->first(is_bun_or_deno);
  // One that only runs a package's script has no loop.
  if (file == nullptr || program.process->descriptors().epoll_sets().empty()) return nullptr;
  return std::make_unique<JavaScriptRuntime>(program, *file, *file->elf->derived<MakeOfFile>().make);
}

}  // namespace loopscope::probes::bun_deno
