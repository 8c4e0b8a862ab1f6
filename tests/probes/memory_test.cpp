#include "probes/process/memory.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "probes/process/live/live_process.hpp"
#include "probes/process/modules.hpp"

namespace loopscope::probes {
namespace {

/// Two readable pages, and one after them that is not.
class GuardedPages : public ::testing::Test {
 protected:
  GuardedPages() { ::mprotect(bytes_ + readable, page_size, PROT_NONE); }
  ~GuardedPages() override { ::munmap(bytes_, readable + page_size); }
  Address at(std::size_t offset) const { return {std::bit_cast<std::uint64_t>(bytes_ + offset)}; }

  static constexpr std::size_t readable = 2 * page_size;
  char* bytes_ = static_cast<char*>(
      ::mmap(nullptr, readable + page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ProcessMemory memory_{::getpid()};
};

TEST_F(GuardedPages, AReadIsWholeOrFails) {
  EXPECT_TRUE(memory_.get<std::uint64_t>(at(readable - 8)));
  EXPECT_FALSE(memory_.get<std::uint64_t>(at(readable - 4)));
  EXPECT_FALSE(CachedMemory(memory_).get<std::uint64_t>(at(readable - 4)));
  EXPECT_FALSE(memory_.pointer({}));
}

TEST_F(GuardedPages, WordsAndTextStopWhereTheMemoryDoes) {
  std::memset(bytes_, 'x', readable);
  EXPECT_EQ(memory_.words(at(readable - 24), 100).size(), 3U);
  EXPECT_EQ(memory_.text(at(readable - 3), 100), "xxx");
  EXPECT_EQ(memory_.text(at(0), 2), "xx");
}

TEST_F(GuardedPages, TheCacheJoinsPagesAndReadsEachOnce) {
  std::memcpy(bytes_ + page_size - 3, "across", sizeof "across");
  const CachedMemory cached(memory_);
  using Seven = std::array<char, 7>;
  EXPECT_STREQ(cached.get<Seven>(at(page_size - 3))->data(), "across");
  bytes_[page_size] = '!';
  EXPECT_EQ(cached.text(at(page_size - 3), 100), "across");
}

TEST(ProcessMemory, ReadsAllOfTheMainStackAndNothingBelowIt) {
  std::array<char, 1 << 20> deep{'x'};
  const ProcessMemory memory(::getpid());
  EXPECT_EQ(memory.get<char>({std::bit_cast<std::uint64_t>(deep.data())}), 'x');
  const std::vector<Mapping> mappings = mappings_of(::getpid());
  EXPECT_FALSE(memory.get<char>(std::ranges::find(mappings, "[stack]", &Mapping::path)->start - page_size));
}

int named_function(int value) { return value + 1; }

TEST(Modules, NameTheFunctionAtAnAddress) {
  const LiveProcess process(::getpid());
  Modules modules(process);
  EXPECT_EQ(modules.name_at({std::bit_cast<std::uint64_t>(&named_function) + 1}),
            "loopscope::probes::(anonymous namespace)::named_function");
  EXPECT_EQ(modules.name_at({0x1234}), "0x1234");
}

TEST(Modules, KnowCodeThatIsMappedASecondTime) {
  const LiveProcess process(::getpid());
  Modules modules(process);
  const auto first =
      modules.find({std::bit_cast<std::uint64_t>(&without_parameters)}).value_or(Modules::Place{});
  ASSERT_NE(first.module, nullptr);
  const std::uint64_t offset = first.module->elf->file_offset_of(first.address).value_or(0);
  const Descriptor file(::open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
  void* again = ::mmap(nullptr, offset + 1, PROT_READ, MAP_PRIVATE, file.get(), 0);
  modules.expect_new_code();
  EXPECT_EQ(modules.find({std::bit_cast<std::uint64_t>(again) + offset}).value_or(Modules::Place{}).address,
            first.address);
  ::munmap(again, offset + 1);
}

TEST(Modules, ParametersAreDroppedFromFunctionsOnly) {
  EXPECT_EQ(without_parameters("ns::f<int>(void (*)(int)) const"), "ns::f<int>");
  EXPECT_EQ(without_parameters("vtable for (anonymous namespace)::Job"),
            "vtable for (anonymous namespace)::Job");
  EXPECT_EQ(without_parameters("plain"), "plain");
}

}  // namespace
}  // namespace loopscope::probes
