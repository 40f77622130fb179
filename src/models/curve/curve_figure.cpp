#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/models/curve_table.hpp>

namespace thalweg {
namespace {

constexpr std::size_t curve_points = 600;
// Positive values that span this factor, and crowd at its low end, get a logarithmic axis, as doses do.
constexpr double logarithmic_span = 1000;

plot::Scale scale_for(const Vector& values) {
  const auto [least, most] = std::ranges::minmax(values);
  const auto low = std::ranges::count_if(values, [limit = most / 10](double value) { return value < limit; });
  const bool crowded = 2 * static_cast<std::size_t>(low) > values.size();
  return least > 0 && most > logarithmic_span * least && crowded ? plot::Scale::log : plot::Scale::linear;
}

Vector grid_over(const Vector& values, plot::Scale scale) {
  const auto [least, most] = std::ranges::minmax(values);
  Vector grid(curve_points);
  for (std::size_t i = 0; i < grid.size(); ++i) {
    const double share = static_cast<double>(i) / (curve_points - 1);
    grid[i] =
        scale == plot::Scale::log ? least * std::pow(most / least, share) : std::lerp(least, most, share);
  }
  return grid;
}

}  // namespace

plot::Figure curve_figure(const Equation& equation, const CurveData& data,
                          const std::vector<std::string>& names, ConstSpan parameters) {
  const Vector observed = curve_values(equation.left, data);
  const Vector fitted = curve_values(equation.right, data, names, parameters);
  Vector residuals = observed;
  add_scaled(residuals, -1, fitted);

  const auto is_input = [&](const std::string& name) { return equation.right.uses(name); };
  const bool one_input = std::ranges::count_if(data.names, is_input) == 1;
  const auto input = std::ranges::find_if(data.names, is_input);
  const ConstSpan shown = one_input ? data.columns[input - data.names.begin()] : fitted;
  const Vector x(shown.begin(), shown.end());
  const plot::Axis axis{one_input ? *input : "fitted " + equation.left_text, scale_for(x)};
  const Vector grid = grid_over(x, axis.scale);
  const Vector curve = one_input ? curve_values(equation.right, {{*input}, {grid}}, names, parameters) : grid;

  using plot::Mark;
  return {.title = equation.left_text + " = " + equation.right_text,
          .panels = {{.title = "Data and curve",
                      .x = axis,
                      .y = {equation.left_text},
                      .series = {{"data", x, observed, Mark::points}, {"fit", grid, curve}}},
                     {.title = "Residuals",
                      .x = axis,
                      .y = {"observed − fitted"},
                      .series = {{"", x, residuals, Mark::points},
                                 {"", {grid.front(), grid.back()}, {0, 0}, Mark::dashed}}}}};
}

}  // namespace thalweg
