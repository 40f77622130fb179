#pragma once
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include <thalweg/base/random.hpp>
#include <thalweg/descent/bounds.hpp>
#include <thalweg/descent/objective.hpp>

#include "descent/sample.hpp"

namespace thalweg {

/// The only caller of an objective. It keeps to the bounds, counts, fills in a missing gradient by
/// differences, and notices what the values give away about their precision.
class Sampler {
 public:
  /// Borrows the objective and the bounds.
  Sampler(const Objective& objective, const Bounds& bounds, ConstSpan start, std::uint64_t seed = 0);

  const Objective& objective() const { return objective_; }
  const Bounds& bounds() const { return bounds_; }
  const Sample& start() const { return start_; }
  /// The same numbers each time, for one seed and `stream`.
  Random random(std::uint64_t stream = 0) const { return Random(Random(seed_)() + stream); }
  bool has_loss() const { return objective_.loss_and_gradient || objective_.loss; }
  bool has_gradient() const { return objective_.loss_and_gradient || objective_.gradient; }
  bool has_curvature() const { return objective_.hessian_product || objective_.hessian; }

  /// Moves `sample.x` into the bounds and fills in the rest.
  void evaluate(Sample& sample);
  /// Moves x into the bounds. The gradient is the whole one, whatever the bounds hold.
  /// With a loss alone it may be shorter than x, which saves the last slopes.
  double loss_and_gradient(Span x, Span gradient);
  double loss(Span x);

  /// Counts work that called the objective's second derivatives.
  void count(std::size_t evaluations);
  /// Calls this at each evaluation from now on, so that it can end a long task by throwing.
  void set_watch(std::function<void()> watch) { watch_ = std::move(watch); }
  std::size_t evaluations() const { return evaluations_; }
  bool saw_minus_infinity() const { return saw_minus_infinity_; }

  /// The relative rounding of the loss: that of a float if every value so far has been one.
  double precision() const { return looks_single_ && saw_many_digits_ ? single_epsilon : epsilon; }
  double gradient_precision() const;

  /// A length in the units of parameter i: its start or, where that is zero, what `measure_units` found.
  double unit(std::size_t i) const {
    if (!units_.empty()) return units_[i];
    return start_.x[i] != 0 ? std::abs(start_.x[i]) : 1;
  }
  void set_unit(std::size_t i, double length);
  /// The larger of that and the parameter's value: how far a step may sensibly go.
  double span(std::size_t i, double value) const { return std::max(std::abs(value), unit(i)); }
  /// What an error in parameter i is relative to. It does not vanish with the parameter.
  double size(std::size_t i, double value) const { return std::max(std::abs(value), 1e-3 * unit(i)); }
  /// The size of the loss at the start, and of its change over the parameters' units.
  double first_scale() const;
  /// For each parameter that starts at zero, finds how far it must move to matter. Works once, and only
  /// up to `most_measured` parameters.
  void measure_units();
  /// For a loss alone: fits the steps of the differences to this point, and evaluates it again.
  /// Returns false if the loss is no parabola over them, so that they show a smoother loss than there is.
  bool tune_differences(Sample& sample);
  /// For a loss alone: from now on, spends twice as much on each gradient for a far smaller error.
  void sharpen_differences() { extrapolating_ = true; }

  static constexpr std::size_t most_measured = 300;

 private:
  static constexpr double single_epsilon = std::numeric_limits<float>::epsilon();

  struct Difference {
    double slope;
    double bend;  ///< The second difference, in units of the loss.
  };

  double noted(double loss);
  double loss_along(Span x, std::size_t i, double value);
  double difference_step(std::size_t i, double value) const;
  Difference difference(Span x, double loss, std::size_t i, double step);
  double slope_by_differences(Span x, double loss, std::size_t i);
  double room(std::size_t i) const;
  Vector probes_of_zeros();
  double unit_of_zero(Span x, std::size_t i);

  const Objective& objective_;
  const Bounds& bounds_;
  Sample start_;
  std::uint64_t seed_;
  Vector unused_gradient_;
  Vector units_;  ///< Empty while they are those of the start.
  Vector step_factors_;
  std::function<void()> watch_;
  std::size_t evaluations_ = 0;
  bool units_measured_ = false;
  bool extrapolating_ = false;
  bool saw_minus_infinity_ = false;
  bool looks_single_;
  bool saw_many_digits_ = false;
};

}  // namespace thalweg
