#include "cli/output/output_file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>

#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

namespace fs = std::filesystem;
using Kind = OutputFile::Kind;

auto fails_with(const char* words) { return testing::ThrowsMessage<Error>(testing::HasSubstr(words)); }

class Output : public testing::Test {
 protected:
  Output() {
    unsetenv("SUDO_UID");
    fs::create_directory(folder);
  }
  ~Output() override {
    unsetenv("SUDO_UID");
    fs::remove_all(folder);
  }

  std::string contents() const {
    std::string text;
    std::getline(std::ifstream(file), text);
    return text;
  }

  fs::path folder = fs::temp_directory_path() / ("loopscope output " + std::to_string(getpid()));
  fs::path file = folder / "a file";
};

TEST_F(Output, ADocumentKeepsOldContentsUntilItIsWhole) {
  std::ofstream(file) << "old and long";
  { const OutputFile unused(file); }
  OutputFile output(file);
  output.write("new");
  EXPECT_EQ(contents(), "old and long");
  output.write("er");
  output.finish();
  EXPECT_EQ(contents(), "newer");
}

TEST_F(Output, ADocumentKeepsTheModeAndTheLinksOfTheFileThatItReplaces) {
  const auto replace = [&](const fs::path& path, const std::string& text) {
    OutputFile output(path);
    output.write(text);
    output.finish();
    EXPECT_EQ(contents(), text);
    EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
  };
  std::ofstream(file) << "old";
  fs::permissions(file, fs::perms::owner_all);
  replace(file, "by its own name");
  fs::create_symlink(file, folder / "soft");
  replace(folder / "soft", "soft");
  fs::create_hard_link(file, folder / "hard");
  replace(folder / "hard", "");
}

TEST_F(Output, TwoNewDocumentsCannotShareAPath) {
  const OutputFile output(file);
  output.refuse_same_file(folder / "another", "the JSON report");
  EXPECT_THAT([&] { output.refuse_same_file(folder / "." / file.filename(), "the JSON report"); },
              fails_with("would overwrite"));
}

TEST_F(Output, RemovesANewFileThatGotNothing) {
  { const OutputFile unused(file, Kind::recording); }
  EXPECT_FALSE(fs::exists(file));
}

TEST_F(Output, RemovesHalfADocumentButKeepsHalfARecording) {
  OutputFile(file).write("half");
  EXPECT_FALSE(fs::exists(file));
  OutputFile(file, Kind::recording).write("half");
  EXPECT_EQ(contents(), "half");
}

TEST_F(Output, ARecordingIsPrivateEvenOverAnOldFile) {
  std::ofstream(file) << "old";
  for (const fs::path& path : {file, folder / "new"}) {
    OutputFile(path, Kind::recording).write("x");
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  }
}

TEST_F(Output, ExplainsWhatCannotBeWritten) {
  EXPECT_THAT([&] { OutputFile{folder / "no" / "x"}; }, fails_with("mkdir -p"));
  fs::create_symlink(folder / "no" / "x", file);
  EXPECT_THAT([&] { OutputFile{file}; }, fails_with("no file can be created"));
  EXPECT_THAT([&] { OutputFile{folder}; }, fails_with("it is a folder"));
  EXPECT_THAT([] { OutputFile{""}; }, fails_with("empty"));
  EXPECT_THAT([] { OutputFile("/dev/full").write("x"); }, fails_with("disk is full"));
}

TEST_F(Output, WritesToAFifoAndLeavesItAsItWas) {
  ASSERT_EQ(mkfifo(file.c_str(), 0700), 0);
  const Descriptor reader(open(file.c_str(), O_RDONLY | O_NONBLOCK));
  OutputFile(file).write("a");
  OutputFile(file, Kind::recording).write("b");
  std::string text(2, ' ');
  EXPECT_EQ(read(reader.get(), text.data(), text.size()), 2);
  EXPECT_EQ(text, "ab");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_all);
}

TEST_F(Output, RefusesItsInputUnderAnotherName) {
  std::ofstream(file) << "input";
  fs::create_symlink(file, folder / "link");
  EXPECT_THAT([&] { OutputFile(folder / "link").refuse_same_file(file, "the recording"); },
              fails_with("would overwrite the recording"));
  EXPECT_EQ(contents(), "input");
}

void write_to_a_closed_pipe() {
  std::signal(SIGPIPE, SIG_IGN);
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return;
  close(ends[0]);
  dup2(ends[1], STDOUT_FILENO);
  try {
    OutputFile(OutputFile::standard_output).write("x");
  } catch (const OutputClosed&) {
    _exit(0);
  }
}

TEST_F(Output, AClosedStdoutIsNoError) {
  EXPECT_EXIT(write_to_a_closed_pipe(), testing::ExitedWithCode(0), "");
}

TEST_F(Output, UnderSudoHasTheRightsOfTheInvokingUser) {
  if (geteuid() != 0) {
    ASSERT_STRNE(std::getenv("CI"), "true") << "needs root";
    GTEST_SKIP() << "needs root";
  }
  setenv("SUDO_UID", "54321", 1);
  setenv("SUDO_GID", "54322", 1);
  fs::permissions(folder, fs::perms::owner_all | fs::perms::group_all);
  EXPECT_THAT([&] { OutputFile{file}; }, fails_with("permission denied"));

  fs::permissions(folder, fs::perms::all);
  OutputFile(file, Kind::recording).write("x");
  struct stat status {};
  ASSERT_EQ(stat(file.c_str(), &status), 0);
  EXPECT_EQ(status.st_uid, 54321);
  EXPECT_EQ(status.st_gid, 54322);

  fs::permissions(folder, fs::perms::owner_all);
  EXPECT_TRUE(std::ofstream(folder / "as root again").good());
}

}  // namespace
}  // namespace loopscope::cli
