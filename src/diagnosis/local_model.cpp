#include "diagnosis/local_model.hpp"

#include <thalweg/kernels/symmetric.hpp>

#include "kernels/triangles.hpp"

namespace thalweg {

LocalModel::LocalModel(SecondDerivatives& second, const Sample& at, Vector sizes_of_parameters)
    : sizes(std::move(sizes_of_parameters)),
      units(at.size()),
      scaled(at.size(), at.size()),
      asymmetry(second.measure(at, sizes, scaled)) {
  const std::size_t n = at.size();
  if (asymmetry == infinity) {
    for (double& entry : scaled.values()) entry = std::isfinite(entry) ? entry : 0;
  }
  for (std::size_t i = 0; i < n; ++i) {
    // A parameter with no curvature of its own takes its unit from its slope or its coupling to the others.
    double other = 1e-6 * std::abs(at.gradient[i]);
    for (std::size_t j = 0; j < n; ++j) other = std::max(other, 1e-20 * std::abs(scaled(i, j)) * sizes[j]);
    const double curvature = std::max(std::abs(scaled(i, i)), other / sizes[i]);
    units[i] = std::isnormal(curvature) ? 1 / std::sqrt(curvature) : 0;
    if (std::isnormal(curvature)) tightest_ = std::min(tightest_, units[i] / sizes[i]);
  }
  for (std::size_t i = 0; i < n; ++i) {
    if (units[i] == 0) units[i] = sizes[i] * (tightest_ < infinity ? tightest_ : 1);
  }
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) scaled(i, j) = scaled(i, j) * units[i] * units[j];
    if (at.is_held(i)) scaled(i, i) = 1;
  }
}

double LocalModel::slackness(std::size_t i) const {
  return std::min(std::pow(units[i] / sizes[i] / tightest_, 2), 1e200);
}

bool LocalModel::factor(double shift) {
  factor_ = scaled;
  for (std::size_t i = 0; i < units.size(); ++i)
    factor_(i, i) += shift * (shift == 0 ? 0 : std::max(1.0, 1e-8 * slackness(i)));
  return cholesky(factor_);
}

void LocalModel::solve(Span v) const {
  for (std::size_t i = 0; i < v.size(); ++i) v[i] *= units[i];
  cholesky_solve(factor_, v);
  for (std::size_t i = 0; i < v.size(); ++i) v[i] *= units[i];
}

std::pair<Matrix, double> LocalModel::inverse() {
  double shift = 0;
  while (shift < 1e300 && !factor(shift)) shift = std::max(30 * shift, 1e-9);
  // Well past the shift that just works, which would leave one direction with almost no curvature.
  if (shift > 0) factor(shift *= 3);
  Matrix inverse(units.size(), units.size());
  for (std::size_t i = 0; i < units.size(); ++i) inverse(i, i) = units[i];
  solve_triangle(Half::lower, factor_.view(), inverse.view());
  solve_triangle(Half::upper, factor_.view().transposed(), inverse.view());
  for (std::size_t i = 0; i < units.size(); ++i) {
    for (std::size_t j = 0; j < units.size(); ++j) inverse(i, j) *= units[j];
  }
  return {std::move(inverse), shift};
}

}  // namespace thalweg
