#include "probes/capture/sources/services.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "probes/process/files.hpp"
#include "probes/process/live/live_process.hpp"
#include "probes/process/live/proc_files.hpp"
#include "probes/runtimes/known.hpp"
#include "trace/error.hpp"

namespace loopscope::probes {
namespace {

namespace fs = std::filesystem;

bool is_made_of(std::string_view text, std::size_t length, std::string_view letters) {
  return text.size() == length && text.find_first_not_of(letters) == std::string_view::npos;
}

/// Container runtimes name a group by the id alone, or as in docker-ID.scope and SLICE:cri-containerd:ID.
std::string container_in(const fs::path& group) {
  const std::string stem = group.extension() == ".scope" ? group.stem() : group;
  const std::string id = stem.substr(stem.find_last_of("-:") + 1);
  return is_made_of(id, 64, "0123456789abcdef") && stem.find("conmon") == std::string::npos ? id : "";
}

/// podUID, or kubepods-burstable-podUID.slice with underscores. A static pod's has no dashes.
std::string pod_uid_in(const std::string& group) {
  const std::size_t mark = group.rfind("pod", group.find('.'));
  if (mark == std::string::npos) return {};
  std::string uid = group.substr(mark + 3, group.find('.') - mark - 3);
  std::ranges::replace(uid, '_', '-');
  return is_made_of(uid, 36, "0123456789abcdef-") || is_made_of(uid, 32, "0123456789abcdef") ? uid : "";
}

/// The kubelet keeps a folder NAMESPACE_NAME_UID for each pod's logs.
std::string pod_name_in_logs(const std::string& uid) {
  std::error_code absent;
  for (fs::directory_iterator each("/var/log/pods", absent); each != fs::directory_iterator();
       each.increment(absent)) {
    std::string name = each->path().filename();
    if (!name.ends_with('_' + uid)) continue;
    name.erase(name.rfind('_'));
    return name.substr(name.find('_') + 1);
  }
  return {};
}

/// A pod's host name is its name, unless it shares the host's.
std::string own_host_name(const Process& process) try {
  const auto names_of = [](pid_t pid) { return ProcFile({pid}, "ns/uts", trace::Loss::details).read_link(); };
  const std::string own = names_of(process.pid());
  if (own == names_of(1) || own == names_of(::getpid())) return {};
  std::string text(256, '\0');
  const Descriptor file = open_plain_file(process.open_root(), "/etc/hostname");
  text.resize(std::max<ssize_t>(::read(file.get(), text.data(), text.size()), 0));
  return text.substr(0, text.find('\n'));
} catch (const Error&) {
  return {};
}

/// No other argument is used, since one may be a secret.
std::string service_name(const Process& process) {
  const std::vector<std::string> arguments = process.arguments();
  if (arguments.size() <= 1) return arguments.empty() ? "" : name_in_title(arguments[0]);
  const fs::path script = script_of(process).filename();
  return name_in_title(fs::path(arguments[0]).filename()) + (script.empty() ? "" : " " + script.string());
}

trace::Service read_service(pid_t pid, const trace::Service& before) {
  const LiveProcess process(pid);
  trace::Service service = service_in_cgroups(ProcFile({pid}, "cgroup", trace::Loss::details).read());
  service.name = service_name(process);
  // It is ending.
  if (service.name.empty()) return before;
  if (service.pod_uid == before.pod_uid) service.pod = before.pod;
  if (service.pod.empty() && !service.pod_uid.empty()) {
    service.pod = pod_name_in_logs(service.pod_uid);
    if (service.pod.empty()) service.pod = own_host_name(process);
    if (service.pod.empty()) service.pod = service.pod_uid;
  }
  return service;
}

}  // namespace

std::string name_in_title(const std::string& title) {
  std::string name;
  std::istringstream words(title);
  for (std::string word; words >> word;) {
    const bool may_be_argument = word.starts_with('-') || word.find("://") != std::string::npos ||
                                 word.find_first_of("=@") != std::string::npos;
    if (may_be_argument && !name.empty()) break;
    name += (name.empty() ? "" : " ") + (word.starts_with('/') ? fs::path(word).filename().string() : word);
  }
  return name;
}

trace::Service service_in_cgroups(const std::string& cgroups) {
  trace::Service service;
  std::istringstream lines(cgroups);
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    // In cgroup v1, a controller's tree may stop short of the unit.
    const bool is_systemds = controllers.empty() || controllers == "name=systemd";
    for (const fs::path& group : fs::path(path)) {
      const std::string container = container_in(group);
      const std::string pod_uid = pod_uid_in(group);
      const bool is_unit = group.extension() == ".service" || group.extension() == ".scope";
      if (!pod_uid.empty()) service.pod_uid = pod_uid;
      if (!container.empty()) {
        service.container = container;
      } else if (is_unit && is_systemds) {
        service.unit = group;
      }
    }
  }
  return service;
}

void ServiceDirectory::add(pid_t pid) {
  services_[pid] = read_service(pid, {});
  readings_.insert_or_assign(
      pid, Readings{Backoff(Clock::now(), {.age_per_wait = 1, .longest = std::chrono::minutes(1)})});
}

void ServiceDirectory::remove(pid_t pid) {
  services_.erase(pid);
  readings_.erase(pid);
}

void ServiceDirectory::refresh() {
  // Processes that were found together come due together, and the tracer must not wait for them all.
  const Instant now = Clock::now();
  const Instant deadline = now + std::chrono::milliseconds(5);
  for (auto& [pid, readings] : readings_) {
    if (!readings.pace.is_due(now)) continue;
    trace::Service& known = services_[pid];
    trace::Service fresh = read_service(pid, known);
    // Some titles show what the process is doing, and each name is a new series.
    constexpr int most_renames = 2;
    if (fresh.name != known.name && ++readings.renames > most_renames) fresh.name = known.name;
    known = std::move(fresh);
    if (Clock::now() > deadline) return;
  }
}

}  // namespace loopscope::probes
