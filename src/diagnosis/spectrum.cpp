#include "diagnosis/spectrum.hpp"

#include <numeric>

#include <thalweg/base/random.hpp>

#include "descent/second_derivatives.hpp"

namespace thalweg {
namespace {

constexpr std::size_t most_lanczos_steps = 40;
constexpr std::size_t most_measured_whole = 2000;

void stretch_by(Span v, const Vector& stretch) {
  for (std::size_t i = 0; i < stretch.size(); ++i) v[i] *= stretch[i];
}

// vᵀHv is right to second order in the error of v, which matters for a small curvature beside a huge one.
double curvature_along(const Matrix& hessian, ConstSpan v, double accuracy) {
  double sum = 0, magnitudes = 0;
  for (std::size_t i = 0; i < v.size(); ++i) {
    sum += v[i] * dot(hessian.row(i), v);
    for (std::size_t j = 0; j < v.size(); ++j) magnitudes += std::abs(v[i] * hessian(i, j) * v[j]);
  }
  return std::abs(sum) <= accuracy * magnitudes ? 0 : sum / dot(v, v);
}

void measure_whole(SecondDerivatives& second, const Sample& at, ConstSpan sizes, Spectrum& spectrum) {
  const std::size_t n = at.size();
  Matrix hessian(n, n);
  if (second.measure(at, sizes, hessian) == infinity) return;
  std::vector<std::size_t> free;
  for (std::size_t i = 0; i < n; ++i) {
    if (!at.is_held(i)) free.push_back(i);
    stretch_by(hessian.row(i), spectrum.stretch);
    if (!spectrum.stretch.empty()) scale(hessian.row(i), spectrum.stretch[i]);
  }
  Matrix inner(free.size(), free.size());
  for (std::size_t i = 0; i < free.size(); ++i) {
    for (std::size_t j = 0; j < free.size(); ++j) inner(i, j) = hessian(free[i], free[j]);
  }
  Eigenpairs pairs = eigenpairs(inner);
  for (std::size_t k = 0; k < free.size(); ++k)
    pairs.values[k] = curvature_along(inner, pairs.vectors.row(k), second.accuracy());
  std::vector<std::size_t> order(free.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t k) { return pairs.values[k]; });
  spectrum.vectors = Matrix(free.size(), n);
  for (std::size_t k = 0; k < free.size(); ++k) {
    spectrum.values.push_back(pairs.values[order[k]]);
    for (std::size_t i = 0; i < free.size(); ++i) spectrum.vectors(k, free[i]) = pairs.vectors(order[k], i);
  }
}

// Rounding only makes Lanczos's method repeat eigenvalues that it has found, so the ends need no
// reorthogonalisation.
void measure_ends(SecondDerivatives& second, const Sample& at, ConstSpan sizes, std::size_t steps,
                  Random random, Spectrum& spectrum) {
  const std::size_t n = at.size();
  Vector next(n), stretched(n), diagonal, beside;
  for (std::size_t i = 0; i < n; ++i) next[i] = at.is_held(i) ? 0 : random.uniform(-1, 1);
  std::vector<Vector> basis;
  for (double length = norm(next); basis.size() < steps && length > second.accuracy() * max_abs(diagonal);
       length = norm(next)) {
    scale(next, 1 / length);
    if (!basis.empty()) beside.push_back(length);
    stretched = basis.emplace_back(next);
    stretch_by(stretched, spectrum.stretch);
    second.product(at, sizes, stretched, next);
    stretch_by(next, spectrum.stretch);
    if (!beside.empty()) add_scaled(next, -length, basis[basis.size() - 2]);
    add_scaled(next, -diagonal.emplace_back(dot(next, basis.back())), basis.back());
  }
  spectrum.complete = false;
  spectrum.products = basis.size();
  if (basis.empty() || !all_finite(diagonal)) return;
  Matrix tridiagonal(basis.size(), basis.size());
  for (std::size_t k = 0; k < basis.size(); ++k) {
    tridiagonal(k, k) = diagonal[k];
    if (k > 0) tridiagonal(k, k - 1) = beside[k - 1];
  }
  const Eigenpairs ritz = eigenpairs(tridiagonal);
  spectrum.vectors = Matrix(2, n);
  for (const std::size_t end : {std::size_t{0}, basis.size() - 1}) {
    const Span vector = spectrum.vectors.row(spectrum.values.size());
    const bool zero = std::abs(ritz.values[end]) <= second.accuracy() * max_abs(ritz.values);
    spectrum.values.push_back(zero ? 0 : ritz.values[end]);
    for (std::size_t k = 0; k < basis.size(); ++k) add_scaled(vector, ritz.vectors(end, k), basis[k]);
    scale(vector, 1 / norm(vector));
  }
}

}  // namespace

Spectrum spectrum_at(Sampler& sampler, const Sample& at, std::size_t products, Vector stretch) {
  sampler.measure_units();
  SecondDerivatives second(sampler);
  // Wider than for a check: away from a minimum the gradient, and so its rounding, is large.
  Vector sizes(at.size());
  for (std::size_t i = 0; i < at.size(); ++i) sizes[i] = std::max(std::abs(at.x[i]), 0.1 * sampler.unit(i));
  Spectrum spectrum;
  spectrum.stretch = std::move(stretch);
  if (at.size() <= std::min(products, most_measured_whole)) {
    spectrum.products = at.size();
    measure_whole(second, at, sizes, spectrum);
  } else {
    // One size for all, or the step along a dense vector would be set by the parameter nearest to zero.
    const double usual = norm(sizes) / std::sqrt(at.size());
    for (double& size : sizes) size = std::max(size, 0.1 * usual);
    measure_ends(second, at, sizes, std::min(products, most_lanczos_steps), sampler.random(), spectrum);
  }
  return spectrum;
}

}  // namespace thalweg
