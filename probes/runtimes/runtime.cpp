#include "probes/runtimes/runtime.hpp"

#include "probes/runtimes/epoll/runtime.hpp"
#include "probes/runtimes/loopcore/runtime.hpp"
#include "probes/runtimes/node/runtime.hpp"
#include "probes/runtimes/stacks/interpreter.hpp"

namespace loopscope::probes {

std::string Runtime::callback_name(Address function) {
  constexpr std::size_t max_names = 4096;
  if (names_.size() == max_names) names_.clear();
  const auto [entry, is_new] = names_.try_emplace(function);
  if (is_new) entry->second = modules().name_at(function);
  return entry->second;
}

std::vector<std::string> Runtime::take_notes() {
  const std::scoped_lock lock(notes_mutex_);
  return std::exchange(notes_, {});
}

void Runtime::note_once(const std::string& text) {
  constexpr std::size_t max_notes = 64;
  const std::scoped_lock lock(notes_mutex_);
  if (noted_.size() < max_notes && noted_.insert(text).second) notes_.push_back(text);
}

std::unique_ptr<Runtime> recognise(pid_t pid) {
  return recognise({pid, std::make_unique<ProcessMemory>(pid), std::make_unique<Modules>(pid)});
}

std::unique_ptr<Runtime> recognise(ProcessView process) {
  const Modules* modules = process.modules.get();
  const Module* libuv = modules->defining("uv_run");
  if (const Module* node = libuv != nullptr ? modules->defining(node::start_symbol) : nullptr) {
    return std::make_unique<node::NodeRuntime>(std::move(process), *libuv, *node);
  }
  if (const Module* loopcore = loopcore::find_library(*modules)) {
    return std::make_unique<loopcore::LoopcoreRuntime>(std::move(process), *loopcore);
  }
  if (libuv != nullptr)
    return std::make_unique<libuv::LibuvRuntime>(std::move(process), *libuv, find_interpreter(*modules));
  if (epoll::descriptors_of(process.pid).empty()) return nullptr;
  return std::make_unique<epoll::EpollRuntime>(std::move(process), find_interpreter(*modules));
}

}  // namespace loopscope::probes
