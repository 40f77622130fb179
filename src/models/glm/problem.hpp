#pragma once
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <vector>

#include "models/glm/kink.hpp"
#include "models/glm/likelihood.hpp"
#include "models/glm/targets.hpp"

namespace thalweg::glm {

/// A point, and what one pass says of it.
struct Iterate {
  Vector theta;
  Vector gradient;  ///< Of the loss without its L1 penalty.
  Tally rows;       ///< Without any penalty.
  double loss = 0;  ///< With both, and without `Targets::least_loss`.
};

/// Quick where few are flagged.
inline void zero_flagged(Span values, const Flags& flags) {
  const auto* first = flags.data();
  const auto* end = first + flags.size();
  for (const auto* at = first; at < end; ++at) {
    if (*at == 0) at = static_cast<const std::uint8_t*>(std::memchr(at, 1, end - at));
    if (at == nullptr) return;
    values[at - first] = 0;
  }
}

/// Rows, family and penalty, in standard coefficients. It borrows the caller's arrays and options.
struct Problem {
  Observations data;
  const GlmOptions& options;
  StandardDesign design;
  Targets targets;
  Likelihood likelihood;
  Vector l2;             ///< For each coefficient, in standard units.
  std::vector<Kink> l1;  ///< Likewise. Empty with neither an L1 penalty nor a bound.
  Kink user_kink;        ///< That of a column in the user's units.
  /// Coefficients that keep their value: absent intercepts, the reference class and redundant columns.
  Flags held;
  std::vector<RedundantColumn> redundant;
  /// After a separation, for each of the user's coefficients: zero, or the infinity that it runs to.
  Vector runaway;

  /// Throws an Error for targets or weights that the model cannot take. With `positive`, no coefficient
  /// but an intercept may be negative.
  Problem(const Observations& observations, const GlmOptions& glm_options, bool positive = false);
  /// Stands in for `whole`, on other rows that are in its standard units. The caller sets `l2`, `l1` and
  /// `held`.
  Problem(const Problem& whole, const StandardDesign& rows, ConstSpan row_targets, ConstSpan row_weights);
  Problem(const Problem&) = delete;

  std::size_t size() const { return held.size(); }
  bool quadratic() const { return options.form.family == Family::linear; }
  bool penalised() const { return options.l1 > 0 || options.l2 > 0; }
  bool may_separate() const { return !quadratic() && !penalised(); }
  /// Adding one vector to every class changes no probability. Under an L2 penalty alone the classes' sum
  /// is best at zero, and is kept there.
  bool classes_sum_to_zero() const { return likelihood.outputs() > 1 && options.l2 > 0 && l1.empty(); }
  /// A change in a row's score that counts as large.
  double unit() const;
  std::vector<std::size_t> free_coefficients() const;
  /// Holds these columns' coefficients, in every output.
  void hold(std::span<const RedundantColumn> columns);

  /// Fills in the iterate from its θ. Throws an Error if the design holds a value that is not finite.
  void evaluate(Iterate& point);
  double penalty(ConstSpan theta) const;
  /// With the L2 penalty.
  void hessian_product(ConstSpan theta, ConstSpan v, Span product);
  /// out <- the shortest subgradient, with zeros for held coefficients.
  void steepest_slope(const Iterate& point, Span out) const;
  /// How far rounding may move the loss near this point.
  double loss_noise(const Iterate& point) const;

  /// The best intercepts, with all else at zero.
  Vector null_model() const;
  /// Shifts all classes alike, to meet `held` or `classes_sum_to_zero`.
  void fix_classes(Span theta) const;

  // Between standard coefficients and the user's, and between gradients with respect to them.
  Vector to_standard(ConstSpan coefficients) const;
  void to_user(ConstSpan theta, Span coefficients) const;
  void gradient_to_user(ConstSpan gradient, Span out) const;
  std::size_t user_size() const { return options.form.coefficient_count(design.columns); }
  /// Where a standard coefficient stands among the user's.
  std::size_t user_index(std::size_t index) const;

 private:
  void require_finite_design();

  bool design_is_finite_ = false;
};

}  // namespace thalweg::glm
