#include <initializer_list>
#include <random>

#include "tests/differential/program.hpp"

namespace loopscope::differential {
namespace {

class Generator {
 public:
  explicit Generator(std::uint32_t seed) : random_(seed) {}

  Program program() {
    Program main = statements(max_depth, 2 + below(4));
    // Nothing can cancel this one, so Node's loop always runs, and ends, before the next program.
    main.push_back(scheduled(pick({Kind::timeout, Kind::immediate, Kind::file}), 0));
    return main;
  }

 private:
  static constexpr int max_depth = 4;

  int below(std::size_t limit) { return static_cast<int>(random_() % limit); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  Op make(Kind kind) { return {kind, ++last_id_}; }

  std::vector<Op> statements(int depth, int count) {
    std::vector<Op> ops;
    while (depth > 0 && count-- > 0) ops.push_back(statement(depth - 1));
    return ops;
  }

  Op statement(int depth) {
    using enum Kind;
    const Kind kind = pick({timeout, timeout, timeout, interval, immediate, immediate, immediate, file, file,
                            tick, tick, microtask, cancel, block, chain, chain, fan, async});
    if (kind == chain || kind == fan || kind == async) return promise(kind, depth);
    if (kind == cancel && !cancellable_.empty()) {
      // Recent ones are the likeliest to be pending still.
      const int back = below(std::min<std::size_t>(cancellable_.size(), 4));
      return {cancel, ++last_id_, cancellable_.rbegin()[back]};
    }
    if (kind == cancel || kind == block) return {block, ++last_id_, 1 + below(2)};
    // An op and a round name a callback, so intervals do not nest.
    return scheduled(kind == interval && in_interval_ ? timeout : kind, depth);
  }

  Op scheduled(Kind kind, int depth) {
    Op op = make(kind);
    if (kind == Kind::timeout || kind == Kind::interval) op.number = pick({0, 0, 1, 1, 2, 4});
    if (kind <= Kind::immediate) cancellable_.push_back(op.id);
    if (kind == Kind::interval) in_interval_ = true;
    op.body = statements(depth, below(4));
    if (kind == Kind::interval) in_interval_ = false;
    return op;
  }

  Op any_promise(int depth) {
    using enum Kind;
    if (depth <= 0) return make(pick({resolved, resolved, rejected}));
    return promise(pick({resolved, resolved, rejected, wrapped, wrapped, async, chain}), depth - 1);
  }

  Op promise(Kind kind, int depth) {
    using enum Kind;
    if (kind == async) return function(async, depth);
    Op op = make(kind);
    if (kind == wrapped) op.parts.push_back(scheduled(pick({timeout, immediate, file, tick}), depth));
    if (kind == chain || kind == fan) {
      op.parts.push_back(any_promise(depth));
      for (int links = 1 + below(4); links > 0; --links)
        op.parts.push_back(function(pick({then, then, catch_, finally}), depth));
    }
    return op;
  }

  Op function(Kind kind, int depth) {
    Op op = make(kind);
    op.body = statements(depth, below(2));
    for (int awaits = kind == Kind::async ? below(4) : 0; awaits > 0; --awaits) {
      op.body.push_back(make(Kind::await));
      op.body.back().parts.push_back(any_promise(depth));
      if (depth > 0 && below(2) == 0) op.body.push_back(statement(depth - 1));
    }
    const int ending = below(6);
    op.throws = ending == 0;
    if (ending == 1 || ending == 2) op.parts.push_back(any_promise(depth));
    return op;
  }

  std::mt19937 random_;
  int last_id_ = 0;
  bool in_interval_ = false;
  std::vector<int> cancellable_;
};

}  // namespace

Program generate(std::uint32_t seed) { return Generator(seed).program(); }

}  // namespace loopscope::differential
