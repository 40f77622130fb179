#pragma once
#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// A linear model with no L1 penalty, as least squares on centred columns. Where columns depend on each
/// other, many fits are as good and yet predict differently; this finds the shortest.
GlmFit fit_shortest(Problem& problem);

/// Gathers directions that change no prediction, and moves coefficients along them to where they are
/// shortest.
class Shortener {
 public:
  explicit Shortener(const Problem& problem) : problem_(problem) {}

  /// Of the standard coefficients.
  void add(ConstSpan direction);
  bool empty() const { return directions_.empty(); }
  /// For the user's coefficients of any number of outputs.
  void shorten(Span coefficients) const;

 private:
  const Problem& problem_;
  Vector directions_;
};

}  // namespace thalweg::glm
