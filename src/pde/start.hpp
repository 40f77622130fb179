#pragma once
#include <cstddef>

#include "pde/sampler.hpp"

// Where training starts: the sizes of the unknowns, and the weights of a new or a wider network.
namespace thalweg::pde {

/// The variables of a network of a given shape.
struct Weights {
  Shape shape;
  Vector variables;
  Vector scales;  ///< Of the outputs, as in `System`.
};

/// Sets the offsets and the scales from the conditions, the data and the equations, so that the network's
/// outputs are of order 1 in any units. Returns whether zero meets every constraint.
bool choose_scales(System& system);

/// A network of the given width whose outputs are near zero, and the first guesses of the parameters.
Weights first_weights(const System& system, std::size_t width, Sampler& sampler, Random& random);

/// The same function from a wider network. No old unit listens to a new one yet.
Weights widened(const System& system, const Weights& narrow, std::size_t width, Sampler& sampler,
                Random& random);

/// Raises the scale of each unknown that has outgrown it, and keeps the function. Returns whether any had.
bool rescale(Weights& weights, ConstSpan spreads);

Shape shape_of(const Problem& problem, std::size_t width);

}  // namespace thalweg::pde
