#pragma once
#include <algorithm>
#include <cmath>
#include <cstddef>

#include <thalweg/base/matrix.hpp>

// The losses of one example, which is a column of a network's outputs.
namespace thalweg {

/// Returns the mean squared error, and replaces each output by `factor` times the derivative by it.
template <class T>
T squared_error(MatrixView<T> outputs, std::size_t example, const T* targets, T factor) {
  const T share = 1 / static_cast<T>(outputs.rows);
  T sum = 0;
  for (std::size_t i = 0; i < outputs.rows; ++i) {
    const T error = outputs(i, example) - targets[i];
    sum += error * error;
    outputs(i, example) = 2 * share * factor * error;
  }
  return share * sum;
}

template <class T>
std::size_t largest_output(MatrixView<T> outputs, std::size_t example) {
  std::size_t largest = 0;
  for (std::size_t i = 1; i < outputs.rows; ++i) {
    if (outputs(i, example) > outputs(largest, example)) largest = i;
  }
  return largest;
}

/// Replaces the outputs by probabilities, and returns minus the logarithm of that of class `label`.
template <class T>
T softmax(MatrixView<T> outputs, std::size_t example, std::size_t label = 0) {
  // Odds below this are of no account, and would fill the backward pass with slow subnormal numbers.
  constexpr T least_log_odds = sizeof(T) == sizeof(float) ? -40 : -700;
  T top = outputs(0, example);
  for (std::size_t i = 1; i < outputs.rows; ++i) top = std::max(top, outputs(i, example));
  const T shortfall = top - outputs(label, example);
  T sum = 0;
  for (std::size_t i = 0; i < outputs.rows; ++i) {
    sum += outputs(i, example) = std::exp(std::max(outputs(i, example) - top, least_log_odds));
  }
  const T inverse = 1 / sum;
  for (std::size_t i = 0; i < outputs.rows; ++i) outputs(i, example) *= inverse;
  return shortfall + std::log(sum);
}

/// Returns the negative log-likelihood, and replaces each output by `factor` times the derivative by it.
template <class T>
T cross_entropy(MatrixView<T> outputs, std::size_t example, std::size_t label, T factor) {
  const T loss = softmax(outputs, example, label);
  outputs(label, example) -= 1;
  for (std::size_t i = 0; i < outputs.rows; ++i) outputs(i, example) *= factor;
  return loss;
}

}  // namespace thalweg
