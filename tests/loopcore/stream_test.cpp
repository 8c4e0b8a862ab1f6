#include <arpa/inet.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <filesystem>

#include "loopcore/internal/system.hpp"
#include "tests/loopcore/fixture.hpp"
#include "tests/support/scratch_folder.hpp"

namespace loopcore {

struct Streams : LoopTest {
  static void echo(Stream accepted) {
    const auto peer = std::make_shared<Stream>(std::move(accepted));
    peer->on_drain([peer] { peer->resume(); });
    peer->read(
        [peer](std::string_view bytes) {
          if (!peer->write(bytes)) peer->pause();
          EXPECT_LE(peer->queued_bytes(), 2 * Stream::high_water_mark);
        },
        [peer](std::error_code) { peer->end([peer](std::error_code) { peer->close(); }); });
  }

  /// Sends far more than the kernel buffers, and expects it all back.
  void expect_echo(Stream client, Listener& listener) {
    std::string sent(8 << 20, 0);
    for (std::size_t at = 0; at < sent.size(); at += 997) sent[at] = static_cast<char>(at % 251);
    std::string received;
    EXPECT_FALSE(client.write(sent, says_outcome("written")));
    client.end(says_outcome("ended"));
    client.read([&](std::string_view bytes) { received += bytes; },
                [&](std::error_code error) {
                  says_outcome("eof")(error);
                  listener.close();
                });
    EXPECT_FALSE(loop.run());
    EXPECT_TRUE(received == sent);
    EXPECT_EQ(log, "connected@poll written@pending ended@pending eof@poll");
  }

  OnOutcome says_outcome(const std::string& word) {
    return [this, word](std::error_code error) {
      says_phase(error ? word + ":" + strerrorname_np(error.value()) : word)();
    };
  }

