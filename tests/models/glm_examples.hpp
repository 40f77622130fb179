#pragma once
#include <gmock/gmock.h>

#include <cmath>
#include <cstddef>

#include <thalweg/base/random.hpp>
#include <thalweg/models/glm.hpp>

namespace thalweg::testing {

/// A design and its targets, with a plain row-by-row account of the loss to hold the solvers against.
struct Example {
  Matrix x;
  Vector y;
  Vector weights;
  GlmOptions options;

  Observations rows(std::size_t first, std::size_t count) const {
    return {x.view().middle_rows(first, count), ConstSpan(y).subspan(first, count),
            weights.empty() ? ConstSpan() : ConstSpan(weights).subspan(first, count)};
  }
  Observations data() const { return rows(0, y.size()); }
  GlmFit fit() const { return fit_glm(data(), options); }

  SparseMatrix sparse() const {
    SparseMatrix out{x.rows(), x.columns()};
    for (std::size_t i = 0; i < x.rows(); ++i) {
      for (std::size_t j = 0; j < x.columns(); ++j) {
        if (x(i, j) == 0) continue;
        out.indices.push_back(static_cast<std::int32_t>(j));
        out.values.push_back(x(i, j));
      }
      out.starts.push_back(static_cast<std::int64_t>(out.values.size()));
    }
    return out;
  }

  /// The mean loss with its L2 penalty. The model must have an intercept.
  double loss(const Vector& w, Vector& gradient) const {
    const std::size_t columns = x.columns(), outputs = options.form.outputs();
    gradient.assign(w.size(), 0);
    double total = 0, total_weight = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
      const double weight = weights.empty() ? 1 : weights[i];
      Vector slopes(outputs);
      for (std::size_t k = 0, at = 0; k < outputs; ++k, ++at) {
        for (std::size_t j = 0; j < columns; ++j) slopes[k] += x(i, j) * w[at++];
        slopes[k] += w[at];
      }
      total += weight * row_loss(y[i], slopes);
      total_weight += weight;
      for (std::size_t k = 0, at = 0; k < outputs; ++k) {
        for (std::size_t j = 0; j <= columns; ++j)
          gradient[at++] += weight * slopes[k] * (j < columns ? x(i, j) : 1);
      }
    }
    total /= total_weight;
    for (std::size_t at = 0; at < w.size(); ++at) {
      const double l2 = at % (columns + 1) == columns ? 0 : options.l2;
      gradient[at] = gradient[at] / total_weight + 2 * l2 * w[at];
      total += l2 * w[at] * w[at];
    }
    return total;
  }

  /// The largest entry of the shortest subgradient, which is zero at the minimum and nowhere else.
  double steepness(const Vector& w) const {
    Vector gradient;
    loss(w, gradient);
    double largest = 0;
    for (std::size_t at = 0; at < w.size(); ++at) {
      const double l1 = at % (x.columns() + 1) == x.columns() ? 0 : options.l1;
      const double slope =
          w[at] == 0 ? std::abs(gradient[at]) - l1 : std::abs(gradient[at] + std::copysign(l1, w[at]));
      if (!(slope <= largest)) largest = slope;
    }
    return largest;
  }

 private:
  // Replaces the scores by the slopes.
  double row_loss(double target, Vector& scores) const {
    const double score = scores[0];
    if (options.form.family == Family::linear) {
      scores[0] = 2 * (score - target);
      return (score - target) * (score - target);
    }
    if (options.form.family == Family::poisson) {
      scores[0] = std::exp(score) - target;
      return std::exp(score) - target * score + std::lgamma(target + 1);
    }
    if (scores.size() == 1) {
      scores[0] = 1 / (1 + std::exp(-score)) - target;
      return std::log1p(std::exp(score)) - target * score;
    }
    const auto own = static_cast<std::size_t>(target);
    const double own_score = scores[own];
    double odds = 0;
    for (double& value : scores) odds += value = std::exp(value);
    for (double& value : scores) value /= odds;
    scores[own] -= 1;
    return std::log(odds) - own_score;
  }
};

inline constexpr GlmForm every_form[] = {
    {Family::linear}, {Family::logistic}, {Family::logistic, 3}, {Family::poisson}};

/// Correlated columns, of which `share` of the entries are not zero, and noisy targets from the first.
inline Example random_example(GlmForm form, std::size_t rows, std::size_t columns, std::uint64_t seed = 1,
                              double share = 1) {
  Random random(seed);
  Example example{Matrix(rows, columns), Vector(rows), {}, {.form = form}};
  for (std::size_t i = 0; i < rows; ++i) {
    double value = 0;
    for (double& entry : example.x.row(i)) {
      if (share == 1 || random.uniform() < share) entry = value = value / 2 + random.uniform(-1, 2);
    }
    const double score = example.x(i, 0) + 2 * random.normal();
    example.y[i] = form.family == Family::linear    ? score
                   : form.family == Family::poisson ? std::floor(std::exp(score / 3))
                   : form.classes == 2              ? score > 0
                                                    : (score > -0.5) + (score > 1.5);
  }
  return example;
}

inline Example example_of(GlmForm form, std::size_t columns, const Vector& values, Vector targets) {
  Example example{Matrix(targets.size(), columns), std::move(targets), {}, {.form = form}};
  std::ranges::copy(values, example.x.values().begin());
  return example;
}

inline auto near(const Vector& values, double tolerance) {
  return ::testing::Pointwise(::testing::DoubleNear(tolerance), values);
}

}  // namespace thalweg::testing
