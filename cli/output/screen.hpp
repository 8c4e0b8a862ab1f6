#pragma once

#include <cstddef>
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

  std::size_t rows() const;
  std::size_t columns() const;
  /// Never waits. A resize is Key::other.
  Key read_key();
  /// `text` may hold the escapes of exporters::Style. What does not fit above the footer is cut off.
  void draw(std::string_view text, std::string_view footer);

 private:
  screen* screen_;
  bool has_colour_;
};

}  // namespace loopscope::cli
