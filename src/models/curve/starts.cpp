#include "models/curve/starts.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace thalweg::curve {
namespace {

constexpr std::size_t fewest_draws = 60;
constexpr std::size_t most_draws = 600;
constexpr std::size_t slopes_to_spend = 200'000'000;
constexpr double most_decades = 12;

}  // namespace

Starts::Starts(RowResiduals& problem, ConstSpan first, const Options& options)
    : problem_(problem), first_(first), bounds_(options.bounds), random_(options.seed) {}

double Starts::draw_one(std::size_t j, double decades) {
  const auto times_ten_to = [&](double low, double high) { return std::pow(10, random_.uniform(low, high)); };
  const double size = first_[j] == 0 ? 1 : first_[j];
  if (problem_.linear[j]) return size * times_ten_to(-0.3, 0.3);
  const std::size_t kind = random_.below(spans_.empty() ? 3 : 6);
  if (kind == 0) return size * times_ten_to(-decades / 8, decades / 8);
  if (kind == 1 && bounds_.high(j) - bounds_.low(j) < infinity)
    return random_.uniform(bounds_.low(j), bounds_.high(j));
  if (kind < 3) return size * times_ten_to(-decades, decades);
  const std::size_t input = random_.below(spans_.size());
  if (kind == 3) return problem_.inputs[input][random_.below(problem_.rows())];
  const double width = spans_[input] * times_ten_to(-2, 0.3);
  return std::copysign(kind == 4 ? width : 1 / width, size);
}

Vector Starts::draw(double decades) {
  while (spans_.size() < problem_.inputs.size()) {
    const auto [least, most] = std::ranges::minmax(problem_.inputs[spans_.size()]);
    spans_.push_back(most > least ? most - least : 1);
  }
  Vector point(first_.size());
  for (std::size_t j = 0; j < point.size(); ++j) point[j] = bounds_.clamp(j, draw_one(j, decades));
  return point;
}

std::vector<Vector> Starts::best(std::size_t count, FunctionRef<bool()> give_up) {
  const std::size_t draws =
      std::clamp(slopes_to_spend / problem_.rows() / problem_.size(), fewest_draws, most_draws);
  std::map<double, Vector> by_loss;
  for (std::size_t k = 0; k < draws && !give_up(); ++k) {
    const double share = static_cast<double>(k) / static_cast<double>(draws);
    Vector point = draw(most_decades * share * share);
    for (std::size_t j = 0; j < point.size(); ++j)
      point[j] = problem_.linear[j] ? bounds_.clamp(j, 0) : point[j];
    const double loss = problem_.fit_linear(point, bounds_);
    if (std::isfinite(loss)) by_loss.emplace(loss, std::move(point));
  }
  std::vector<Vector> points;
  for (auto& [loss, point] : by_loss) {
    if (points.size() < count) points.push_back(std::move(point));
  }
  return points;
}

}  // namespace thalweg::curve
