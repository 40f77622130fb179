#include "diagnosis/local_model.hpp"

#include <thalweg/base/random.hpp>
#include <thalweg/kernels/symmetric.hpp>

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
  for (std::size_t i = 0; i < units.size(); ++i) {
    inverse(i, i) = 1;
    solve(inverse.row(i));
  }
  return {std::move(inverse), shift};
}

Vector estimated_units(SecondDerivatives& second, const Sample& at, ConstSpan sizes, Random random) {
  constexpr int probes = 3, most_rounds = 8;
  constexpr double tolerated = 30;
  const std::size_t n = at.size();
  Vector units(n, 1), probe(n), product(n), rows(n), sample;
  for (int round = 0; round < most_rounds; ++round) {
    std::ranges::fill(rows, 0);
    for (int count = 0; count < probes; ++count) {
      for (std::size_t i = 0; i < n; ++i) probe[i] = units[i] * random.uniform(-1, 1);
      second.product(at, sizes, probe, product);
      for (std::size_t i = 0; i < n; ++i) rows[i] += units[i] * std::abs(product[i]);
    }
    sample.clear();
    for (std::size_t i = 0; i < n; i += 1 + n / 1001) {
      if (std::isnormal(rows[i])) sample.push_back(rows[i]);
    }
    if (sample.empty()) break;
    const auto middle = sample.begin() + std::ssize(sample) / 2;
    std::nth_element(sample.begin(), middle, sample.end());
    const auto is_odd = [&](double row) {
      return std::isnormal(row) && (row > tolerated * *middle || row < *middle / tolerated);
    };
    // About one row in ten thousand looks small by chance.
    const auto odd = static_cast<std::size_t>(std::ranges::count_if(rows, is_odd));
    const auto beyond_chance = [&](double row) {
      return is_odd(row) && (row > *middle || row < 1e-4 * *middle);
    };
    if (odd <= n / 1000 && std::ranges::none_of(rows, beyond_chance)) break;
    for (std::size_t i = 0; i < n; ++i) units[i] *= is_odd(rows[i]) ? std::sqrt(*middle / rows[i]) : 1;
  }
  return units;
}

}  // namespace thalweg
