#include "diagnosis/logarithms.hpp"

namespace thalweg {

Logarithms::Logarithms(Sampler& sampler, ConstSpan origin, ConstSpan direction)
    : factors_(origin.size()), start_(origin.begin(), origin.end()), x_(origin.size()) {
  Vector shares(origin.size());
  for (std::size_t i = 0; i < shares.size(); ++i) shares[i] = origin[i] == 0 ? 0 : direction[i] / origin[i];
  const double largest = max_abs(shares);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (std::abs(shares[i]) > 0.2 * largest) factors_[i] = std::exchange(start_[i], 1);
  }
  objective_.exact = sampler.objective().exact;
  objective_.loss = [this, &sampler](ConstSpan v) {
    return all_finite(plain(v)) ? sampler.loss(x_) : not_a_number;
  };
  if (!sampler.has_gradient()) return;
  objective_.loss_and_gradient = [this, &sampler](ConstSpan v, Span gradient) {
    const double loss = all_finite(plain(v)) ? sampler.loss_and_gradient(x_, gradient) : not_a_number;
    for (std::size_t i = 0; i < x_.size(); ++i) gradient[i] *= factors_[i] == 0 ? 1 : x_[i];
    return loss;
  };
}

Span Logarithms::plain(ConstSpan v) {
  for (std::size_t i = 0; i < x_.size(); ++i)
    x_[i] = factors_[i] == 0 ? v[i] : factors_[i] * std::exp(v[i] - 1);
  return x_;
}

}  // namespace thalweg
