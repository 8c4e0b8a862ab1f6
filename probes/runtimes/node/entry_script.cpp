#include "probes/runtimes/node/entry_script.hpp"

#include <algorithm>
#include <cctype>
#include <deque>
#include <nlohmann/json.hpp>
#include <set>

#include "probes/process/files.hpp"
#include "trace/error.hpp"
#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::probes::node {
namespace {

using Path = std::filesystem::path;

Path script_among(std::span<const std::string> arguments) {
  constexpr std::array with_value{"-r", "--require",    "--import",   "--loader", "--experimental-loader",
                                  "-C", "--conditions", "--env-file", "--title",  "--disable-warning"};
  for (std::size_t index = 1; index < arguments.size(); ++index) {
    if (!arguments[index].starts_with('-')) return arguments[index];
    index += std::ranges::count(with_value, arguments[index]);
  }
  return {};
}

bool is_package_manager(const Path& program) {
  constexpr std::array names{"npm",     "npx",  "npm-cli", "npx-cli", "yarn",
                             "yarnpkg", "pnpm", "pnpx",    "corepack"};
  std::string name = program.stem();
  // Yarn 2 and later are kept in the project, under a name such as yarn-4.5.0.cjs.
  if (const std::size_t dash = name.find('-'); dash != std::string::npos && std::isdigit(name[dash + 1]) != 0)
    name.erase(dash);
  return std::ranges::count(names, name) != 0 || program.parent_path().string().ends_with(".yarn/releases");
}

/// `node --test` starts a child for each file.
bool runs_tests(const Process& process) {
  const std::vector<std::string> arguments = process.arguments();
  return !arguments.empty() && Path(arguments[0]).filename().string().starts_with("node") &&
         std::ranges::count(arguments, "--test") != 0;
}

struct Manifest {
  Path folder;  ///< with its links resolved, since that is where Node looks from
  std::vector<std::string> dependencies;
};

std::optional<Manifest> manifest_in(const Descriptor& root, const Path& folder) try {
  constexpr std::size_t max_size = 64 * 1024;
  const Descriptor file = open_plain_file(root, folder / "package.json");
  std::string text(max_size, '\0');
  text.resize(std::max<ssize_t>(::read(file.get(), text.data(), text.size()), 0));
  const auto package = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  Manifest manifest{path_of(file).parent_path()};
  if (!package.contains("dependencies")) return manifest;
  for (const auto& each : package["dependencies"].items()) manifest.dependencies.push_back(each.key());
  return manifest;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Manifest> installed_manifest(const Descriptor& root, Path from, const std::string& name) {
  for (;; from = from.parent_path()) {
    auto manifest =
        from.filename() == "node_modules" ? std::nullopt : manifest_in(root, from / "node_modules" / name);
    if (manifest || !from.has_relative_path()) return manifest;
  }
}

/// The project's dependencies and theirs in turn, other than the runner and what only that needs.
std::vector<std::string> needed_packages(const Descriptor& root, const Path& project,
                                         const std::string& runner) {
  constexpr std::size_t max_packages = 2000;
  std::set<std::string> names;
  std::deque unread{manifest_in(root, project)};
  for (; !unread.empty(); unread.pop_front()) {
    const Manifest manifest = unread.front().value_or(Manifest{});
    for (const std::string& name : manifest.dependencies) {
      if (name != runner && names.size() < max_packages && names.insert(name).second)
        unread.push_back(installed_manifest(root, manifest.folder, name));
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace

bool is_launcher(std::span<const std::string> arguments) {
  if (arguments.empty()) return false;
  // A title, such as "npm test", takes the place of all arguments.
  if (arguments.size() == 1) return is_package_manager(arguments[0].substr(0, arguments[0].find(' ')));
  return is_package_manager(arguments[0]) || is_package_manager(script_among(arguments));
}

Path entry_script(const Process& process) try {
  const Path script = script_among(process.arguments());
  return script.empty() ? script
                        : path_of(open_plain_file(process.open_root(), process.working_folder() / script));
} catch (const Error&) {
  return {};
}

void find_runner(const Process& process, trace::ProcessFound& found) {
  const auto parent = process.parent();
  found.runner = runs_tests(process) || (parent && runs_tests(*parent))
                     ? "node:test"
                     : trace::package_at(entry_script(process).string());
  if (!found.runner.empty())
    found.dependencies = needed_packages(process.open_root(), process.working_folder(), found.runner);
}

}  // namespace loopscope::probes::node
