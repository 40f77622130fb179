#pragma once
#include <cstddef>

#include <thalweg/network/layers.hpp>

namespace thalweg {

/// The kernels work on whole vectors, so each array must have this much room past its end.
inline constexpr std::size_t kernel_slack = 16;

template <class T>
struct LayerKernels {
  /// values <- activation(values), and slopes <- its derivative.
  void (*activate)(Activation activation, T* values, T* slopes, std::size_t size);
  /// values <- values * factors
  void (*multiply)(T* values, const T* factors, std::size_t size);
};

template <class T>
LayerKernels<T> layer_kernels();
template <>
LayerKernels<float> layer_kernels();
template <>
LayerKernels<double> layer_kernels();

}  // namespace thalweg
