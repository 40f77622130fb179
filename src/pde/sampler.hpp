#pragma once
#include <cstdint>
#include <optional>
#include <vector>

#include "pde/density.hpp"
#include "pde/pass.hpp"

namespace thalweg::pde {

/// What fresh points say of one constraint. All means are root mean squares over its part of the domain.
struct Finding {
  double residual = 0;
  double mean_residual = 0;  ///< With its sign.
  double terms = 0;
  Vector slopes;    ///< Of the residual, by each of the constraint's derivatives.
  double size = 1;  ///< What the residual is measured against.
  Point worst_point{};

  double relative() const {
    return residual == 0 ? 0 : std::isfinite(residual / size) ? residual / size : infinity;
  }
};

struct Survey {
  std::vector<Finding> findings;  ///< For each constraint.
  Vector magnitudes;              ///< The root mean square of each unknown.
  double residual = 0;            ///< The largest relative one of an equation or a condition.
  std::size_t worst = 0;          ///< The constraint that has it.
  std::optional<double> misfit;   ///< The same for measurements.
};

/// The size of a derivative of a function that changes by 1 across the domain.
double unit_derivative(const Problem& problem, const Orders& orders);

/// Draws the points: fresh ones to judge by, and then more for training where those show a need.
class Sampler {
 public:
  /// Borrows the system.
  Sampler(const System& system, std::uint64_t seed);

  /// Whether there is a time: a coordinate with conditions at its low end only, and no data.
  bool has_time() const { return time_axis_.has_value(); }
  /// The share of the time's range that points are drawn from.
  double horizon() const { return horizon_; }
  void set_horizon(double share) { horizon_ = share; }

  /// Judges the variables at about `count` new points for each equation.
  Survey survey(Passes& passes, ConstSpan variables, std::size_t count);
  /// About `count` points in all, weighted so that each constraint's share of the loss is its relative
  /// residual squared, times `data_weight` squared for measurements.
  std::vector<Block> training_blocks(Passes& passes, const Survey& survey, std::size_t count,
                                     double data_weight);
  /// A point of the domain, likelier where the need is greater.
  Point needy_point();

 private:
  Point place(const Constraint& constraint, const Draw& draw) const;
  std::vector<Draw> add_blocks(std::vector<Block>& blocks, std::size_t constraint, std::size_t count);
  void add_measurements(std::vector<Block>& blocks, std::size_t constraint) const;

  const System& system_;
  Random random_;
  std::vector<Density> densities_;  ///< For each constraint.
  std::optional<std::size_t> time_axis_;
  double horizon_ = 1;
};

}  // namespace thalweg::pde
