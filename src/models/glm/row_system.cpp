#include "models/glm/row_system.hpp"

#include <algorithm>
#include <utility>

#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "base/huge_pages.hpp"
#include "models/glm/conjugate_gradients.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t most_steps_for_a_digit = 100;

}  // namespace

RowSystem::RowSystem(const Problem& problem)
    : rows(problem.design),
      centring(problem),
      ridge(problem.options.l2 * static_cast<double>(problem.design.rows)),
      problem_(problem),
      size_(problem.design.rows) {}

double RowSystem::centre_targets(Span y) const {
  const double mean = centring.apply(y);
  return mean + centring.project(y);  // What rounding left of a large mean.
}

bool RowSystem::factorise(Matrix& products, double least_pivot) const {
  const ConstSpan factors = centring.factors();
  Vector along(size_), floors(size_);
  double mean = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    const Span row = products.row(i).first(i + 1);
    for (std::size_t j = 0; j <= i; ++j) row[j] *= factors[i] * factors[j];
    along[i] = dot(row, factors.first(i + 1));
    add_scaled(Span(along).first(i), factors[i], row.first(i));
    floors[i] = least_pivot * row[i];
    mean += row[i] / static_cast<double>(size_);
  }
  // P on both sides is an update of rank two. No b has a part along the factors, so the curvature that
  // this also adds there changes no answer.
  const double own = centring.project(along);
  add_scaled(along, (own - mean) / 2, factors);
  scale(along, problem_.options.form.intercept ? -1 / static_cast<double>(size_) : 0);
  for (std::size_t i = 0; i < size_; ++i) {
    const Span row = products.row(i).first(i + 1);
    add_scaled(row, along[i], factors.first(i + 1));
    add_scaled(row, factors[i], Span(along).first(i + 1));
    row[i] += ridge;
  }
  if (!cholesky(products)) return false;
  for (std::size_t i = 0; i < size_; ++i) {
    if (!(products(i, i) * products(i, i) > floors[i])) return false;
  }
  return true;
}

Vector RowSystem::inverse_diagonal() const {
  Vector inverses(size_);
  for (std::size_t i = 0; i < size_; ++i) {
    double sum = 0;
    problem_.design.for_each_entry({i, i + 1}, [&](std::size_t, std::size_t j, double x) {
      sum += x * x * (in_use.empty() ? 1 : in_use[j]);
    });
    sum = sum * centring.factors()[i] * centring.factors()[i] + ridge;
    inverses[i] = sum > 0 ? 1 / sum : 1;
  }
  return inverses;
}

void RowSystem::products(Span v, Span x) {
  centring.apply_transposed(v);
  rows.combine(v, x);
  for (std::size_t j = 0; j < in_use.size(); ++j) x[j] *= in_use[j];
  rows.score(x, v);
}

bool RowSystem::iterate(ConstSpan b, double goal, Span u) {
  std::ranges::fill(u, 0.0);
  const double length = norm(b);
  if (length == 0) return true;
  Vector unit(size_), bent(size_), scratch;
  add_scaled(unit, 1 / length, b);
  resize_large(scratch, problem_.design.columns);
  ConjugateGradients run(std::move(unit), [&, inverses = inverse_diagonal()](Span v) {
    for (std::size_t i = 0; i < size_; ++i) v[i] *= inverses[i];
    centring.project(v);
  });
  const auto& interrupted = problem_.options.descent.interrupted;
  double next_digit = 0.1;
  for (std::size_t steps = 0; steps < most_steps_for_a_digit && !(interrupted && interrupted()); ++steps) {
    copy(bent, run.direction());
    products(bent, scratch);
    centring.apply(bent);
    add_scaled(bent, ridge, run.direction());
    const double size = run.step(bent) ? norm(run.remainder()) : infinity;
    if (size <= goal) {
      add_scaled(u, length, run.solution());
      return true;
    }
    if (!(size < 1e6)) break;
    if (size < next_digit) steps = 0, next_digit = size / 10;
  }
  return false;
}

}  // namespace thalweg::glm
