#include "models/glm/lasso_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {
namespace {

constexpr int most_rounds = 20;
constexpr std::size_t solves_of_first_round = 6;

// Enough to drop every entry, where that is cheap.
std::size_t most_solves(std::size_t size) {
  return std::max<std::size_t>(120, std::min(2 * size, 20'000'000'000 / (size * size * size + 1)));
}

int sign_of(double value) { return static_cast<int>(value > 0) - static_cast<int>(value < 0); }

struct Sweep {
  double gain = 0;  ///< Σ Hⱼⱼ Δxⱼ²
  bool signs_changed = false;
};

struct LassoModel {
  const Matrix& hessian;
  std::span<const Kink> kinks;
  Span gradient;
  Span x;

  void set(std::size_t j, double value) {
    add_scaled(gradient, value - x[j], hessian.row(j));
    x[j] = value;
  }

  Sweep sweep() {
    Sweep result;
    for (std::size_t j = 0; j < x.size(); ++j) {
      const double curvature = hessian(j, j);
      const double pull = curvature * x[j] - gradient[j];
      // Without curvature, a coefficient can only be pulled to zero by its penalty.
      const double slack = kinks[j].slack(-pull);
      if (!(curvature > 0 || slack > 0)) continue;
      double value = slack >= 0 ? 0 : x[j] - (gradient[j] + kinks[j].slope(pull)) / curvature;
      if (kinks[j].exists() && sign_of(value) != sign_of(pull)) value = 0;
      if (value == x[j]) continue;
      result.gain += curvature * (value - x[j]) * (value - x[j]);
      result.signs_changed = result.signs_changed || (kinks[j].exists() && sign_of(value) != sign_of(x[j]));
      set(j, value);
    }
    return result;
  }

  // The Newton step among the entries that are not zero. The ridge makes it long, not infinite, where
  // they are dependent, and then one of them reaches zero.
  Vector support_step(const std::vector<std::size_t>& support) const {
    Matrix factor(support.size(), support.size());
    Vector step(support.size());
    for (std::size_t a = 0; a < support.size(); ++a) {
      const std::size_t j = support[a];
      for (std::size_t b = 0; b < a; ++b) factor(a, b) = hessian(j, support[b]);
      factor(a, a) = hessian(j, j) * (1 + 1e-11);
      step[a] = -gradient[j] - kinks[j].slope(x[j]);
    }
    if (!cholesky(factor)) return Vector(support.size());
    cholesky_solve(factor, step);
    return step;
  }

  // Follows that step, and stops each entry that reaches zero, for as long as the model falls. Returns
  // whether the step, as it was, reached the minimum.
  bool solve_support() {
    std::vector<std::size_t> support;
    for (std::size_t j = 0; j < x.size(); ++j) {
      if (hessian(j, j) > 0 && (x[j] != 0 || !kinks[j].exists())) support.push_back(j);
    }
    const Vector step = support_step(support), from(x.begin(), x.end());
    Vector direction(x.size()), bent(x.size());
    for (std::size_t a = 0; a < support.size(); ++a) direction[support[a]] = step[a];
    multiply(bent, hessian, direction);
    for (bool whole = true;; whole = false) {
      double slope = dot(gradient, direction), penalty_slope = 0, length = infinity;
      std::size_t first_zero = x.size();
      for (const std::size_t j : support) {
        slope += kinks[j].slope(from[j]) * direction[j];
        penalty_slope += kinks[j].above * std::abs(direction[j]);
        if (kinks[j].exists() && sign_of(from[j]) * direction[j] < 0 && -x[j] / direction[j] < length) {
          length = std::max(-x[j] / direction[j], 0.0);
          first_zero = j;
        }
      }
      if (!(slope < 0)) return whole;
      const double curvature = dot(direction, bent);
      double best = curvature > 0 ? -slope / curvature : infinity;
      // Along a flat floor the slope is rounding, and leads nowhere.
      const bool may_be_flat = penalty_slope == 0 || -slope < 1e-8 * penalty_slope;
      if (may_be_flat || std::min(best, length) == infinity) best = std::min(best, 1.0);
      add_scaled(x, std::min(best, length), direction);
      for (const std::size_t j : support) {
        if (kinks[j].exists() && sign_of(from[j]) * x[j] < 0) x[j] = 0;
      }
      add_scaled(gradient, std::min(best, length), bent);
      if (best < length) return whole && std::abs(best - 1) < 1e-6;
      x[first_zero] = 0;
      add_scaled(bent, -direction[first_zero], hessian.row(first_zero));
      direction[first_zero] = 0;
    }
  }
};

}  // namespace

void minimise_lasso_model(const Matrix& hessian, std::span<const Kink> kinks, Span gradient, Span x,
                          double enough) {
  LassoModel model{hessian, kinks, gradient, x};
  // About as much work as one factorisation.
  const std::size_t sweeps = 5 + x.size() / 16;
  double gained = 0;
  bool solved = false;
  std::size_t solves_left = most_solves(x.size());
  for (int round = 0; round < most_rounds && solves_left > 0; ++round) {
    double previous = infinity;
    for (std::size_t count = 0; count < sweeps; ++count) {
      const Sweep sweep = model.sweep();
      gained += sweep.gain;
      if (!sweep.signs_changed && count == 0 && solved) return;
      const double rate = sweep.gain / std::exchange(previous, sweep.gain);
      const bool soon = x.size() > 64 && enough > 0 && sweep.gain * std::pow(rate, sweeps - count) <= enough;
      if (!sweep.signs_changed && !soon) break;
      if (sweep.gain <= (soon ? enough : 1e-24 * gained)) return;
    }
    // A sweep would bring back what a step has just dropped, so the smaller support is solved first.
    // Among columns that are nearly alike, each step drops only one, so later rounds take more.
    solved = false;
    for (std::size_t own = std::min(solves_left, solves_of_first_round << round); own > 0 && !solved; --own) {
      solved = model.solve_support();
      --solves_left;
    }
  }
}

}  // namespace thalweg::glm
