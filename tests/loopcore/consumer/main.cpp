#include <iostream>
#include <loopcore/loopcore.hpp>

using namespace std::chrono_literals;

loopcore::Promise<> answer(loopcore::Loop& loop) {
  co_await loopcore::delay(loop, 1ms);
  const loopcore::Resolver<int> product;
  loopcore::queue_work(
      loop, [] { return 6 * 7; }, product);
  const int value = co_await product.promise();
  std::cout << value << " from a pool of " << loopcore::pool_stats().size << '\n';
}

int main() try {
  loopcore::Loop loop;
  answer(loop);
  loop.run();
} catch (...) {
  return 1;
}
