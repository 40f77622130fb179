#include "models/glm/factor.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/triangles.hpp"

namespace thalweg::glm {
namespace {

// Shares of a diagonal entry under which rounding may be all that is left of a pivot.
constexpr double least_gram_pivot = 1e-9;
constexpr double least_root_pivot = 1e-21;

Matrix inverse_of_lower(const Matrix& lower) {
  constexpr std::size_t band = 48;
  Matrix inverse(lower.rows(), lower.rows());
  for (std::size_t first = 0; first < lower.rows(); first += band) {
    const std::size_t count = std::min(band, lower.rows() - first);
    // Each strip of columns of the inverse is zero above its own rows.
    const auto add_strip = [&](std::size_t strip) {
      const std::size_t left = strip * band;
      product(inverse.view().middle_rows(first, count).middle_columns(left, band),
              lower.view().middle_rows(first, count).middle_columns(left, first - left),
              inverse.view().middle_rows(left, first - left).middle_columns(left, band), Write::subtract);
    };
    const ThreadLimit threads(part_count(count * first * first / 8));
    parallel_for(first / band, add_strip);
    for (std::size_t i = first; i < first + count; ++i) {
      const Span row = inverse.row(i).first(i + 1);
      row[i] = 1;
      for (std::size_t k = first; k < i; ++k) add_scaled(row, -lower(i, k), inverse.row(k).first(i + 1));
      scale(row, 1 / lower(i, i));
    }
  }
  return inverse;
}

}  // namespace

Factor::Factor(const Problem& problem, const Hessian& hessian, Suspects treatment)
    : slots_(hessian.slots),
      across_(hessian.across),
      level_roots_(slots_.levels.size()),
      diagonal_(hessian.diagonal(problem.size())),
      scratch_(slots_.others.size()),
      row_curvature_(hessian.row_curvature),
      from_root_(hessian.is_root) {
  for (std::size_t level = 0; level < level_roots_.size(); ++level) {
    const double curvature = hessian.level_diagonal[level];
    level_roots_[level] = curvature > 0 ? std::sqrt(curvature) : infinity;
    scale(across_.row(level), 1 / level_roots_[level]);
    if (!(curvature > 0)) suspects_.push_back(slots_.levels[level]);
  }
  if (from_root_) {
    lower_ = Matrix(scratch_.size(), scratch_.size());
    for (std::size_t i = 0; i < lower_.rows(); ++i) {
      for (std::size_t j = 0; j <= i; ++j) lower_(i, j) = hessian.matrix(j, i);
    }
  } else if (treatment == Suspects::left_out) {
    factor_without_suspects(problem, hessian);
    return;
  } else {
    factor_lower(hessian);
  }
  find_suspects(problem);
}

void Factor::factor_lower(const Hessian& hessian) {
  for (double ridge = 0; ridge < 10; ridge = std::max(100 * ridge, 1e-14)) {
    lower_ = hessian.matrix;
    if (across_.rows() > 0) parallel_gram(lower_.view(), across_.view(), Write::subtract);
    for (std::size_t a = 0; a < lower_.rows(); ++a) {
      lower_(a, a) = hessian.matrix(a, a) > 0 ? lower_(a, a) + ridge * hessian.matrix(a, a) : 1;
    }
    if (ridge > 0) least_pivot_ = 0;
    if (cholesky(lower_)) return;
  }
  // Only an overflow gets here. Every pivot is then a suspect.
  std::ranges::fill(lower_.values(), 0.0);
}

// An infinite pivot leaves its column out of all that follows.
void Factor::factor_without_suspects(const Problem& problem, const Hessian& hessian) {
  lower_ = hessian.matrix;
  if (across_.rows() > 0) parallel_gram(lower_.view(), across_.view(), Write::subtract);
  auto slot = slots_.others.begin();
  cholesky(lower_.view(), [&](double& pivot) {
    const std::size_t index = *slot++;
    if (pivot > pivot_floor(problem, index)) {
      least_pivot_ = std::min(least_pivot_, pivot / diagonal_[index]);
    } else {
      suspects_.push_back(index);
      pivot = infinity;
    }
    return true;
  });
  std::ranges::sort(suspects_);
}

double Factor::pivot_floor(const Problem& problem, std::size_t index) const {
  // A column far from zero has few digits left once it is centred.
  const double rounding =
      problem.l2[index] > 0 ? 0 : 10 * problem.design.rounding() * problem.design.offset(index);
  return (from_root_ ? least_root_pivot : least_gram_pivot) * diagonal_[index] +
         row_curvature_ * rounding * rounding;
}

void Factor::find_suspects(const Problem& problem) {
  for (std::size_t a = 0; a < lower_.rows(); ++a) {
    const std::size_t index = slots_.others[a];
    const double pivot = lower_(a, a) * lower_(a, a), whole = diagonal_[index];
    const double floor = pivot_floor(problem, index);
    if (whole > 0 && pivot > floor) {
      least_pivot_ = std::min(least_pivot_, pivot / whole);
      continue;
    }
    suspects_.push_back(index);
    if (from_root_ || pivot == 0) lower_(a, a) = floor > 0 ? std::sqrt(floor) : 1;
  }
  if (!suspects_.empty()) least_pivot_ = 0;
  std::ranges::sort(suspects_);
}

void Factor::half_solve(Span v) {
  const auto& [others, levels] = slots_;
  for (std::size_t a = 0; a < others.size(); ++a) scratch_[a] = v[others[a]];
  for (std::size_t level = 0; level < levels.size(); ++level) {
    v[levels[level]] /= level_roots_[level];
    add_scaled(scratch_, -v[levels[level]], across_.row(level));
  }
  lower_solve(lower_, scratch_);
}

double Factor::inverse_form(Span v) {
  half_solve(v);
  double total = dot(scratch_, scratch_);
  for (const std::size_t index : slots_.levels) total += v[index] * v[index];
  return total;
}

void Factor::solve(Span v) {
  const auto& [others, levels] = slots_;
  half_solve(v);
  upper_solve(lower_, scratch_);
  for (std::size_t level = 0; level < levels.size(); ++level) {
    v[levels[level]] = (v[levels[level]] - dot(across_.row(level), scratch_)) / level_roots_[level];
  }
  for (std::size_t a = 0; a < others.size(); ++a) v[others[a]] = scratch_[a];
  for (std::size_t j = 0; j < v.size(); ++j) {
    if (!(diagonal_[j] > 0)) v[j] = 0;
  }
}

const Vector& Factor::inverse_diagonal() {
  if (!inverse_diagonal_.empty()) return inverse_diagonal_;
  inverse_diagonal_.resize(diagonal_.size());
  const Matrix inverse = inverse_of_lower(lower_);
  for (std::size_t i = 0; i < inverse.rows(); ++i) {
    for (std::size_t a = 0; a <= i; ++a) inverse_diagonal_[slots_.others[a]] += inverse(i, a) * inverse(i, a);
  }
  Matrix spread(across_.rows(), inverse.rows());
  if (across_.rows() > 0) parallel_product(spread.view(), across_.view(), inverse.view().transposed());
  for (std::size_t level = 0; level < spread.rows(); ++level) {
    inverse_diagonal_[slots_.levels[level]] =
        (1 + dot(spread.row(level), spread.row(level))) / level_roots_[level] / level_roots_[level];
  }
  return inverse_diagonal_;
}

double Factor::inflation() { return dot(diagonal_, inverse_diagonal()); }

}  // namespace thalweg::glm
