#include "models/glm/flat.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/diagonal.hpp"

namespace thalweg::glm {
namespace {

// At θ = 0 every row has the same curvature, so the Hessian there shows the design alone. Its factor only
// proposes: a direction counts as flat once the rows themselves have shown it to be.
class FlatSearch {
 public:
  FlatSearch(Problem& problem, const Hessian& hessian, Factor& trusted)
      : problem_(problem),
        hessian_(hessian),
        diagonal_(hessian.diagonal(problem.size())),
        trusted_(trusted),
        zero_(problem.size()),
        direction_(problem.size()),
        correction_(problem.size()) {}

  bool is_flat(std::size_t index) {
    std::ranges::fill(direction_, 0.0);
    direction_[index] = 1;
    if (diagonal_[index] == 0) return true;
    const Indices& others = hessian_.slots.others;
    hessian_.write_column(std::ranges::lower_bound(others, index) - others.begin(), correction_);
    for (double previous = infinity;;) {
      trusted_.solve(correction_);
      add_scaled(direction_, -1, correction_);
      const double left = problem_.likelihood.hessian_product(zero_, direction_, correction_);
      if (left <= rounding()) break;
      if (!(left < previous / 4)) return false;
      previous = left;
    }
    drop_negligible(index);
    return true;
  }

  ConstSpan direction() const { return direction_; }

 private:
  // What rounding of the stored values could leave of a sum of columns that should be zero.
  double rounding() const {
    double size = 0;
    for (std::size_t j = 0; j < direction_.size(); ++j) {
      if (direction_[j] == 0) continue;
      const double offset = problem_.design.offset(j);
      size += direction_[j] * direction_[j] * (diagonal_[j] + hessian_.row_curvature * offset * offset);
    }
    return size * problem_.design.rounding() * problem_.design.rounding();
  }

  void drop_negligible(std::size_t index) {
    const double negligible = 100 * rounding();
    for (std::size_t j = 0; j < direction_.size(); ++j) {
      const double part = direction_[j] * direction_[j] * diagonal_[j];
      if (j != index && part <= std::max(negligible, 1e-18 * diagonal_[index])) direction_[j] = 0;
    }
  }

  Problem& problem_;
  const Hessian& hessian_;
  Vector diagonal_;
  Factor& trusted_;
  Vector zero_;
  Vector direction_;
  Vector correction_;
};

// Returns whether the factor left no doubt.
bool hold_by(Problem& problem, const Hessian& hessian, FunctionRef<void(std::size_t, ConstSpan)> found) {
  Factor factor(problem, hessian, Factor::Suspects::left_out);
  const Indices suspects = factor.suspects();
  if (suspects.empty()) return factor.least_pivot() > 1e-5 || factor.inflation() < 1e11;
  if (hessian.is_root) factor = Factor(problem, hessian.without(flags_of(suspects, problem.size())));
  return hold_if_flat(problem, hessian, factor, suspects, found);
}

}  // namespace

bool hold_if_flat(Problem& problem, const Hessian& hessian, Factor& trusted, const Indices& suspects,
                  FunctionRef<void(std::size_t, ConstSpan)> found) {
  FlatSearch search(problem, hessian, trusted);
  bool all_flat = true;
  for (const std::size_t index : suspects) {
    problem.held[index] = search.is_flat(index);
    if (problem.held[index]) found(index, search.direction());
    all_flat = all_flat && problem.held[index];
  }
  return all_flat;
}

void hold_flat_coefficients(Problem& problem, FunctionRef<void(std::size_t, ConstSpan)> found) {
  const Vector zero(problem.size());
  if (hold_by(problem, hessian_of(problem, problem.likelihood, zero, Slots::of(problem)), found)) return;
  Indices free = problem.free_coefficients();
  if (!root_is_affordable(problem.likelihood, free.size())) return;
  hold_by(problem, root_of(problem, problem.likelihood, zero, std::move(free)), found);
}

void hold_redundant_columns(Problem& problem, Span theta) {
  const std::size_t width = problem.design.width();
  const auto found = [&](std::size_t index, ConstSpan direction) {
    for (std::size_t first = 0; first < problem.size(); first += width) {
      add_scaled(theta.subspan(first, width), -theta[first + index], direction);
      problem.held[first + index] = true;
    }
    if (index == 0) return;
    RedundantColumn& redundant = problem.redundant.emplace_back(RedundantColumn{index - 1});
    for (std::size_t j = 1; j < width; ++j) {
      if (j != index && direction[j] != 0) redundant.depends_on.push_back(j - 1);
    }
  };
  if (problem.likelihood.outputs() == 1) {
    hold_flat_coefficients(problem, found);
  } else {
    // All classes share the columns, so a model with one output finds them for a small part of the work.
    const GlmOptions linear{.descent = {.ranks = problem.design.ranks},
                            .form = {.intercept = problem.options.form.intercept}};
    Problem single(problem.data, linear);
    hold_flat_coefficients(single, found);
  }
  std::ranges::sort(problem.redundant, {}, &RedundantColumn::column);
}

void hold_constant_columns(Problem& problem, Span theta) {
  const Diagonal diagonal(problem, Vector(problem.size()));
  for (std::size_t j = 1; j < problem.design.width(); ++j) {
    if (diagonal.curvature(j) > 0) continue;
    problem.redundant.push_back({j - 1});
    for (std::size_t index = j; index < problem.size(); index += problem.design.width()) {
      problem.held[index] = true;
      theta[index] = 0;
    }
  }
}

void Shortener::add(ConstSpan direction) {
  // Thousands of levels may be empty, and the factor of the directions takes the square of their number.
  if (std::ranges::count_if(direction, [](double part) { return part != 0; }) == 1) return;
  directions_.resize(directions_.size() + problem_.user_size());
  problem_.to_user(direction, Span(directions_).last(problem_.user_size()));
}

void Shortener::shorten(Span coefficients) const {
  if (directions_.empty()) return;
  const std::size_t run = problem_.user_size(), columns = problem_.design.columns;
  const MatrixView<const double> flat{directions_.data(), directions_.size() / run, run};
  const PivotedQr factor(flat.middle_columns(0, columns).transposed());
  for (std::size_t first = 0; first < coefficients.size(); first += run) {
    const Span own = coefficients.subspan(first, run);
    const Vector parts = factor.solve(own.first(columns));
    for (std::size_t k = 0; k < parts.size(); ++k) add_scaled(own, -parts[k], flat.row(k));
  }
}

}  // namespace thalweg::glm
