#include "probes/runtimes/node/entry_script.hpp"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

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

std::vector<std::string> dependencies_in(const Descriptor& manifest) {
  constexpr std::size_t max_size = 256 * 1024;
  std::string text(max_size, '\0');
  text.resize(std::max<ssize_t>(::read(manifest.get(), text.data(), text.size()), 0));
  const auto project = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  std::vector<std::string> names;
  if (!project.contains("dependencies")) return names;
  for (const auto& each : project["dependencies"].items()) names.push_back(each.key());
  return names;
}

}  // namespace

bool is_launcher(std::span<const std::string> arguments) {
  if (arguments.empty()) return false;
  // A title, such as "npm test", takes the place of all arguments.
  if (arguments.size() == 1) return is_package_manager(arguments[0].substr(0, arguments[0].find(' ')));
  return is_package_manager(arguments[0]) || is_package_manager(script_among(arguments));
}

void find_runner(const Process& process, trace::ProcessFound& found) {
  const Descriptor root = process.open_root();
  const Path folder = process.working_folder();
  const auto parent = process.parent();
  try {
    if (runs_tests(process) || (parent && runs_tests(*parent))) {
      found.runner = "node:test";
    } else {
      const Path script = path_of(open_plain_file(root, folder / script_among(process.arguments())));
      found.runner = trace::package_at(script.string());
    }
    if (!found.runner.empty())
      found.dependencies = dependencies_in(open_plain_file(root, folder / "package.json"));
  } catch (const Error&) {
    // There need be no script, and no manifest.
  }
}

}  // namespace loopscope::probes::node
