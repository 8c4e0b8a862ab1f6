#include "trace/runtimes/vocabulary.hpp"

namespace loopscope::trace {
namespace {

/// The first answer that is not false or empty.
template <class Answer, class Parameter, class Argument>
Answer ask_all(Answer (*Vocabulary::*question)(Parameter), const Argument& argument) {
  for (const Vocabulary* runtime : vocabularies()) {
    if (runtime->*question == nullptr) continue;
    if (Answer answer = (runtime->*question)(argument); answer != Answer{}) return answer;
  }
  return {};
}

}  // namespace

const Vocabulary& vocabulary_of(std::string_view runtime) {
  static constexpr Vocabulary unknown;
  for (const Vocabulary* each : vocabularies()) {
    if (each->name == runtime) return *each;
  }
  return unknown;
}

bool runs_a_loop(const Frame& frame) { return frame.native && ask_all(&Vocabulary::runs_a_loop, frame); }

bool handles_rejections(const Frame& frame) {
  return frame.owner == Frame::Owner::runtime && ask_all(&Vocabulary::handles_rejections, frame);
}

bool is_builtin_module(std::string_view file) { return ask_all(&Vocabulary::is_builtin_module, file); }

bool is_cpu_bound_job(std::string_view kind) { return ask_all(&Vocabulary::is_cpu_bound_job, kind); }

std::string_view package_at(std::string_view file) { return ask_all(&Vocabulary::package_at, file); }

bool runs_ticks(const Frame& frame) { return ask_all(&Vocabulary::runs_ticks, frame); }

bool keeps_ticks(const Frame& frame) { return ask_all(&Vocabulary::keeps_ticks, frame); }

bool delivers_messages(const Frame& frame) { return ask_all(&Vocabulary::delivers_messages, frame); }

bool loads_modules(const Frame& frame) {
  return frame.owner != Frame::Owner::user && ask_all(&Vocabulary::loads_modules, frame);
}

bool reports_full_heap(const Frame& frame) {
  return frame.native && ask_all(&Vocabulary::reports_full_heap, frame);
}

std::string_view asynchronous_form(const Frame& frame) {
  return ask_all(&Vocabulary::asynchronous_form, frame);
}

std::string builtin_name(const Frame& frame) { return ask_all(&Vocabulary::builtin_name, frame); }

bool runs_tests(std::string_view file) { return ask_all(&Vocabulary::runs_tests, file); }

}  // namespace loopscope::trace
