#include "descent/batches.hpp"

#include <algorithm>
#include <numeric>

#include <thalweg/base/parallel.hpp>

namespace thalweg {
namespace {

constexpr std::size_t slice_size = 2048;

}  // namespace

BatchOrder::BatchOrder(std::size_t rows, std::size_t batch, std::uint64_t seed, bool shuffle)
    : order_(rows), batch_(batch), random_(seed), shuffle_(shuffle) {
  std::iota(order_.begin(), order_.end(), 0);
}

RowList BatchOrder::next() {
  const std::size_t first = epoch_ended() ? 0 : dealt_;
  dealt_ = first + std::min(batch_, order_.size() - first);
  for (std::size_t i = first; shuffle_ && i < dealt_; ++i)
    std::swap(order_[i], order_[i + random_.below(order_.size() - i)]);
  return all().subspan(first, dealt_ - first);
}

template <class T>
BatchGradient<T>::BatchGradient(std::size_t size, std::size_t parts)
    : gradients_(parts, std::vector<T>(size)),
      stretches_(part_count(size * 16)),
      sums_(std::max(parts, stretches_)) {}

template <class T>
double BatchGradient<T>::compute(RowList rows, OfRows of_rows) {
  parallel_for(gradients_.size(), [&](std::size_t part) {
    const Range own = part_of(rows.size(), gradients_.size(), part, 16);
    if (own.size() == 0) std::ranges::fill(gradients_[part], T{0});
    sums_[part] = own.size() == 0 ? 0 : of_rows(rows.subspan(own.begin, own.size()), gradients_[part], part);
  });
  return std::accumulate(sums_.data(), sums_.data() + gradients_.size(), 0.0);
}

template <class T>
double BatchGradient<T>::for_each_slice(Use use) {
  parallel_for(stretches_, [&](std::size_t stretch) {
    std::vector<T>& gradient = gradients_[stretch % gradients_.size()];
    const Range own = part_of(gradient.size(), stretches_, stretch, 16);
    double sum = 0;
    for (std::size_t first = own.begin; first < own.end; first += slice_size) {
      const std::size_t end = std::min(own.end, first + slice_size);
      for (const std::vector<T>& other : gradients_) {
        if (&other == &gradient) continue;
        for (std::size_t i = first; i < end; ++i) gradient[i] += other[i];
      }
      sum += use(first, std::span(gradient).subspan(first, end - first));
    }
    sums_[stretch] = sum;
  });
  return std::accumulate(sums_.data(), sums_.data() + stretches_, 0.0);
}

template class BatchGradient<float>;
template class BatchGradient<double>;

}  // namespace thalweg
