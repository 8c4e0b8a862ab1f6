#include "tests/support/scratch_folder.hpp"

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <system_error>

namespace loopscope::testing_support {

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "loopscope test XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::read(const std::string& name) const {
  std::ifstream file(path_ / name, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + name);
  return {std::istreambuf_iterator<char>(file), {}};
}

void ScratchFolder::write(const std::string& name, const std::string& content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
}

}  // namespace loopscope::testing_support
