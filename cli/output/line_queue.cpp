#include "cli/output/line_queue.hpp"

namespace loopscope::cli {

void LineQueue::add(const std::string& line) {
  if (output_.backlog() < max_waiting_text) {
    output_.write(line);
  } else {
    ++dropped_;
  }
}

}  // namespace loopscope::cli
