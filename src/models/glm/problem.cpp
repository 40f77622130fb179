#include "models/glm/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {

Problem::Problem(const Observations& observations, const GlmOptions& glm_options, bool positive)
    : data(observations),
      options(glm_options),
      design(data.design, *options.descent.ranks),
      targets(data, options.form, *design.ranks),
      likelihood(design, options.form.family, options.form.outputs(), data.targets, data.weights,
                 targets.weight),
      l2(likelihood.size()),
      l1(options.l1 > 0 || positive ? l2.size() : 0),
      user_kink{options.l1, positive ? infinity : options.l1},
      held(l2.size()) {
  design.standardise(data.weights, options.form.intercept);
  for (std::size_t first = 0; first < size(); first += design.width()) {
    held[first] = !options.form.intercept;
    for (std::size_t j = 0; j < design.columns; ++j) {
      l2[first + 1 + j] = options.l2 * design.factor[j] * design.factor[j];
      if (!l1.empty())
        l1[first + 1 + j] = {user_kink.above * design.factor[j], user_kink.below * design.factor[j]};
    }
  }
  if (likelihood.outputs() > 1 && !classes_sum_to_zero()) {
    std::fill_n(held.begin(), penalised() || positive ? 1 : design.width(), true);
  }
}

Problem::Problem(const Problem& whole, const StandardDesign& rows, ConstSpan row_targets,
                 ConstSpan row_weights)
    : data{rows.view, row_targets, row_weights},
      options(whole.options),
      design(rows),
      targets(whole.targets),
      likelihood(design, options.form.family, options.form.outputs(), row_targets, row_weights,
                 targets.weight),
      design_is_finite_(true) {}

double Problem::unit() const {
  // A target that hardly varies is judged against its own rounding.
  const double spread = std::max(std::sqrt(targets.null_loss), 1e-8 * std::abs(targets.mean));
  return quadratic() && spread > 0 ? spread : 1;
}

std::vector<std::size_t> Problem::free_coefficients() const {
  std::vector<std::size_t> indices;
  indices.reserve(size());
  for (std::size_t index = 0; index < size(); ++index) {
    if (!held[index]) indices.push_back(index);
  }
  return indices;
}

void Problem::hold(std::span<const RedundantColumn> columns) {
  for (const RedundantColumn& column : columns) {
    for (std::size_t index = column.column + 1; index < size(); index += design.width()) held[index] = true;
  }
}

void Problem::evaluate(Iterate& point) {
  point.gradient.resize(size());
  point.rows = likelihood.evaluate(point.theta, point.gradient);
  // A value that is not finite always spoils the gradient, so clean data costs no pass of its own.
  if (!design_is_finite_ && !all_finite(point.gradient)) require_finite_design();
  design_is_finite_ = true;
  point.loss = point.rows.loss + penalty(point.theta);
  for (std::size_t j = 0; j < size(); ++j) point.gradient[j] += 2 * l2[j] * point.theta[j];
}

void Problem::require_finite_design() {
  design.for_each_entry({0, design.rows}, [&](std::size_t i, std::size_t j, double x) {
    if (std::isfinite(x)) return;
    throw Error(fmt::format("The value of {} in row {} is {}, but it must be finite.",
                            parameter_name(options.column_names, j), design.first_row + i + 1, rounded(x)));
  });
}

double Problem::penalty(ConstSpan theta) const {
  // Unlike a loop, this may add in any order, which is several times as fast.
  double total = std::transform_reduce(theta.begin(), theta.end(), l2.begin(), 0.0, std::plus(),
                                       [](double value, double weight) { return weight * value * value; });
  for (std::size_t j = 0; j < l1.size(); ++j) total += l1[j].penalty(theta[j]);
  return total;
}

void Problem::hessian_product(ConstSpan theta, ConstSpan v, Span product) {
  likelihood.hessian_product(theta, v, product);
  for (std::size_t j = 0; j < size(); ++j) product[j] += 2 * l2[j] * v[j];
}

