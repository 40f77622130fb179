#pragma once
#include <optional>

#include <thalweg/network/train.hpp>

namespace thalweg {

/// What the verdict needs beside the fit. Losses are in the user's units.
struct Evidence {
  Curvature curvature;                ///< At the weights that were kept.
  std::optional<Curvature> at_start;  ///< Under a rate that the user gave.
  double highest_loss = 0;            ///< Of any batch.
  double constant_loss = 0;           ///< Of the best constant answer, on the rows that judge the network.
  bool penalised = false;             ///< By L2 or weight decay.
};

/// Sets the diagnosis, and adds to the message what went wrong and what mends it. A run that blew up and
/// never recovered becomes `diverged`.
void give_verdict(NetworkFit& fit, const Evidence& evidence, const Options& options);

}  // namespace thalweg
