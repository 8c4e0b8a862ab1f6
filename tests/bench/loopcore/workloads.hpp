// The same work on each library. Every function returns how many operations it completed.
#pragma once

#include <cstdint>
#include <string_view>

namespace bench {

inline constexpr std::string_view ping = "PING";

/// Spreads timers over 1 to 20 ms, in no order.
constexpr std::uint64_t delay_ms(std::uint64_t timer) { return 1 + (timer * 2654435761U >> 8) % 20; }

namespace on_libuv {
std::uint64_t timers(std::uint64_t count);
std::uint64_t ping_pong(std::uint64_t count);
std::uint64_t pool_round_trips(std::uint64_t count);
std::uint64_t empty_iterations(std::uint64_t count);
}  // namespace on_libuv

namespace on_loopcore {
std::uint64_t timers(std::uint64_t count);
std::uint64_t ping_pong(std::uint64_t count);
std::uint64_t pool_round_trips(std::uint64_t count);
std::uint64_t empty_iterations(std::uint64_t count);
}  // namespace on_loopcore

}  // namespace bench
