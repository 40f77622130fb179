#pragma once
#include <thalweg/network/train.hpp>

namespace thalweg {

/// What the verdict needs beside the fit. Losses are in the user's units.
struct Evidence {
  Curvature curvature;       ///< At the weights that were kept.
  double highest_loss = 0;   ///< Of any batch.
  double constant_loss = 0;  ///< Of the best constant answer, on the rows that judge the network.
};

/// The rate below which a rule is stable on a quadratic with this top curvature. Adam has no such limit, as
/// it rescales each weight's step.
std::optional<double> stable_rate(std::string_view method, const Options& options, double curvature);

/// Sets the diagnosis, and adds to the message what went wrong and what mends it. A run that blew up and
/// then learnt nothing becomes `diverged`.
void give_verdict(NetworkFit& fit, const Evidence& evidence, const Options& options);

}  // namespace thalweg
