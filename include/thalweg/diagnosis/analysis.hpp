#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/base/vector.hpp>

namespace thalweg {

/// What a fixed rate does along one direction, by its factor 1 - rate * curvature.
enum class Regime { gliding, one_step, zigzagging, bouncing, diverging };

std::string_view name_of(Regime regime);

/// A run of consecutive parameters that has a name.
struct Group {
  std::string name;
  std::size_t size = 0;
};

/// The part that a parameter, or a group of them, has in a direction. The shares of a direction sum to 1.
struct Share {
  std::string name;
  double share = 0;
};

/// The curvature at one point, and what it means for the rate.
struct Curvature {
  double min = not_a_number;  ///< The smallest eigenvalue of the Hessian.
  double max = not_a_number;
  bool min_is_bound = false;  ///< The smallest is at most `min`: there were too many parameters to find it.
  std::optional<double> condition_number;  ///< Only where every direction curves up.
  std::optional<double> rate_limit;        ///< Of the method; only where some direction curves up.
  std::optional<double> best_rate;         ///< The fixed rate that shrinks the slowest error fastest.
  std::vector<Share> stiffest;             ///< The largest shares first.
  std::vector<Share> gentlest;
};

/// What the learning rate does at a point.
struct Analysis {
  double loss = not_a_number;
  Vector gradient;
  Curvature curvature;
  bool exact = false;  ///< The loss is quadratic, so the figures hold everywhere.

  // Where the minimum was sought and found:
  std::optional<Vector> minimum;
  std::optional<Curvature> at_minimum;       ///< Unless `exact`.
  std::optional<double> miss_angle_degrees;  ///< Between straight down and straight to the minimum.

  // With a rate:
  std::optional<double> rate;
  Vector factors;                ///< What a step multiplies the error by in each direction, gentlest first.
  std::optional<Regime> regime;  ///< Of the stiffest direction.
  std::optional<std::size_t> steps_needed;

  std::size_t products = 0;  ///< Hessian-vector products that were spent.
  std::string message;       ///< The figures in plain words.
};

}  // namespace thalweg