  const Endpoint any_port{"127.0.0.1", 0};
  const loopscope::testing_support::ScratchFolder scratch;
};

TEST_F(Streams, TcpEchoesUnderBackPressure) {
  Listener listener = listen_tcp(loop, any_port, echo);
  expect_echo(connect_tcp(loop, listener.local_endpoint(), says_outcome("connected")), listener);
}

TEST_F(Streams, UnixSocketEchoesAndItsFileIsRemoved) {
  const std::string path = scratch.path() / "socket";
  Listener listener = listen_pipe(loop, path, echo);
  expect_echo(connect_pipe(loop, path, says_outcome("connected")), listener);
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Streams, EachEndKnowsTheOther) {
  Endpoint seen;
  Listener listener;
  listener = listen_tcp(loop, {"localhost", 0}, [&](const Stream& peer) {
    seen = peer.peer_endpoint();
    listener.close();
  });
  const Stream client = connect_tcp(loop, listener.local_endpoint());
  loop.run();
  EXPECT_TRUE(seen == client.local_endpoint());
  EXPECT_EQ(seen.host, "127.0.0.1");
}

TEST_F(Streams, RefusedConnectionFailsEverythingInThePendingPhase) {
  // A port that is ours, and on which nothing listens.
  const detail::Fd reserved(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(reserved.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(reserved.get(), reinterpret_cast<sockaddr*>(&address), &size);

  Stream client = connect_tcp(loop, {"127.0.0.1", ntohs(address.sin_port)}, says_outcome("connect"));
  client.write("x", says_outcome("write"));
  client.read([](auto) {}, says_outcome("read"));
  EXPECT_FALSE(loop.run());
  EXPECT_EQ(log, "connect:ECONNREFUSED@pending write:ECONNREFUSED@pending read:ECONNREFUSED@pending");
}

TEST_F(Streams, FailureKnownAtOnceIsStillDeferred) {
  Stream client = connect_pipe(loop, scratch.path() / "missing", says_outcome("connect"));
  client.read([](auto) {}, says_outcome("read"));
  EXPECT_EQ(log, "");
  loop.run();
  EXPECT_EQ(log, "connect:ENOENT@pending read:ENOENT@pending");
}

TEST_F(Streams, BadAddressesAreRefused) {
  const Listener taken = listen_tcp(loop, any_port, echo);
  EXPECT_THROW(listen_tcp(loop, taken.local_endpoint(), echo).close(), std::system_error);
  EXPECT_THROW(listen_tcp(loop, {"not an address", 0}, echo).close(), std::system_error);
  EXPECT_THROW(listen_pipe(loop, scratch.path() / std::string(200, 'x'), echo).close(), std::system_error);
  scratch.write("precious", "kept");
  EXPECT_THROW(listen_pipe(loop, scratch.path() / "precious", echo).close(), std::system_error);
  EXPECT_EQ(scratch.read("precious"), "kept");
}

TEST_F(Streams, EndClosesAPipeAfterItsLastWrite) {
  Pipe pipe = make_pipe(loop);
  std::size_t received = 0;
  pipe.writer.write(std::string(300'000, 'x'), says_outcome("written"));
  pipe.writer.end(says_outcome("ended"));
  EXPECT_THROW(pipe.writer.write("more"), std::logic_error);
  pipe.reader.read([&](std::string_view bytes) { received += bytes.size(); }, says_outcome("eof"));
  loop.run();
  EXPECT_EQ(received, 300'000);
  EXPECT_EQ(log, "written@pending ended@pending eof@poll");
  EXPECT_FALSE(pipe.writer.is_open());
}

TEST_F(Streams, BrokenPipeIsAnErrorAndNoSignal) {
  Pipe pipe = make_pipe(loop);
  pipe.writer.write(std::string(300'000, 'x'), says_outcome("queued"));
  pipe.reader.close();
  loop.run();
  EXPECT_FALSE(pipe.writer.write("x", says_outcome("later")));
  loop.run();
  EXPECT_EQ(log, "queued:EPIPE@pending later:EPIPE@pending");
}

TEST_F(Streams, ReaderThatPausedForADrainLearnsOfAReset) {
  Stream server;
  Stream client;
  Listener listener;
  listener = listen_tcp(loop, any_port, [&](Stream accepted) {
    listener.close();
    server = std::move(accepted);
    server.read([](auto) {}, [&](std::error_code error) { say(error ? "broken" : "eof"); });
    while (server.write(std::string(1 << 20, 'x'))) continue;
    server.pause();
    client.close();
  });
  client = connect_tcp(loop, listener.local_endpoint());
  loop.run();
  EXPECT_EQ(log, "broken");
}

TEST_F(Streams, NoCallbackFollowsAClose) {
  Pipe pipe = make_pipe(loop);
  pipe.writer.write("x", says_outcome("written"));
  pipe.writer.close(says_phase("closed"));
  pipe.reader.read([&](auto) { pipe.reader = {}; }, says_outcome("eof"));
  loop.run();
  EXPECT_EQ(log, "closed@close");
}

TEST_F(Streams, PausedReaderHoldsNothingAndLosesNothing) {
  Pipe pipe = make_pipe(loop);
  pipe.reader.read([&](std::string_view bytes) { say(bytes); });
  pipe.reader.pause();
  pipe.writer.write("kept");
  pipe.writer.close();
  EXPECT_FALSE(loop.run());
  EXPECT_EQ(log, "");
  pipe.reader.resume();
  loop.run();
  EXPECT_EQ(log, "kept");
}

TEST_F(Streams, ChainOfWritesGetsEightPassesAfterThePoll) {
  Pipe pipe = make_pipe(loop);
  Callback again = [&] { pipe.writer.write("x", [&](auto) { again(); }); };
  again();
  loop.run(RunMode::no_wait);
  EXPECT_EQ(loop.stats().of(Phase::pending).callbacks, 1 + 8);
}

TEST_F(Streams, ListenerOutOfDescriptorsRestsAndThenAccepts) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the undefined-behaviour sanitizer needs descriptors of its own";
#endif
  Listener listener;
  listener = listen_tcp(loop, any_port, [&](const Stream&) {
    say("accepted");
    listener.close();
  });
  const Stream client = connect_tcp(loop, listener.local_endpoint());
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit none{0, limit.rlim_max};
  loop.set_timeout(30ms, [&] {
    say("freed");
    setrlimit(RLIMIT_NOFILE, &limit);
  });
  setrlimit(RLIMIT_NOFILE, &none);
  loop.run();
  EXPECT_EQ(log, "freed accepted");
  EXPECT_LT(loop.stats().iterations, 20);
}

namespace {

constexpr int crowd = 10'000;

/// Opens every connection, and only then has each one echo its own number.
bool play_crowd(std::uint16_t port, std::vector<int>& sockets) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  for (int& fd : sockets) {
    fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return false;
  }
  for (const int fd : sockets) {
    if (send(fd, &fd, sizeof fd, 0) != sizeof fd) return false;
  }
  for (const int fd : sockets) {
    int echoed = 0;
    if (recv(fd, &echoed, sizeof echoed, MSG_WAITALL) != sizeof echoed || echoed != fd) return false;
  }
  // A reset leaves no port in TIME_WAIT.
  const linger reset{1, 0};
  for (const int fd : sockets) setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  return true;
}

}  // namespace

TEST_F(Streams, TenThousandConnectionsAreOpenAtOnce) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = crowd + 100;
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0) << "raise `ulimit -Hn` to " << limit.rlim_cur;

  int open = 0;
  int most_open = 0;
  Listener listener = listen_tcp(loop, any_port, [&](Stream accepted) {
    most_open = std::max(most_open, ++open);
    const auto peer = std::make_shared<Stream>(std::move(accepted));
    peer->read([peer](std::string_view bytes) { peer->write(bytes); }, [&](auto) { --open; });
  });
  // The clients have a process, and so a limit, of their own.
  const std::uint16_t port = listener.local_endpoint().port;
  std::vector<int> sockets(crowd);
  Pipe lifeline = make_pipe(loop);
  const pid_t clients = fork();
  if (clients == 0) _exit(play_crowd(port, sockets) ? 0 : 1);
  lifeline.writer.close();
  lifeline.reader.read([](auto) {}, [&](auto) { listener.close(); });
  loop.run();
  int status = -1;
  waitpid(clients, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(most_open, crowd);
  EXPECT_EQ(open, 0);
}

}  // namespace loopcore
