#pragma once
#include <cstdint>
#include <optional>
#include <vector>

#include "pde/survey.hpp"

namespace thalweg::pde {

/// Draws the points: fresh ones to judge by, and then more for training where those show a need.
class Sampler {
 public:
  /// Borrows the system.
  Sampler(const System& system, std::uint64_t seed);

  /// A coordinate with conditions at its low end only, unless there are data.
  std::optional<std::size_t> time_axis() const { return time_axis_; }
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
  double time_of(const Block& block, std::size_t point) const;
  Point place(const Constraint& constraint, const Draw& draw) const;
  std::vector<Draw> add_blocks(std::vector<Block>& blocks, std::size_t constraint, std::size_t count);
  void add_measurements(std::vector<Block>& blocks, std::size_t constraint) const;

  const System& system_;
  Vector first_scales_;
  Random random_;
  std::vector<Density> densities_;  ///< For each constraint.
  std::optional<std::size_t> time_axis_;
  double horizon_ = 1;
};

}  // namespace thalweg::pde
