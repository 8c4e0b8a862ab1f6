#pragma once

#include <algorithm>

#include "probes/backends/bpf/kernel.hpp"
#include "probes/backends/ptrace/sampler.hpp"
#include "probes/capture/stack_namer.hpp"
#include "probes/process/live/suspension.hpp"

namespace loopscope::probes {

enum class Backend : std::uint8_t { automatic, bpf, ptrace };

struct TraceOptions {
  Backend backend = Backend::automatic;
  trace::Detail detail = trace::Detail::phases;
  bool adapts = true;  ///< it steps down to sampling while probes would cost too much
  trace::Duration stall_threshold = std::chrono::milliseconds(100);
  std::uint32_t sample_rate = 100;  ///< of the profile, for each second that a loop is busy; 0 for no profile
};

/// What everything that one Tracer follows has in common.
struct Session {
  TraceOptions options;
  std::unique_ptr<bpf::Kernel> kernel;  ///< null without eBPF
  ptrace::Sampler sampler;              ///< what then takes the snapshots
  EventQueue events;
  std::set<std::string> noted;
  SuspensionWatch suspensions;
  StackNamer namer;

  /// For the few sentences that name no process.
  void note_once(const std::string& text) {
    if (noted.insert(text).second) events.add(Clock::now(), {}, trace::Note{text});
  }

  /// How often each loop is read: ten times within the shortest stall, as far as that is cheap.
  trace::Duration interval() const {
    using namespace std::chrono_literals;
    return std::clamp<trace::Duration>(options.stall_threshold / 10, 1ms, 10ms);
  }

  /// The mean time between two of the profile's samples. Empty when there is no profile.
  std::optional<trace::Duration> profile_period() const {
    if (options.sample_rate == 0) return std::nullopt;
    return trace::Duration(std::chrono::seconds(1)) / options.sample_rate;
  }
};

}  // namespace loopscope::probes
