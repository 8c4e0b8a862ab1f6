#include "cli/output/line_queue.hpp"

#include <poll.h>
#include <unistd.h>

#include <climits>

namespace loopscope::cli {

void LineQueue::add(const std::string& line) {
  constexpr std::size_t capacity = std::size_t{4} << 20;
  if (waiting_.size() < capacity) {
    waiting_ += line;
  } else {
    ++dropped_;
  }
  flush();
}

void LineQueue::flush(std::chrono::milliseconds timeout) {
  std::size_t done = 0;
  pollfd request{.fd = STDOUT_FILENO, .events = POLLOUT};
  // A pipe that is ready has room for this much.
  for (; done < waiting_.size() && ::poll(&request, 1, static_cast<int>(timeout.count())) > 0;
       done += PIPE_BUF)
    output_.write(std::string_view(waiting_).substr(done, PIPE_BUF));
  waiting_.erase(0, done);
}

}  // namespace loopscope::cli
