#pragma once
#include <thalweg/kernels/symmetric.hpp>

#include "descent/sampler.hpp"

namespace thalweg {

/// The curvatures of the parameters that no bound holds. One that is within its own error of zero is zero.
struct Spectrum : Eigenpairs {
  bool complete = true;  ///< Otherwise it holds the largest, and a bound on the smallest.
  std::size_t products = 0;
  Vector stretch;  ///< S, where the eigenpairs are those of S H S; empty for H itself.
};

/// From the whole Hessian where `products` allow that, and else by Lanczos's method.
Spectrum spectrum_at(Sampler& sampler, const Sample& at, std::size_t products, Vector stretch = {});

}  // namespace thalweg
