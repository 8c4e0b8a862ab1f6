// What a loopcore program shows to a tracer outside it. Programs outlive the tracer that they were built
// with, so nothing here ever moves or changes its meaning: fields and markers are only added.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "trace/event.hpp"

namespace loopscope::trace::loopcore_abi {

inline constexpr std::uint32_t version = 1;
/// The ELF section that holds the Registry. Unlike a symbol, it survives a strip.
inline constexpr std::string_view registry_section = ".loopcore";
inline constexpr std::size_t max_loops = 1024;

/// Only the loop's own thread writes this. Times are CLOCK_MONOTONIC, in nanoseconds.
struct LoopStatus {
  std::uint64_t iterations = 0;
  std::uint64_t ready = 0;             ///< descriptors that all polls so far have returned
  std::uint64_t last_poll_ns = 0;      ///< about when it last polled, or else was made
  std::uint64_t waiting_since_ns = 0;  ///< zero unless it sleeps in the poll
  std::uint64_t waited_ns = 0;         ///< in the sleeps that have ended
  std::uint64_t callbacks_run = 0;     ///< these three count a job as it starts
  std::uint64_t ticks_run = 0;
  std::uint64_t microtasks_run = 0;
  std::array<std::uint32_t, 7> depths{};  ///< by Queue
  std::uint32_t referenced = 0;           ///< zero when nothing keeps the loop alive
  std::uint32_t idle_handles = 0;         ///< that are active
  std::int32_t last_ready_fd = -1;
  std::int32_t tid = 0;
  std::int32_t epoll_fd = -1;
  Phase phase = Phase::startup;
  bool in_microtask = false;
};

struct PoolStatus {
  std::uint32_t size = 0;  ///< zero until the pool is first used
  std::uint32_t busy = 0;
  std::uint32_t queued = 0;
  std::uint32_t slow_io_queued = 0;
  std::uint32_t slow_io_running = 0;
  std::uint64_t oldest_submitted_ns = 0;  ///< of the queued jobs; zero when there is none
};

struct Registry {
  std::uint32_t abi_version = version;
  std::uint32_t loop_slots = 0;  ///< how many of `loops` have ever been used
  std::array<char, 16> library_version{};
  PoolStatus pool;
  std::array<const LoopStatus*, max_loops> loops{};  ///< null where there is none
};

/// USDT probes of the provider "loopcore". Their arguments are 64 bits wide, and lie in the registers of a
/// function's first three. Strings are literals, so the program's file holds them.
///
///   run(LoopStatus*)                 the loop starts to run
///   phase(Phase)                     PhaseBegan; for Phase::idle, IterationBegan too
///   polled(ready)                    Polled
///   timer(late_ns)                   TimerFired
///   depth(depth, Queue)              QueueDepth, if it has changed, as its phase or drain comes up
///   callback(line, file, function)   CallbackBegan, named by callback_name()
///   callback_end()                   CallbackEnded, after the callback's drain
///   drain(Queue)                     DrainBegan, only when a job is waiting
///   drain_end()                      DrainEnded
///   job_submit(id, slow_io, kind)    JobSubmitted
///   job_start(id)                    JobStarted
///   job_finish()                     JobFinished
///   job_callback(id)                 JobCallbackBegan
///   job_callback_end()               JobCallbackEnded
///
/// A phase with nothing to do has no marker, except for idle. An argument that is not listed is zero.
inline constexpr std::string_view provider = "loopcore";

/// "void Server::start(int)" gives "Server::start".
inline std::string_view short_function_name(std::string_view function) {
  constexpr std::string_view unnamed = "{anonymous}::";
  function = function.substr(0, function.find('('));
  function.remove_prefix(function.rfind(' ') + 1);
  if (const auto at = function.rfind(unnamed); at != std::string_view::npos)
    function.remove_prefix(at + unnamed.size());
  return function;
}

/// "void Server::start(int)" at line 7 of "src/server.cpp" gives "Server::start (server.cpp:7)".
inline std::string callback_name(std::string_view function, std::string_view file, std::uint64_t line) {
  file.remove_prefix(file.rfind('/') + 1);
  return std::string(short_function_name(function)) + " (" + std::string(file) + ":" + std::to_string(line) +
         ")";
}

}  // namespace loopscope::trace::loopcore_abi