void Problem::steepest_slope(const Iterate& point, Span out) const {
  if (l1.empty()) copy(out, point.gradient);
  for (std::size_t j = 0; j < l1.size(); ++j)
    out[j] = l1[j].shortest_subgradient(point.gradient[j], point.theta[j]);
  zero_flagged(out, held);
}

double Problem::loss_noise(const Iterate& point) const {
  double score_size = std::transform_reduce(point.theta.begin(), point.theta.end(), 1.0, std::plus(),
                                            [](double value) { return std::abs(value); });
  const Family family = options.form.family;
  if (quadratic()) score_size += unit() - 1;
  const double score_noise = epsilon * score_size;
  // A row's slope in a logistic model is at most its loss; the factor allows for rows far from the centre.
  const double slope = family == Family::logistic
                           ? std::min(1.0, 100 * point.rows.loss)
                           : std::sqrt(point.rows.loss * (family == Family::poisson ? targets.mean : 1));
  const double summing = epsilon * (16 + std::sqrt(targets.rows) / 4) * point.loss;
  return summing + 4 * score_noise * (slope + score_noise);
}

Vector Problem::null_model() const {
  Vector theta(size());
  if (!options.form.intercept) return theta;
  const Vector& classes = targets.class_weights;
  if (likelihood.outputs() > 1) {
    for (std::size_t k = 0; k < classes.size(); ++k) theta[k * design.width()] = std::log(classes[k]);
    fix_classes(theta);
  } else {
    theta[0] =
        quadratic() ? targets.mean : std::log(classes.empty() ? targets.mean : classes[1] / classes[0]);
  }
  return theta;
}

void Problem::fix_classes(Span theta) const {
  const std::size_t width = design.width(), classes = likelihood.outputs();
  if (classes == 1) return;
  for (std::size_t j = 0; j < (l1.empty() ? width : 1); ++j) {
    double shift = theta[j];
    if (classes_sum_to_zero()) {
      for (std::size_t k = 1; k < classes; ++k) shift += theta[k * width + j];
      shift /= static_cast<double>(classes);
    }
    for (std::size_t k = 0; k < classes; ++k) theta[k * width + j] -= shift;
  }
}

std::size_t Problem::user_index(std::size_t index) const {
  const std::size_t place = index % design.width(), run = user_size() / likelihood.outputs();
  return index / design.width() * run + (place == 0 ? design.columns : place - 1);
}

Vector Problem::to_standard(ConstSpan coefficients) const {
  Vector theta(size());
  const double* from = coefficients.data();
  for (std::size_t first = 0; first < size(); first += design.width()) {
    for (std::size_t j = 0; j < design.columns; ++j, ++from) {
      theta[first + 1 + j] = *from / design.factor[j];
      theta[first] += *from * design.centre[j];
    }
    if (options.form.intercept) theta[first] += *from++;
  }
  return theta;
}

void Problem::to_user(ConstSpan theta, Span coefficients) const {
  double* to = coefficients.data();
  for (std::size_t first = 0; first < size(); first += design.width()) {
    double intercept = theta[first];
    for (std::size_t j = 0; j < design.columns; ++j, ++to) {
      *to = theta[first + 1 + j] * design.factor[j];
      intercept -= *to * design.centre[j];
    }
    if (options.form.intercept) *to++ = intercept;
  }
}

void Problem::gradient_to_user(ConstSpan gradient, Span out) const {
  double* to = out.data();
  for (std::size_t first = 0; first < size(); first += design.width()) {
    for (std::size_t j = 0; j < design.columns; ++j) {
      *to++ = gradient[first + 1 + j] / design.factor[j] + design.centre[j] * gradient[first];
    }
    if (options.form.intercept) *to++ = gradient[first];
  }
}

}  // namespace thalweg::glm
