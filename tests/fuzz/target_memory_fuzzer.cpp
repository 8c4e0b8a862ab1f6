// Reads a real, stuck Node or Python through a layer that damages what is read. Random bytes would be refused
// at the first check; this way every reader gets deep into its walk before the memory lies to it.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tests/support/sleeping_node.hpp"

namespace loopscope::probes {
namespace {

struct Damage {
  std::uint32_t place;
  std::uint32_t operand;
  std::uint8_t kind;
  std::uint8_t extent;
};

class DamagedMemory final : public Memory {
 public:
  explicit DamagedMemory(pid_t pid) : real_(pid) {}

  bool read(Address from, void* out, std::size_t size) const override {
    if (!real_.read(from, out, size)) return false;
    if (is_learning_) {
      const Address first = from - from.value % word_size;
      for (std::size_t at = 0; at < size && size <= page_size; at += word_size)
        read_words_.push_back(first + at);
    }
    for (auto word = damage_.lower_bound(from - (word_size - 1));
         word != damage_.end() && word->first < from + size; ++word) {
      const Address start = std::max(word->first, from);
      const Address end = std::min(word->first + word_size, from + size);
      std::memcpy(static_cast<char*>(out) + (start - from),
                  reinterpret_cast<const char*>(&word->second) + (start - word->first), end - start);
    }
    return true;
  }

  void stop_learning() {
    is_learning_ = false;
    std::ranges::sort(read_words_);
    read_words_.erase(std::unique(read_words_.begin(), read_words_.end()), read_words_.end());
  }

  void damage(std::span<const std::uint8_t> input) {
    damage_.clear();
    for (Damage each{}; input.size() >= sizeof each; input = input.subspan(sizeof each)) {
      std::memcpy(&each, input.data(), sizeof each);
      const std::size_t first = each.place % read_words_.size();
      const std::size_t end = std::min(first + (std::size_t{1} << each.extent % 8), read_words_.size());
      for (std::size_t index = first; index < end; ++index)
        damage_[read_words_[index]] = damaged(index, each.kind % 8, each.operand);
    }
  }

 private:
  std::uint64_t damaged(std::size_t index, int how, std::uint64_t operand) const {
    const Address at = read_words_[index];
    const std::uint64_t word = real_.pointer(at).value;
    const std::array<std::uint64_t, 8> choices{
        0,
        word ^ std::uint64_t{1} << operand % 64,
        operand << 32,                                                             // a small integer
        word + (operand << 32),                                                    // a length beside a hash
        (word & ~std::uint64_t{UINT32_MAX}) | operand,                             // a pointer into the wild
        at.value - operand % 8 * word_size + word % 2,                             // a cycle
        real_.pointer(read_words_[(index + operand) % read_words_.size()]).value,  // another object
        ~operand};
    return choices.at(how);
  }

  ProcessMemory real_;
  bool is_learning_ = true;
  mutable std::vector<Address> read_words_;
  std::map<Address, std::uint64_t> damage_;
};

struct Reading {
  trace::Stack stack, awaiting;
  std::optional<trace::Request> request;
  std::size_t open_requests = 0;
  std::size_t tasks = 0;
};

bool shows_every_tier(const Reading& reading) {
  return std::ranges::count(reading.stack, "inlinedLeaf", &trace::Frame::function) == 1;
}

bool shows_requests(const Reading& reading) {
  return reading.request && reading.request->route == "/shops/:shop/items/:item" &&
         !reading.request->trace_id.empty() && reading.awaiting.size() == 3 && reading.open_requests == 2;
}

bool shows_tasks(const Reading& reading) { return reading.awaiting.size() >= 2 && reading.tasks == 8; }

class Subject {
 public:
  /// Undamaged, the readers must get as far as `is_whole` asks, or the fuzzer would test nothing.
  explicit Subject(bool (*is_whole)(const Reading&), const auto&... command) : node_(command...) {
    const pid_t pid = node_.pid();
    auto memory = std::make_unique<DamagedMemory>(pid);
    memory_ = memory.get();
    runtime_ = node_.recognise(std::move(memory));
    loop_ = runtime_->find_loop(pid)->address();
    // It may wake once more before its last sleep, and a reading that spans that has no frames.
    testing_support::eventually([&] { return node_.is_in_timed_wait() && is_whole(read_everything()); },
                                [] { return "a whole reading"; });
    memory_->stop_learning();
  }

  void run(std::span<const std::uint8_t> input) {
    memory_->damage(input);
    read_everything();
  }

 private:
  Reading read_everything() {
    runtime_->describe();
    auto loop = runtime_->find_loop(node_.pid());
    runtime_->read_pool(now_ += std::chrono::minutes(1));
    runtime_->take_job_origins();
    if (!loop) loop = runtime_->open_loop(node_.pid(), loop_);
    if (!loop || !loop->read()) return {};
    trace::StallSample sample;
    loop->read_progress(sample, true);
    loop->depths();
    loop->what_keeps_it_awake();
    loop->keepers();
    const Snapshot taken = loop->snapshot_asleep(node_.sleep());
    loop->phase_in(taken);
    if (const auto timer = loop->next_timer()) loop->read_callback(timer->callback);
    const StackReading named = loop->read_stack(taken);
    if (named.request && named.request->path.find('?') != std::string::npos) std::abort();
    auto [stack, awaiting] = named.stack_and_awaiting();
    return {std::move(stack), std::move(awaiting), named.request,
            loop->open_requests().value_or(std::vector<trace::OpenRequest>{}).size(),
            loop->tasks().value_or(std::vector<trace::Task>{}).size()};
  }

  testing_support::SleepingNode node_;
  DamagedMemory* memory_ = nullptr;
  std::unique_ptr<Runtime> runtime_;
  Address loop_;
  Instant now_ = Clock::now();
};

}  // namespace
}  // namespace loopscope::probes

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace loopscope;
  static probes::Subject in_every_tier(probes::shows_every_tier);
  static probes::Subject in_request(
      probes::shows_requests,
      testing_support::Command{
          {testing_support::node(), LOOPSCOPE_TESTS_DIR "/packages/project/asleep_in_request.js"},
          {{"NODE_PATH", LOOPSCOPE_PACKAGES_DIR "/node_modules"}}});
  static probes::Subject in_task(
      probes::shows_tasks,
      testing_support::Command{
          {"/usr/bin/python3", LOOPSCOPE_TESTS_DIR "/targets/python/stuck.py", "asyncio", "asleep"}});
  std::array{&in_every_tier, &in_request, &in_task}.at(size % 3)->run({data, size});
  return 0;
}
