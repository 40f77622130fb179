#include "text_table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace thalweg::cli {
namespace {

// In terminal cells. fmt knows which characters are wide, and shows it by how much it pads.
std::size_t width_of(const std::string& text) {
  const std::size_t roomy = 2 * text.size() + 1;
  return roomy - (fmt::formatted_size("{:{}}", text, roomy) - text.size());
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if ((code < ' ' && letter != '\n' && letter != '\t') || code == 0x7f) {
      shown += fmt::format("\\x{:02x}", code);
    } else {
      shown += letter;
    }
  }
  return shown;
}

std::string text_table(const std::vector<std::vector<std::string>>& rows, std::size_t left_aligned) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()), 1);
    for (std::size_t j = 0; j < row.size(); ++j) widths[j] = std::max(widths[j], width_of(printable(row[j])));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j) {
      const std::string cell = printable(row[j]);
      text += j < left_aligned ? fmt::format("  {:<{}}", cell, widths[j])
                               : fmt::format("  {:>{}}", cell, widths[j]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace thalweg::cli
