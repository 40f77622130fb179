#include <thalweg/plot/rate_dial.hpp>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/number.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "diagnosis/figures.hpp"
#include "plot/ticks.hpp"

namespace thalweg::plot {
namespace {

constexpr std::size_t most_directions = 8;
constexpr int chart_points = 120;

Vector evenly_picked(const Vector& curvatures) {
  Vector picked(std::min(curvatures.size(), most_directions));
  for (std::size_t k = 0; k < picked.size(); ++k) {
    picked[k] = curvatures[k * (curvatures.size() - 1) / std::max<std::size_t>(picked.size() - 1, 1)];
  }
  return picked;
}

// The rate at which the first step of plain descent is one unit long.
double rate_of_unit_step(const Objective& objective, ConstSpan start) {
  const Bounds none;
  return 1 / norm(Sampler(objective, none, start).start().gradient);
}

std::string name_of_direction(const std::vector<Share>& shares, const char* otherwise) {
  return !shares.empty() && shares[0].share > 0.9 ? shares[0].name : otherwise;
}

void chart_factors(RateDial& dial, const Vector& curvatures, const RateModel& model) {
  const double most = dial.stops.back();
  for (int i = 0; i <= chart_points; ++i) dial.rates.push_back(most * i / chart_points);
  // The lines have corners at these rates.
  for (const double curvature : curvatures) {
    if (curvature * most > 1) dial.rates.push_back(1 / curvature);
  }
  if (dial.best && *dial.best < most) dial.rates.push_back(*dial.best);
  std::ranges::sort(dial.rates);

  dial.worst.resize(dial.rates.size());
  for (const double curvature : curvatures) {
    Vector& sizes = dial.directions.emplace_back().sizes;
    for (std::size_t i = 0; i < dial.rates.size(); ++i) {
      sizes.push_back(std::abs(model.factor(dial.rates[i], curvature)));
      dial.worst[i] = std::max(dial.worst[i], sizes[i]);
    }
  }
}

}  // namespace

double RateDial::stop_near(double rate) const {
  return *std::ranges::min_element(stops, {}, [&](double stop) { return std::abs(stop - rate); });
}

RateDial rate_dial(const Objective& objective, const Survey& survey, const Options& options) {
  // Adam's rate is a length, and its limit moves with its memory of the gradients.
  const bool adam = options.method == "adam";
  const RateModel model(options);
  const bool modelled = !adam && !survey.curvature.values.empty();
  const Curvature curvature = modelled ? curvature_of({survey.curvature}, model, options) : Curvature{};
  RateDial dial{.best = curvature.best_rate, .limit = curvature.rate_limit};
  dial.unit =
      dial.limit ? *dial.limit : survey.length / 5 * (adam ? 1 : rate_of_unit_step(objective, survey.start));
  if (!(dial.unit > 1e-200 && dial.unit < 1e200)) dial.unit = 1;

  const double spacing = round_step(dial.unit / 35);
  const auto count = static_cast<int>(std::ceil(1.5 * dial.unit / spacing - 1e-6));
  for (int k = 1; k <= count; ++k) dial.stops.push_back(parse_number(rounded(k * spacing, 12)).value());

  if (!dial.limit) return dial;
  chart_factors(dial, evenly_picked(survey.curvature.values), model);
  dial.directions.front().name = name_of_direction(curvature.gentlest, "gentlest");
  dial.directions.back().name = name_of_direction(curvature.stiffest, "stiffest");
  return dial;
}

}  // namespace thalweg::plot
