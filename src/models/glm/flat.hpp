#pragma once
#include "models/glm/factor.hpp"

// Directions along which no row's prediction changes. They matter only where there is no penalty.
namespace thalweg::glm {

/// Holds each free coefficient whose column is, to rounding, a sum of earlier ones in the rows that are
/// not separated. Calls `found` with it, and with the flat direction that moves it by 1 and no other held
/// one. The free coefficients must fit in memory.
void hold_flat_coefficients(Problem& problem,
                            FunctionRef<void(std::size_t index, ConstSpan direction)> found);

/// The same among these suspects of the Hessian at zero, given its factor without them. Returns whether all
/// were flat.
bool hold_if_flat(Problem& problem, const Hessian& hessian, Factor& trusted, const Indices& suspects,
                  FunctionRef<void(std::size_t index, ConstSpan direction)> found);

/// Holds the redundant columns at zero and lists them in the problem. θ moves to the point that has those
/// zeros and the same predictions.
void hold_redundant_columns(Problem& problem, Span theta);

/// The same for constant columns alone, where there are too many coefficients to find the others.
void hold_constant_columns(Problem& problem, Span theta);

/// Gathers directions that change no prediction, and moves coefficients along them to where they are
/// shortest.
class Shortener {
 public:
  explicit Shortener(const Problem& problem) : problem_(problem) {}

  /// Of the standard coefficients. That of a constant column is skipped, so its coefficient must be zero.
  void add(ConstSpan direction);
  /// For the user's coefficients of any number of outputs.
  void shorten(Span coefficients) const;

 private:
  const Problem& problem_;
  Vector directions_;
};

}  // namespace thalweg::glm
