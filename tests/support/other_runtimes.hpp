// The Pythons, Bun and Deno that scripts/test fetches.
#pragma once

#include <fstream>

#include "tests/support/fixture.hpp"
#include "tests/support/privilege.hpp"

namespace loopscope::testing_support {

/// It alone sees Debian's modules.
inline constexpr const char* debians_python = "/usr/bin/python3";

inline std::string python_of(const std::string& version) {
  return version == "debian" ? debians_python : LOOPSCOPE_RUNTIMES_DIR "/python" + version + "/bin/python3";
}

/// For a fixture's SetUp.
inline void require_program(const std::string& path) {
  if (::access(path.c_str(), X_OK) != 0)
    skip_outside_ci(path + " is missing: run scripts/test, with micromamba on the PATH");
}

/// The number of the line of a file in tests/targets that ends in this comment.
inline int line_marked(const std::string& name, const std::string& comment) {
  std::ifstream file(script(name));
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (line.ends_with("# " + comment)) return number;
  }
  throw std::runtime_error(name + " has no line that is marked: " + comment);
}

struct PythonRun {
  std::string version;
  std::string loop;
  std::string backend = "bpf";

  std::string name() const {
    std::string name = version + "_" + loop + "_" + backend;
    std::erase(name, '.');
    return name;
  }
  friend void PrintTo(const PythonRun& run, std::ostream* out) { *out << run.name(); }
};

}  // namespace loopscope::testing_support
