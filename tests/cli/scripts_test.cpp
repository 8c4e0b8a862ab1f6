// What scripts/run and scripts/test say on a system that they cannot set up.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/process.hpp"
#include "tests/support/scratch_folder.hpp"

namespace loopscope::testing_support {
namespace {

/// Runs a copy of a script, with nothing on the PATH but these programs and the shell's small tools.
std::string refusal_of_script(const std::string& name, const Arguments& programs) {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  fs::copy(LOOPSCOPE_TESTS_DIR "/../scripts", folder.path() / "scripts", fs::copy_options::recursive);
  for (const std::string& program : programs + Arguments{"cat", "dirname", "fold", "readlink", "sed", "tr"})
    fs::create_symlink("/usr/bin/" + program, folder.path() / program);
  const Outcome outcome =
      run({.arguments = {folder.path() / "scripts" / name}, .environment = {{"PATH", folder.path()}}});
  EXPECT_EQ(outcome.status, 3) << outcome.err;
  EXPECT_THAT(outcome.err, testing::HasSubstr("build/dist/loopscope-linux-x64"));
  return outcome.err;
}

TEST(Scripts, SayWhatToInstallWithoutApt) {
  using testing::HasSubstr;
  EXPECT_THAT(refusal_of_script("run", {"bash"}),
              testing::AllOf(HasSubstr("missing: c++ cmake"), HasSubstr("libbpf-dev")));
  EXPECT_THAT(refusal_of_script("test", {"bash"}), HasSubstr("libgtest-dev"));
}

TEST(Scripts, SayThatBashIsMissing) {
  for (const char* name : {"run", "test"})
    EXPECT_THAT(refusal_of_script(name, {}), testing::HasSubstr("bash is missing"));
}

}  // namespace
}  // namespace loopscope::testing_support
