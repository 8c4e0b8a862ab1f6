// The counterpart of run_on_node.js, through loopcore's public interface.
#include <map>
#include <thread>

#include "loopcore/fs.hpp"
#include "loopcore/promise.hpp"
#include "tests/differential/history.hpp"

namespace loopscope::differential {
namespace {

using Promise = loopcore::Promise<int>;
using std::chrono::milliseconds;

struct Rejection {
  int op;
};

int reason_of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Rejection& rejection) {
    return rejection.op;
  }
}

class Interpreter {
 public:
  History run(const Program& program) {
    loop_.on_uncaught([this](const std::exception_ptr& error) { log({Verb::unhandled, reason_of(error)}); });
    log({Verb::turn, 0, 0, 0, 0, now()});
    execute(program, 0);
    loop_.run();
    return history_;
  }

 private:
  std::int64_t now() { return last_reading_ = std::chrono::steady_clock::now().time_since_epoch().count(); }
  void log(const Event& event) { history_.push_back(event); }
  void note(const Op& op, int value) { log({Verb::note, op.id, 0, value}); }

  void execute(const std::vector<Op>& ops, int round) {
    for (const Op& op : ops) execute(op, round);
  }

  void execute(const Op& op, int round) {
    if (op.kind == Kind::interval) {
      set_interval(op);
    } else if (op.kind == Kind::cancel) {
      log({Verb::cancel, op.number});
      cancel(op.number);
    } else if (op.kind == Kind::block) {
      std::this_thread::sleep_for(milliseconds(op.number));
      log({Verb::unblock, 0, 0, 0, 0, now()});
    } else if (op.kind <= Kind::microtask) {
      schedule(op, round, [] {});
    } else {
      evaluate(op, round);
    }
  }

  void cancel(int op) {
    for (const loopcore::Ticket& ticket : tickets_[op]) ticket.cancel();
  }

  void call_back(const Op& op, int round) {
    if (op.kind == Kind::tick || op.kind == Kind::microtask) {
      note(op, 0);
    } else {
      log({Verb::turn, op.id, round, 0, 0, now()});
    }
    execute(op.body, round);
  }

  void schedule(const Op& op, int round, loopcore::Callback at_end) {
    auto callback = [this, &op, round, at_end = std::move(at_end)](auto&&...) mutable {
      call_back(op, round);
      at_end();
    };
    if (op.kind == Kind::timeout) {
      const std::int64_t before = now();
      tickets_[op.id].push_back(loop_.set_timeout(milliseconds(op.number), std::move(callback)));
      log({Verb::timer, op.id, round, op.number, before, now()});
    } else if (op.kind == Kind::immediate) {
      tickets_[op.id].push_back(loop_.set_immediate(std::move(callback)));
      log({Verb::immediate, op.id, round});
    } else if (op.kind == Kind::file) {
      const char* path = op.id % 2 == 0 ? LOOPSCOPE_TESTS_DIR : LOOPSCOPE_TESTS_DIR "/missing";
      loopcore::fs::stat(loop_, path, std::move(callback));
      log({Verb::file, op.id, round});
    } else if (op.kind == Kind::tick) {
      loop_.next_tick(std::move(callback));
    } else {
      loop_.queue_microtask(std::move(callback));
    }
  }

  void set_interval(const Op& op) {
    const std::int64_t before = now();
    tickets_[op.id].push_back(loop_.set_interval(milliseconds(op.number), [this, &op, round = 0]() mutable {
      const std::int64_t before_turn = last_reading_;
      call_back(op, round);
      if (++round == interval_rounds) return cancel(op.id);
      log({Verb::timer, op.id, round, op.number, before_turn, now()});
    }));
    log({Verb::timer, op.id, 0, op.number, before, now()});
  }

  Promise evaluate(const Op& op, int round) {
    if (op.kind == Kind::resolved) return Promise::resolved(op.id);
    if (op.kind == Kind::rejected) return Promise::rejected(std::make_exception_ptr(Rejection{op.id}));
    if (op.kind == Kind::async) return call_async(op, round);
    if (op.kind == Kind::wrapped) {
      const loopcore::Resolver<int> resolver;
      schedule(op.parts[0], round, [resolver, &op] { resolver.resolve(op.id); });
      return resolver.promise();
    }
    Promise promise = evaluate(op.parts[0], round);
    for (std::size_t index = 1; index < op.parts.size(); ++index) {
      const Op& link = op.parts[index];
      const Promise linked =
          link.parts.empty()
              ? attach(promise, link, round, [&link] { return link.id; })
              : attach(promise, link, round, [this, &link, round] { return evaluate(link.parts[0], round); });
      if (op.kind == Kind::chain) promise = linked;
    }
    return promise;
  }

  template <class F>
  Promise attach(const Promise& promise, const Op& link, int round, F result) {
    const auto handler = [this, &link, round, result](int value) {
      note(link, value);
      execute(link.body, round);
      if (link.throws) throw Rejection{link.id};
      return result();
    };
    if (link.kind == Kind::then) return promise.then(handler);
    if (link.kind == Kind::finally) return promise.finally([handler] { return handler(0); });
    return promise.catch_([handler](const std::exception_ptr& error) { return handler(reason_of(error)); });
  }

  Promise call_async(const Op& function, int round) {
    note(function, 0);
    for (const Op& op : function.body) {
      if (op.kind == Kind::await) {
        const int value = co_await evaluate(op.parts[0], round);
        note(op, value);
      } else {
        execute(op, round);
      }
    }
    if (function.throws) throw Rejection{function.id};
    if (function.parts.empty()) co_return function.id;
    co_return evaluate(function.parts[0], round);
  }

  History history_;
  std::int64_t last_reading_ = 0;
  loopcore::Loop loop_;
  std::map<int, std::vector<loopcore::Ticket>> tickets_;
};

}  // namespace

History run_on_loopcore(const Program& program) { return Interpreter().run(program); }

}  // namespace loopscope::differential
