#include <iostream>
#include <loopcore/loopcore.hpp>
#include <loopcore/recorder/recorder.hpp>

using namespace std::chrono_literals;

loopcore::Promise<> answer(loopcore::Loop& loop) {
  co_await loopcore::delay(loop, 1ms);
  const loopcore::Resolver<int> product;
  loopcore::queue_work(
      loop, [] { return 6 * 7; }, product);
  const int value = co_await product.promise();
  std::cout << value << " from a pool of " << loopcore::pool_stats().size << '\n';
}

struct JobCounter : loopscope::trace::EventSink {
  void on_event(const loopscope::trace::Event& event) override {
    if (std::holds_alternative<loopscope::trace::JobFinished>(event.payload)) ++finished;
  }
  int finished = 0;
};

int main() try {
  JobCounter jobs;
  loopcore::Recorder recorder(jobs);
  loopcore::Loop loop;
  answer(loop);
  loop.run();
  recorder.stop();
  std::cout << jobs.finished << " job recorded\n";
} catch (...) {
  return 1;
}
