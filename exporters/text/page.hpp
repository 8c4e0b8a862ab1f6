#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exporters/text/style.hpp"
#include "exporters/text/words.hpp"
#include "trace/analysis/report.hpp"

namespace loopscope::exporters {

struct Paragraph {
  std::string label;  ///< starts with a space if it adds to the paragraph before
  Tone tone = Tone::faint;
  std::string body;
  const trace::Finding* about = nullptr;
};

/// The text of a report as it grows.
struct Page {
  static constexpr std::size_t columns = 80;

  Style style;
  std::string text;
  /// If set, paragraphs go here as they are, for a medium that does its own wrapping.
  std::vector<Paragraph>* collected = nullptr;
  /// The width of a screen that cuts a long line off, where a terminal would fold it.
  std::size_t widest = std::string::npos;

  /// The caller has made `content` printable, and short enough.
  void line(std::string_view content = {}) { text.append(content).push_back('\n'); }
  void line(Tone tone, std::string_view content) { line(style.paint(tone, content)); }

  /// Wraps `body`, which may hold any bytes, in a column to the right of `label`.
  void paragraph(std::string_view label, Tone label_tone, std::string_view body,
                 std::optional<Tone> body_tone = {}) {
    if (collected != nullptr)
      return collected->push_back({std::string(label), label_tone, std::string(body)});
    std::string margin = style.paint(label_tone, label);
    for (const std::string& part :
         wrapped(body, columns - label.size(), std::max(widest, columns) - label.size())) {
      line(margin + (body_tone ? style.paint(*body_tone, part) : part));
      margin.assign(label.size(), ' ');
    }
  }

  /// Says which finding the last paragraph is about.
  void tie_to(const trace::Finding& finding) const {
    if (collected != nullptr) collected->back().about = &finding;
  }
};

}  // namespace loopscope::exporters
