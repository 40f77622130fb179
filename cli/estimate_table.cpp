#include "estimate_table.hpp"

#include <fmt/core.h>

#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

#include "text_table.hpp"

namespace thalweg::cli {
namespace {

constexpr std::size_t most_rows_shown = 200;

// Past the limit, those that are not zero come first.
std::vector<std::size_t> rows_shown(ConstSpan values, std::size_t first) {
  std::vector<std::size_t> shown;
  for (std::size_t i = first; i < values.size() && shown.size() < most_rows_shown; ++i) {
    if (values[i] != 0 || values.size() - first <= most_rows_shown) shown.push_back(i);
  }
  return shown;
}

}  // namespace

std::string estimate_table(const std::vector<std::string>& names, const char* heading, ConstSpan estimates,
                           const Inference& inference, ConstSpan closed_form, std::size_t first) {
  const std::vector<std::size_t> shown = rows_shown(estimates, first);
  std::vector<std::vector<std::string>> rows{{""}};
  for (const std::size_t i : shown) rows.push_back({escaped(names[i])});
  const auto add_column = [&](const char* title, ConstSpan values, int digits, double floor = -infinity) {
    if (values.empty()) return;
    rows[0].emplace_back(title);
    for (std::size_t r = 0; r < shown.size(); ++r) {
      const double value = values[shown[r]];
      rows[r + 1].push_back(std::isnan(value) ? ""
                            : value < floor   ? fmt::format("<{}", rounded(floor))
                                              : rounded(value, digits));
    }
  };
  add_column(heading, estimates, 6);
  add_column("closed form", closed_form, 6);
  add_column("std. error", inference.standard_errors, 4);
  add_column("95% from", inference.lower, 4);
  add_column("to", inference.upper, 4);
  add_column("p", inference.p_values, 2, 1e-16);
  std::string text = text_table(rows);
  if (const std::size_t hidden = estimates.size() - first - shown.size(); hidden > 0) {
    text += fmt::format("  and {}; --json gives them all.\n", counted(hidden, "more", "more"));
  }
  return text;
}

}  // namespace thalweg::cli
