#pragma once

#include "tests/support/fixture.hpp"

namespace loopscope::testing_support {

/// For tests of `watch` and what it serves.
class WatchTest : public TracingTest {
 protected:
  std::string get(const std::string& url) const {
    return run(in_folder({"curl", "-s", "--noproxy", "*", url})).out;
  }
  /// Gives the first reply that holds the text.
  std::string wait_for(const std::string& url, const std::string& text) const {
    std::string body;
    eventually([&] { return (body = get(url)).find(text) != std::string::npos; },
               [&] { return text + " in:\n" + body; });
    return body;
  }
  std::unique_ptr<Process> watch(const Process& target, const Arguments& arguments) const {
    auto watcher = std::make_unique<Process>(
        loopscope(Arguments{"watch", "-p", std::to_string(target.pid())} + arguments));
    watcher->wait_for_err("Tracing");
    return watcher;
  }
};

}  // namespace loopscope::testing_support
