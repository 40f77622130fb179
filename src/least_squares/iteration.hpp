#pragma once
#include <cstdint>

#include "least_squares/course.hpp"
#include "least_squares/finding.hpp"
#include "least_squares/krylov.hpp"
#include "least_squares/null_space.hpp"

namespace thalweg::least_squares {

inline constexpr std::size_t no_limit = SIZE_MAX;

/// Iterates down to rounding, makes sure that the point is the shortest solution, and estimates its error.
class Iteration {
 public:
  /// Borrows x, and moves it.
  Iteration(System& system, Course& course, Vector& x, Krylov::Kind kind, std::uint64_t seed);

  /// Each of the runs that this takes may make `most_steps`.
  Finding attempt(const Preconditioner& preconditioner, std::size_t most_steps);

  /// The residual at x, if the last attempt ended by working it out.
  const Residual* fresh_residual() const { return fresh_ ? &residual_ : nullptr; }

 private:
  struct Errors {
    double in_side = 0;      ///< From rounding in Ax − b, which grows as the condition number.
    double in_gradient = 0;  ///< From rounding in Aᵀr, which grows as its square.
  };

  bool cheap_so_far() const;
  bool descend(Random* jitter);
  bool descend_with_passenger(Finding& found);
  std::size_t directions_worth_collecting(std::size_t passes_for_each) const;
  bool look_for_faint_directions(NullSpace& null_space, Finding& found);
  bool explore(NullSpace& null_space, Finding& found);
  bool fits_alike(ConstSpan other, double condition);
  Finding start_over_unscaled(Finding found);
  Errors worst_errors() const;
  std::optional<double> refine(const NullSpace& null_space);
  Spectrum spectrum_in_user_units();
  std::size_t passes_in_attempt() const { return system_.passes() - first_pass_; }

  System& system_;
  Course& course_;
  Vector& x_;
  Krylov::Kind kind_;
  Random random_;
  Residual residual_;
  bool fresh_ = false;
  bool clear_of_null_space_;

  // Of the attempt under way:
  const Preconditioner* preconditioner_ = nullptr;
  std::size_t most_steps_ = 0;
  std::size_t first_pass_ = 0;
  Spectrum spectrum_;
};

}  // namespace thalweg::least_squares
