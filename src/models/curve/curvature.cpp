#include "models/curve/curvature.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::curve {

std::optional<Matrix> factor_of(Matrix gram) {
  for (std::size_t j = 0; j < gram.rows(); ++j) gram(j, j) = gram(j, j) == 0 ? 1 : gram(j, j);
  if (!cholesky(gram)) return {};
  return gram;
}

double independence(const Matrix& gram) {
  const std::optional<Matrix> factor = factor_of(gram);
  if (!factor) return 0;
  double least = 1;
  for (std::size_t j = 0; j < gram.rows(); ++j)
    least = std::min(least, (*factor)(j, j) * (*factor)(j, j) / gram(j, j));
  return least;
}

void Curvature::set(std::size_t j, std::size_t k, double sum, double error) {
  // What the third derivatives add to a second difference, at most.
  constexpr double truncation = 1e-3;
  sums(j, k) = sums(k, j) = sum;
  errors(j, k) = errors(k, j) = std::abs(error) + truncation * std::abs(sum);
}

bool Curvature::surely_curves_up(const Matrix& gram, const Indices& among) const {
  Matrix least(among.size(), among.size());
  for (std::size_t row = 0; row < among.size(); ++row) {
    for (std::size_t column = 0; column < among.size(); ++column) {
      const auto [k, j] = std::minmax(among[row], among[column]);
      const double lengths = std::sqrt(gram(j, j)) * std::sqrt(gram(k, k));
      least(row, column) += (gram(j, k) + sums(j, k)) / lengths;
      least(row, row) -= errors(j, k) / lengths + 1e-9;
    }
  }
  return cholesky(least);
}

void CurvatureGuess::adopt(const Matrix& sums) {
  sums_ = sums;
  trusted_ = true;
}

// The least change, as JᵀJ measures it, that keeps the sums symmetric and takes the move to the change.
void CurvatureGuess::learn(ConstSpan move, ConstSpan change, const Matrix& gram) {
  const std::size_t size = move.size();
  if (sums_.rows() == 0) sums_ = Matrix(size, size);
  Vector miss(size), pull(size);
  for (std::size_t j = 0; j < size; ++j) {
    miss[j] = change[j] - dot(sums_.row(j), move);
    for (std::size_t k = 0; k < size; ++k) pull[j] += gram(std::max(j, k), std::min(j, k)) * move[k];
  }
  const double missed = dot(miss, move), length = dot(pull, move);
  trusted_ = std::abs(missed) < std::abs(dot(change, move)) / 2;
  scale(pull, 1 / length);
  add_scaled(miss, -missed / 2, pull);
  for (std::size_t j = 0; j < size; ++j) {
    add_scaled(sums_.row(j), miss[j], pull);
    add_scaled(sums_.row(j), pull[j], miss);
  }
  if (!all_finite(sums_.values())) forget();
}

void CurvatureGuess::add_to(Matrix& gram) const {
  if (!trusted_) return;
  Matrix sum = gram;
  add_scaled(sum.values(), 1, sums_.values());
  if (factor_of(sum)) gram = std::move(sum);
}

}  // namespace thalweg::curve
