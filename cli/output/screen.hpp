#pragma once

#include <termios.h>

#include <cstddef>
#include <functional>
#include <future>
#include <string_view>

struct screen;

namespace loopscope::cli {

/// The whole terminal, through ncurses. It is put back as it was on every exit that runs any code.
class Screen {
 public:
  enum class Key { none, up, down, left, right, open, back, quit, other };

  /// Whether stdin and stdout are a terminal that can be drawn on.
  static bool is_available();

  /// Throws Error when the terminal's type is unknown.
  Screen();
  ~Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;

  /// Whether the terminal has yet to take the last output, even `after` a wait. Call nothing else until it
  /// has.
  bool is_busy(std::chrono::seconds after = {}) const;
  std::size_t rows() const;
  std::size_t columns() const;
  /// Never waits. A resize is Key::other.
  Key read_key();
  /// `text` may hold the escapes of exporters::Style. What does not fit above the footer is cut off.
  void draw(std::string_view text, std::string_view footer);

 private:
  /// Runs the calls of ncurses that write on another thread, since a terminal may stop reading, as at Ctrl-S.
  void send(const std::function<void()>& write);

  std::future<void> sending_;
  termios modes_before_;
  screen* screen_;
  bool has_colour_;
};

}  // namespace loopscope::cli
