#pragma once
#include <cstddef>
#include <vector>

#include <thalweg/diagnosis/analysis.hpp>
#include <thalweg/network/train.hpp>

#include "network/examples.hpp"

// Measurements of a network on an evenly spaced sample of its examples.
namespace thalweg {

/// For messages.
std::string layer_name(const Shape& shape, std::size_t layer);

/// The top curvature of the scaled loss, and each layer's share in its direction. It is that of the
/// Gauss-Newton matrix, which unlike the Hessian exists at the kinks of a rectifier.
Curvature measure_curvature(const Network& network, const Examples& examples, double l2);

/// For each hidden layer, the units whose activation is flat on every sampled row.
std::vector<std::size_t> count_dead_units(const Shape& shape, std::span<const float> parameters,
                                          const Examples& examples);

}  // namespace thalweg
