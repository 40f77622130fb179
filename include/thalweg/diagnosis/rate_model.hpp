#pragma once
#include <cstddef>
#include <string_view>

#include <thalweg/descent/options.hpp>
#include <thalweg/diagnosis/analysis.hpp>

namespace thalweg {

/// How a rule with a fixed rate moves along one direction of constant curvature, where the error follows
///   e' = p e - q e_before.
/// For Adam the curvature is the one that it has preconditioned, taken as fixed. Nesterov's restarts are left
/// out.
class RateModel {
 public:
  /// For the options' method, momentum and weight decay. A method without a rate is modelled as `gd`.
  explicit RateModel(const Options& options);

  std::string_view method() const;
  /// The rate past which the error grows.
  double limit(double curvature) const;
  /// The rate at which the slower of the two directions is fastest.
  double best_rate(double gentlest, double stiffest) const;
  /// What a step multiplies the error by, in the long run; negative if it swings from side to side.
  double factor(double rate, double curvature) const;
  /// The share of the error that is left after so many steps from rest.
  double left_after(double rate, double curvature, std::size_t steps) const;

 private:
  enum class Rule { gd, momentum, nesterov, adam };

  struct Recurrence {
    double p;
    double q;
  };

  Recurrence recurrence(double rate, double curvature) const;

  Rule rule_ = Rule::gd;
  double momentum_ = 0;
  double decay_;
};

/// A factor within 1e-9 of 0 or of -1 counts as that.
Regime regime_of(double factor);

}  // namespace thalweg
