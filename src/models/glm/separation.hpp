#pragma once
#include "models/glm/problem.hpp"

namespace thalweg::glm {

/// Looks for a direction along which some rows are fitted ever better and no other row changes. The arguments
/// only suggest where to look: near `heading`, and among the rows that θ misses by less than `miss`.
///
/// If there is one, those rows are marked in `Likelihood::separated` and the coefficients that the other
/// rows leave open are held, so that what remains is the fit of the finite ones (after Clarkson and
/// Jennrich, 1991). `Problem::runaway` gains the coefficients that are not finite.
bool separate(Problem& problem, ConstSpan theta, ConstSpan heading, double miss);

/// The directions that change only the rows which θ misses by less than `miss`.
struct FlatDirections {
  std::vector<Vector> directions;  ///< As many as memory allows.
  Matrix margins;                  ///< How much each direction, a column, improves each output of those rows.
};

FlatDirections flat_directions(Problem& problem, ConstSpan theta, double miss);

/// The columns and rows of the separation that was found.
Separation describe_separation(const Problem& problem);

/// The share of the weight that is in separated rows which the likelihood no longer counts.
double uncounted_share(const Problem& problem);

}  // namespace thalweg::glm
