#include "cli/output/screen.hpp"

#define NCURSES_NOMACROS
#include <curses.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <csignal>
#include <cstdlib>

#include "cli/output/background_writer.hpp"
#include "cli/output/terminal.hpp"
#include "exporters/text/words.hpp"
#include "probes/process/background_thread.hpp"
#include "probes/process/live/suspension.hpp"
#include "trace/error.hpp"

namespace loopscope::cli {
namespace {

using exporters::Tone;

constexpr std::array fatal_signals{SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};

void restore_and_die(int signal) {
  ::endwin();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Alpine and small images have no terminfo. The terminals of today all take what `screen` does.
screen* open_common_terminal() {
  const std::string_view type = std::getenv("TERM");
  if (!type.starts_with("xterm") && !type.starts_with("screen") && !type.starts_with("tmux")) return nullptr;
  const char* own = std::getenv("TERMINFO");
  const std::optional<std::string> before = own != nullptr ? std::optional(own) : std::nullopt;
  ::setenv("TERMINFO", SCREEN_TERMINFO, 1);
  screen* opened = ::newterm("screen", stdout, stdin);
  before ? ::setenv("TERMINFO", before->c_str(), 1) : ::unsetenv("TERMINFO");
  return opened;
}

screen* open_terminal() {
  // Whatever was said before belongs on the ordinary screen.
  flush_status();
  // ncurses draws the bars only in a UTF-8 locale, and sudo and containers often leave none set.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  screen* opened = ::newterm(nullptr, stdout, stdin);
  if (opened == nullptr) opened = open_common_terminal();
  if (opened == nullptr)
    throw Error(
        "this terminal's type is unknown. Set TERM, as in TERM=xterm, or send the output to a pipe for one "
        "line an interval.");
  return opened;
}

/// For a host without that locale, where ncurses would spell out each byte.
std::string in_ascii(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 3> stand_ins{
      {{"µ", 'u'}, {"…", '~'}, {std::string_view("█").substr(0, 2), '#'}}};
  std::string plain;
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto byte = static_cast<unsigned char>(text.front());
    if (byte < 0x80) plain += text.front();
    // The bytes between only continue a character.
    if (byte < 0xc0) continue;
    const auto* known =
        std::ranges::find_if(stand_ins, [&](const auto& each) { return text.starts_with(each.first); });
    plain += known != stand_ins.end() ? known->second : '?';
  }
  return plain;
}

termios terminal_modes() {
  termios modes{};
  ::tcgetattr(STDOUT_FILENO, &modes);
  return modes;
}

attr_t attributes_of(std::string_view escape, bool has_colour) {
  constexpr std::array<attr_t, 5> weights{A_BOLD, A_NORMAL, A_BOLD, A_BOLD, A_DIM};
  for (std::size_t tone = 0; tone < weights.size(); ++tone) {
    if (escape != exporters::Style::escapes.at(tone)) continue;
    const bool is_coloured = has_colour && tone <= static_cast<std::size_t>(Tone::good);
    return weights.at(tone) |
           (is_coloured ? static_cast<attr_t>(::COLOR_PAIR(static_cast<int>(tone) + 1)) : A_NORMAL);
  }
  return A_NORMAL;
}

}  // namespace

bool Screen::is_available() {
  const char* type = std::getenv("TERM");
  return ::isatty(STDIN_FILENO) == 1 && ::isatty(STDOUT_FILENO) == 1 && type != nullptr &&
         std::string_view(type) != "dumb";
}

Screen::Screen()
    : modes_before_(terminal_modes()),
      screen_(open_terminal()),
      has_colour_(style_for(STDOUT_FILENO).colour && ::has_colors()) {
  for (const int signal : fatal_signals) std::signal(signal, restore_and_die);
  ::cbreak();
  ::noecho();
  ::nodelay(stdscr, true);
  // The wait for the rest of an escape sequence holds up the readings.
  ::set_escdelay(10);
  send([has_colour = has_colour_] {
    ::curs_set(0);
    ::keypad(stdscr, true);
    if (!has_colour) return;
    ::start_color();
    ::use_default_colors();
    short pair = 0;
    for (const short colour : {short{COLOR_RED}, short{COLOR_YELLOW}, short{COLOR_GREEN}})
      ::init_pair(++pair, colour, -1);
  });
}

void Screen::send(const std::function<void()>& write) {
  const auto task = std::make_shared<std::packaged_task<void()>>(write);
  sending_ = task->get_future();
  std::thread thread = probes::start_background_thread([task] {
    // ncurses handles Ctrl-Z, and must not do that on the main thread while this one draws.
    const auto drawing = probes::hold_off_suspension();
    (*task)();
  });
  if (thread.joinable()) {
    thread.detach();
  } else {
    (*task)();
  }
}

bool Screen::is_busy(std::chrono::seconds after) const {
  return sending_.wait_for(after) == std::future_status::timeout;
}

Screen::~Screen() {
  for (const int signal : fatal_signals) std::signal(signal, SIG_DFL);
  if (!is_busy(patience_for_text)) send(::endwin);
  if (is_busy(patience_for_text)) {
    ::tcsetattr(STDOUT_FILENO, TCSANOW, &modes_before_);
  } else {
    ::delscreen(screen_);
  }
}

std::size_t Screen::rows() const { return static_cast<std::size_t>(std::max(LINES, 1)); }

std::size_t Screen::columns() const { return static_cast<std::size_t>(std::max(COLS, 2)); }

Screen::Key Screen::read_key() {
  constexpr int escape = 27;
  switch (::getch()) {
    case ERR:
      return Key::none;
    case KEY_UP:
    case 'k':
      return Key::up;
    case KEY_DOWN:
    case 'j':
      return Key::down;
    case KEY_LEFT:
    case KEY_BTAB:
    case 'h':
      return Key::left;
    case KEY_RIGHT:
    case '\t':
    case 'l':
      return Key::right;
    case KEY_ENTER:
    case '\n':
    case 's':
      return Key::open;
    case escape:
    case KEY_BACKSPACE:
      return Key::back;
    case 'q':
    case 'Q':
      return Key::quit;
    default:
      return Key::other;
  }
}

void Screen::draw(std::string_view text, std::string_view footer) {
  const auto take = [](std::string_view& from, std::size_t count) {
    const std::string_view part = from.substr(0, count);
    from.remove_prefix(part.size());
    return part;
  };
  const auto draw_line = [&](int row, std::string_view line) {
    ::move(row, 0);
    for (std::size_t room = columns(); !line.empty() && room > 0;) {
      if (line.front() == '\x1b') {
        ::attr_set(A_NORMAL, 0, nullptr);
        ::attron(static_cast<int>(attributes_of(take(line, line.find('m') + 1), has_colour_)));
        continue;
      }
      const std::string part = exporters::shortened(take(line, line.find('\x1b')), room);
      ::addstr((MB_CUR_MAX > 1 ? part : in_ascii(part)).c_str());
      room -= std::min(room, exporters::columns_of(part));
    }
    ::attr_set(A_NORMAL, 0, nullptr);
  };
  ::erase();
  for (int row = 0; row < LINES - 1 && !text.empty(); ++row, take(text, 1))
    draw_line(row, take(text, text.find('\n')));
  draw_line(LINES - 1, exporters::Style{true}.paint(Tone::faint, footer));
  send(::refresh);
}

}  // namespace loopscope::cli
