#pragma once
#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/least_squares/solve.hpp>

#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// Each row less the weighted mean row, times a factor whose square is its weight over the mean weight.
class CentredRows {
 public:
  explicit CentredRows(const Problem& problem)
      : design_(problem.design), factors_(design_.rows), shifts_(design_.columns), means_(design_.columns) {
    const auto share = [&](std::size_t i) { return problem.likelihood.weight(i) / problem.targets.weight; };
    for (std::size_t i = 0; i < design_.rows; ++i)
      factors_[i] = std::sqrt(share(i) * static_cast<double>(design_.rows));
    if (!problem.options.form.intercept) return;
    for_each_entry([&](std::size_t i, std::size_t j, double x) { shifts_[j] += share(i) * x; });
    step_from(means_, shifts_, 1, design_.centre);
  }

  /// False for a sparse design that is not small.
  bool may_fill_in() const {
    return design_.sparse() == nullptr || design_.rows * design_.columns <= 1'000'000;
  }
  ConstSpan factors() const { return factors_; }
  ConstSpan means() const { return means_; }

  Matrix filled_in() const {
    Matrix rows(design_.rows, design_.columns);
    for_each_entry([&](std::size_t i, std::size_t j, double x) { rows(i, j) = x; });
    for (std::size_t i = 0; i < design_.rows; ++i) {
      add_scaled(rows.row(i), -1, shifts_);
      scale(rows.row(i), factors_[i]);
    }
    return rows;
  }

  LinearFunctions functions() const {
    const auto multiply = [this](ConstSpan v, Span out) {
      std::ranges::fill(out, -dot(shifts_, v));
      for_each_entry([&](std::size_t i, std::size_t j, double x) { out[i] += x * v[j]; });
      for (std::size_t i = 0; i < out.size(); ++i) out[i] *= factors_[i];
    };
    const auto multiply_transposed = [this](ConstSpan u, Span out) {
      copy(out, shifts_);
      scale(out, -dot(factors_, u));
      for_each_entry([&](std::size_t i, std::size_t j, double x) { out[j] += x * factors_[i] * u[i]; });
    };
    return {design_.rows, design_.columns, multiply, multiply_transposed};
  }

 private:
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    design_.for_each_entry({0, design_.rows}, visit);
  }

  const StandardDesign& design_;
  Vector factors_;
  Vector shifts_;  ///< From the design's rough centres to the means.
  Vector means_;
};

}  // namespace thalweg::glm
