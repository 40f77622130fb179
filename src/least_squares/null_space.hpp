#pragma once
#include <algorithm>
#include <cstddef>
#include <vector>

#include "least_squares/course.hpp"
#include "least_squares/preconditioner.hpp"
#include "least_squares/spectrum.hpp"

namespace thalweg::least_squares {

/// Finds the directions that A ignores. Descent on ‖Az‖ from a random z ends at zero if there are none, and
/// else at one of them. On its way it meets every singular value, even one that b does not excite.
class NullSpace {
 public:
  /// Dz starts with a part of about 1 in every direction, and counts as zero at this length.
  static constexpr double vanished = 1e-4;

  /// What memory, and the time to keep them orthogonal, allow.
  static std::size_t most_directions(const System& system) {
    return std::clamp<std::size_t>((1 << 24) / system.columns(), few_null_directions, 500);
  }

  enum class Probe { nothing_new, new_direction, unfinished };

  NullSpace(System& system, Course& course, const Preconditioner& preconditioner)
      : system_(system), course_(course), preconditioner_(preconditioner) {}

  /// Misses a direction about once in 10,000 times.
  Probe probe(Random& random, std::size_t most_steps);

  std::size_t size() const { return directions_.size(); }
  /// Roughly the size of the whole null space, once a probe has met it.
  double expected_size() const;
  /// Of the preconditioned matrix.
  const Spectrum& spectrum() const { return spectrum_; }

  /// Takes the directions out of x, and returns the relative error that their own errors leave in it.
  double remove_from(Span x) const;

 private:
  bool shrink(Vector& z, double negligible, std::size_t most_steps);
  double orthonormalise(Vector& z) const;

  System& system_;
  Course& course_;
  const Preconditioner& preconditioner_;
  std::vector<Vector> directions_;  ///< Orthonormal once multiplied by D.
  double first_length_ = 0;         ///< Of what the first probe left.
  Spectrum spectrum_;
};

}  // namespace thalweg::least_squares
