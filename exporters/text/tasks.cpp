// A loop's tasks, by where they wait.
#include <fmt/format.h>

#include <algorithm>

#include "exporters/text/sections.hpp"

namespace loopscope::exporters {
namespace {

using namespace trace;

/// Such as "poll at /srv/app.py:7, in Queue.get". The user's own line says most, and then a package's.
std::string waiting_place_text(const Task& task) {
  if (task.is_running) return "running now";
  if (task.stack.empty()) return "in code that cannot be read";
  auto place = std::ranges::min_element(task.stack, {}, &Frame::owner);
  Frame frame = *place;
  frame.async = false;
  if (place == task.stack.begin()) return frame_text(frame);
  return fmt::format("{}, in {}", frame_text(frame), name_of(*--place));
}

}  // namespace

void write_tasks(Page& page, const std::vector<Task>& tasks) {
  constexpr std::size_t most_places = 16;
  constexpr std::size_t most_names = 3;
  if (tasks.empty()) return;
  using Group = std::pair<std::string, std::vector<const Task*>>;
  std::map<std::string, std::vector<const Task*>> by_place;
  for (const Task& task : tasks) by_place[waiting_place_text(task)].push_back(&task);
  std::vector<Group> groups(by_place.begin(), by_place.end());
  std::ranges::stable_sort(groups, std::greater{}, [](const Group& group) {
    return std::pair(group.second.front()->is_running, group.second.size());
  });

  page.line(Tone::faint, fmt::format("  {}, and where they wait", counted(tasks.size(), "task")));
  std::size_t rest = tasks.size();
  for (auto& [place, members] : std::span(groups).first(std::min(groups.size(), most_places))) {
    // Of names that end in a number, the shorter are the older.
    std::ranges::sort(members, {}, [](const Task* task) { return std::pair(task->name.size(), task->name); });
    std::vector<std::string> names;
    for (const Task* task : std::span(members).first(std::min(members.size(), most_names)))
      names.push_back(shortened(task->name, Page::columns));
    if (members.size() > most_names) names.emplace_back("…");
    page.paragraph(fmt::format("    {:<10}", count_text(members.size())), Tone::faint,
                   fmt::format("{} ({})", place, fmt::join(names, ", ")));
    rest -= members.size();
  }
  if (rest > 0) page.line(Tone::faint, fmt::format("    and {} more; see --json", count_text(rest)));
}

}  // namespace loopscope::exporters
