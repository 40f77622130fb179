#pragma once
#include <cstddef>
#include <vector>

#include "models/glm/problem.hpp"

namespace thalweg::glm {

using Indices = std::vector<std::size_t>;

Flags flags_of(const Indices& indices, std::size_t size);

/// For each column of a sparse design, the first later one that shares one of the first `rows` rows of any
/// rank.
std::vector<std::int32_t> next_sharing_a_row(const StandardDesign& design, std::size_t rows);

/// The most coefficients whose Hessian is held as a dense matrix.
inline constexpr std::size_t most_dense_coefficients = 2048;

/// The coefficients that a Hessian covers. No two `levels` share a row, so their part of it is diagonal;
/// a text column of many thousand levels then costs little.
struct Slots {
  Indices others;  ///< Rising.
  Indices levels;

  /// The problem's free coefficients.
  static Slots of(const Problem& problem);
  bool fit_in_memory() const;
};

/// Second derivatives of the loss with its L2 penalty, at one point.
struct Hessian {
  Slots slots;
  /// The lower triangle among `others`; or, if `is_root`, an upper triangle R for which RᵀR is that.
  Matrix matrix;
  bool is_root = false;
  Matrix across;  ///< A row for each level, and a column for each of the others.
  Vector level_diagonal;
  double row_curvature = 0;  ///< The mean over rows and outputs, with respect to the score.

  /// For every coefficient; zero for those that are not covered.
  Vector diagonal(std::size_t size) const;
  /// The column of `slots.others[slot]`, for every coefficient.
  void write_column(std::size_t slot, Span out) const;
  Hessian without(const Flags& left_out) const;
};

/// `rows` may be a sample that stands in for the problem's own.
Hessian hessian_of(const Problem& problem, Likelihood& rows, ConstSpan theta, Slots slots);
/// By QR, which keeps twice the digits at several times the cost.
Hessian root_of(const Problem& problem, Likelihood& rows, ConstSpan theta, Indices coefficients);

// In the units of `Likelihood::pass_cost`.
double hessian_cost(const Likelihood& rows, std::size_t coefficients);
double root_cost(const Likelihood& rows, std::size_t coefficients);
double factoring_cost(std::size_t others, std::size_t levels);

bool root_is_affordable(const Likelihood& rows, std::size_t coefficients);

}  // namespace thalweg::glm
