#include "probes/node/runtime.hpp"

namespace loopscope::probes {

std::unique_ptr<Runtime> recognise(pid_t pid) {
  auto modules = std::make_unique<Modules>(pid);
  const Module* libuv = modules->defining("uv_run");
  if (libuv == nullptr) return nullptr;
  if (const Module* node = modules->defining(node::start_symbol)) {
    return std::make_unique<node::NodeRuntime>(pid, std::move(modules), *libuv, *node);
  }
  return std::make_unique<libuv::LibuvRuntime>(pid, std::move(modules), *libuv);
}

}  // namespace loopscope::probes
