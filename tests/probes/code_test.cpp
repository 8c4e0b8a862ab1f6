#include "probes/arch/code.hpp"

#include <gtest/gtest.h>

#include <random>

namespace loopscope::probes {
namespace {

constexpr LinkAddress start = 0x1000;

Code decode(const std::vector<std::uint8_t>& bytes) { return {bytes, start}; }

TEST(Code, TheCheapestPlaceIsTheFirstInstructionThatTheKernelEmulates) {
  // mov rax, [rbx+0x48]; cmp rax, r14; je +0; ret
  const Code code = decode({0x48, 0x8b, 0x43, 0x48, 0x4c, 0x39, 0xf0, 0x74, 0x00, 0xc3});
  EXPECT_EQ(code.cheapest_from(start), start + 7);
  EXPECT_EQ(code.at(start)->memory->base, CPU_RBX);
  EXPECT_EQ(code.at(start)->memory->offset, 0x48);
  EXPECT_EQ(code.at(start)->destination, CPU_RAX);
}

TEST(Code, AProbeIsNeverMovedPastACallback) {
  // mov rdi, rbx; call rax; push rbp
  EXPECT_EQ(decode({0x48, 0x89, 0xdf, 0xff, 0xd0, 0x55}).cheapest_from(start), start);
}

TEST(Code, AnEntryProbeIsMovedOnlyWhileTheArgumentsLast) {
  // endbr64; push rbp
  EXPECT_EQ(decode({0xf3, 0x0f, 0x1e, 0xfa, 0x55}).cheapest_entry(), start + 4);
  // mov rdi, [rdi]; push rbp
  EXPECT_EQ(decode({0x48, 0x8b, 0x3f, 0x55}).cheapest_entry(), start);
}

TEST(Code, TheFrameHoldsTheSavedRegistersTheLocalsAndAReturnAddress) {
  // push rbp; push rbx; sub rsp, 0x28; call +0; push rax
  EXPECT_EQ(decode({0x55, 0x53, 0x48, 0x83, 0xec, 0x28, 0xe8, 0, 0, 0, 0, 0x50}).frame_shape().size,
            16 + 0x28 + 8);
}

TEST(Code, AnyBytesDecodeToInstructionsThatFollowEachOther) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector<std::uint8_t> bytes(64);
    for (auto& byte : bytes) byte = static_cast<std::uint8_t>(random());
    LinkAddress next = start;
    for (const Instruction& each : decode(bytes)) {
      ASSERT_EQ(each.address, next);
      next = each.next;
    }
    ASSERT_LE(next, start + bytes.size());
  }
}

}  // namespace
}  // namespace loopscope::probes
