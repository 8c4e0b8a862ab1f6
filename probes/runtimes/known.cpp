// The list of runtimes.
#include "probes/runtimes/known.hpp"

#include "probes/runtimes/bun_deno/runtime.hpp"
#include "probes/runtimes/epoll/runtime.hpp"
#include "probes/runtimes/libuv/runtime.hpp"
#include "probes/runtimes/loopcore/runtime.hpp"
#include "probes/runtimes/node/entry_script.hpp"
#include "probes/runtimes/node/runtime.hpp"
#include "probes/runtimes/python/runtime.hpp"

namespace loopscope::probes {
namespace {

struct KnownRuntime {
  std::string_view name;
  std::unique_ptr<Runtime> (*recognise)(const Program&);
};

/// The first that recognises a process has it, so one that builds on another comes before it.
constexpr std::array runtimes{
    KnownRuntime{"Node.js", node::recognise},       KnownRuntime{"asyncio", python::recognise},
    KnownRuntime{"Bun, Deno", bun_deno::recognise}, KnownRuntime{"loopcore", loopcore::recognise},
    KnownRuntime{"libuv", libuv::recognise},        KnownRuntime{"epoll", epoll::recognise},
};

}  // namespace

std::unique_ptr<Runtime> recognise(std::shared_ptr<Process> process) {
  auto modules = std::make_shared<Modules>(*process);
  const Program program{std::move(process), std::move(modules)};
  for (const KnownRuntime& each : runtimes) {
    if (auto runtime = each.recognise(program)) return runtime;
  }
  return nullptr;
}

bool holds_loop(const ElfFile& file) {
  return libuv::is_in(file) || loopcore::is_in(file) || python::is_in(file);
}

std::filesystem::path script_of(const Process& process) { return node::entry_script(process); }

std::string known_runtimes() {
  std::string text;
  for (const KnownRuntime& each : runtimes)
    text.append(text.empty() ? "" : &each == &runtimes.back() ? " or " : ", ").append(each.name);
  return text;
}

}  // namespace loopscope::probes
