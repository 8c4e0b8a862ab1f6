// A program of its own, because it replaces operator new.
#include <cstdlib>
#include <iostream>

#include "loopcore/journal.hpp"
#include "loopcore/loopcore.hpp"

using namespace loopcore;
using namespace std::chrono_literals;

namespace {

thread_local std::size_t allocations = 0;

Promise<int> await_something() { co_return co_await Promise<int>::resolved(1); }

}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  return std::malloc(size);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

int main() {
  Loop loop;
  journal::start();
  Pipe pipe = make_pipe(loop);
  pipe.reader.read([](std::string_view) {});
  pipe.reader.unref();
  Handle prepare = loop.on_prepare([] {});
  prepare.unref();
  int finished = 0;
  const auto count = [&finished](auto&&...) { ++finished; };

  // One of everything, run to its end, so that each round needs the same blocks.
  const auto round = [&] {
    loop.set_timeout(1ms, count);
    loop.set_timeout(1h, count).cancel();
    loop.set_immediate([count, large = std::array<char, 100>()] { count(large); });
    loop.next_tick(count);
    loop.queue_microtask(count);
    await_something().finally([] {}).then(count);
    pipe.writer.write("ping", count);
    loop.on_idle(count).close(count);
    queue_work(
        loop, [] { return 1; }, count);
    loop.run();
  };
  constexpr int warm_up = 5;
  constexpr int rounds = 100;
  for (int done = 0; done < warm_up; ++done) round();
  const std::size_t to_warm_up = std::exchange(allocations, 0);
  for (int done = 0; done < rounds; ++done) round();

  std::cout << finished << " callbacks; " << to_warm_up << " allocations to warm up, then " << allocations
            << '\n';
  return finished == 8 * (warm_up + rounds) && to_warm_up > 0 && allocations == 0 ? 0 : 1;
}
