#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>
#include <string>

namespace loopscope::probes::node {

/// Whether the command line is a package manager's. It runs on Node, but its stalls are not the user's.
inline bool is_launcher(const std::string& command_line) {
  constexpr std::array names{"npm", "npx", "npm-cli", "npx-cli", "yarn", "pnpm", "pnpx", "corepack"};
  std::istringstream words(command_line);
  std::string program;
  std::string script;
  words >> program >> script;
  const auto is_named = [&](const std::filesystem::path& path) {
    return std::ranges::count(names, path.stem().string()) != 0;
  };
  return is_named(program) ||
         (std::filesystem::path(program).stem().string().starts_with("node") && is_named(script));
}

}  // namespace loopscope::probes::node
