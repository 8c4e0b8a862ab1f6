#include "probes/runtimes/node/job_names.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::probes::node {
namespace {

bool is_lower(unsigned char letter) { return std::islower(letter) != 0; }

/// "RandomBytes" gives "randomBytes", "PBKDF2" gives "pbkdf2", and "ECDHBits" gives "ecdhBits".
std::string lower_camel(std::string word) {
  const auto first_lower = std::ranges::find_if(word, is_lower);
  const auto end = first_lower == word.end() ? word.end() : std::max(first_lower - 1, word.begin() + 1);
  std::transform(word.begin(), end, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return word;
}

}  // namespace

std::string addon_name(const std::string& path) {
  const std::string_view package = trace::package_at(path);
  // Each platform's binary may have a package of its own, such as @img/sharp-linux-x64.
  return package.empty() ? std::filesystem::path(path).stem().string()
                         : std::string(package.substr(0, package.find("-linux")));
}

std::string job_name(std::string_view category, std::string_view class_name) {
  std::string name(category);
  if (const std::size_t end = class_name.find("Traits"); end != std::string_view::npos) {
    const std::size_t start = class_name.find_last_of(":< ", end) + 1;
    return name + "." + lower_camel(std::string(class_name.substr(start, end - start)));
  }
  if (class_name.find("Brotli") != std::string_view::npos) return name + ".brotli";
  if (class_name.find("Zstd") != std::string_view::npos) return name + ".zstd";
  return name;
}

}  // namespace loopscope::probes::node
