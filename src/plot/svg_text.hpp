#pragma once
#include <string>
#include <string_view>

#include <thalweg/plot/contours.hpp>

namespace thalweg::plot {

/// About how wide text is drawn. The viewer picks the font, so this errs on the wide side.
double text_width(std::string_view text, double font_size);

struct TextStyle {
  double size = 14;
  std::string_view anchor = "middle";
  double room = infinity;  ///< Longer text is cut, and ends in an ellipsis.
  bool bold = false;
  bool upright = false;  ///< Reads from the bottom to the top.
};

/// A <text> element. Markup in the text is escaped, and what XML cannot hold is replaced.
std::string svg_text(Point at, std::string_view text, const TextStyle& style = {});

}  // namespace thalweg::plot
