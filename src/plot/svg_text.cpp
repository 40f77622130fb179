#include "plot/svg_text.hpp"

#include <fmt/core.h>

#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/utf8.hpp>
#include <vector>

namespace thalweg::plot {
namespace {

// Each character as XML may hold it.
std::vector<std::string_view> xml_characters(std::string_view text) {
  std::vector<std::string_view> characters;
  tao::pegtl::memory_input input(text.data(), text.size(), "");
  while (!input.empty()) {
    std::string_view character(input.current(), 1);
    if (tao::pegtl::utf8::ranges<0x20, 0xFFFD, 0x10000, 0x10FFFF>::match(input)) {
      character = {character.data(), input.current()};
    } else {
      input.bump(1);
      character = static_cast<unsigned char>(character[0]) < 0x20 ? " " : "\uFFFD";
    }
    if (character == "<") character = "&lt;";
    if (character == ">") character = "&gt;";
    if (character == "&") character = "&amp;";
    characters.push_back(character);
  }
  return characters;
}

// From U+3000 on, most characters are square.
double width_in_ems(std::string_view character) {
  return static_cast<unsigned char>(character[0]) >= 0xE3 ? 1 : 0.6;
}

}  // namespace

double text_width(std::string_view text, double font_size) {
  double ems = 0;
  for (const std::string_view character : xml_characters(text)) ems += width_in_ems(character);
  return ems * font_size;
}

std::string svg_text(Point at, std::string_view text, const TextStyle& style) {
  if (text.empty()) return {};
  std::string content;
  double width = 0;
  for (const std::string_view character : xml_characters(text)) {
    width += width_in_ems(character) * style.size * (style.bold ? 1.1 : 1);
    if (width > style.room) {
      content += "…";
      break;
    }
    content += character;
  }
  const std::string place =
      style.upright ? fmt::format(R"svg(transform="translate({:.1f} {:.1f}) rotate(-90)")svg", at.x, at.y)
                    : fmt::format(R"(x="{:.1f}" y="{:.1f}")", at.x, at.y);
  return fmt::format("<text {} font-size=\"{}\" text-anchor=\"{}\"{}>{}</text>\n", place, style.size,
                     style.anchor, style.bold ? R"( font-weight="600")" : "", content);
}

}  // namespace thalweg::plot
