// Runs a fuzzer's target on a few hundred seeded inputs. A crash, a hang or a broken invariant fails it.
#include <cstdint>
#include <random>
#include <vector>

// NOLINTNEXTLINE(readability-redundant-declaration): the lint reads this file together with a fuzzer
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main() {
  std::mt19937 random(1);
  for (std::size_t size = 0; size < 300; ++size) {
    std::vector<std::uint8_t> input(size);
    for (auto& byte : input) byte = static_cast<std::uint8_t>(random());
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
}
