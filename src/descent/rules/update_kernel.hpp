#pragma once
#include <span>

// The passes over the parameters that the rate rules make, for float and double.
namespace thalweg {

inline constexpr double adam_square_memory = 0.999;

/// The numbers of one step.
struct Update {
  double rate = 0;
  double shrink = 1;  ///< Multiplies x: decoupled weight decay.
  double momentum = 0;
  bool look_ahead = false;
  double floor = 0;  ///< Added to Adam's divisor.
  double square_memory = adam_square_memory;
};

template <class T>
struct UpdateKernels {
  void (*plain)(const Update& step, std::span<T> x, const T* gradient);
  void (*momentum)(const Update& step, std::span<T> x, const T* gradient, T* velocity);
  void (*adam)(const Update& step, std::span<T> x, const T* gradient, T* mean, T* mean_square);
};

/// The kernels for this processor.
template <class T>
const UpdateKernels<T>& update_kernels();
template <>
const UpdateKernels<float>& update_kernels();
template <>
const UpdateKernels<double>& update_kernels();

}  // namespace thalweg
