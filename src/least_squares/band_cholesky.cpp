#include "least_squares/band_cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::least_squares {
namespace {

constexpr double most_entries = 1 << 26;
constexpr double least_pivot = 1e-9;
// Under this length, a call of a vector kernel costs more than it saves.
constexpr std::size_t short_row = 24;

double row_dot(ConstSpan a, const double* b) {
  if (a.size() >= short_row) return dot(a, {b, a.size()});
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k];
  return sum;
}

}  // namespace

double BandCholesky::work(const System& system) {
  const Survey& survey = system.survey();
  const auto size = static_cast<double>(system.columns()), width = static_cast<double>(survey.band);
  const bool singular = system.wide() && system.damping() == 0;
  if (!survey.stored || singular || size * width > std::max(most_entries, survey.pass_work) ||
      system.shortest() < 1e-140 || system.longest() > 1e140) {
    return infinity;
  }
  return survey.gram_work + width * width * (size - width * 2 / 3) / 16 +
         20 * size * std::min(width, 10 + width / 4);
}

// Entry (i, j) stands at i · width + (width − 1) − (i − j).
BandCholesky::BandCholesky(System& system)
    : width_(system.survey().band),
      storage_(system.columns() * width_),
      lower_{storage_.data() + width_ - 1, system.columns(), system.columns(), width_ - 1},
      firsts_(system.columns()) {
  system.matrix().add_gram(lower_);
  system.ranks().sum(storage_);
  for (std::size_t j = 0; j < lower_.rows; ++j) lower_(j, j) += system.damping() * system.damping();
  factor(system.lengths());
}

void BandCholesky::factor(const Vector& lengths) {
  for (std::size_t i = 0; i < lower_.rows; ++i) {
    double* entries = &lower_(i, 0);
    std::size_t first = i + 1 - std::min(i + 1, width_);
    while (first < i && entries[first] == 0) ++first;
    firsts_[i] = first;
    for (std::size_t j = first; j < i; ++j) {
      const std::size_t from = std::max(first, firsts_[j]);
      const double entry = entries[j] == 0 ? 0 : entries[j] / (lengths[i] * lengths[j]);
      entries[j] = (entry - row_dot({entries + from, j - from}, &lower_(j, from))) * lower_(j, j);
    }
    // The slight shift keeps ‖L⁻¹‖ in bounds where no single pivot shows how near to singular A is.
    double pivot = 1;
    if (lengths[i] > 0)
      pivot = entries[i] / (lengths[i] * lengths[i]) + 4 * epsilon - row_dot(row(i), entries + first);
    if (!(pivot > least_pivot)) {
      pivot = 1;
      ++replaced_;
    }
    entries[i] = 1 / std::sqrt(pivot);
  }
}

void BandCholesky::forward(Span v) const {
  for (std::size_t i = 0; i < v.size(); ++i) v[i] = (v[i] - row_dot(row(i), &v[firsts_[i]])) * lower_(i, i);
}

void BandCholesky::backward(Span v) const {
  for (std::size_t i = v.size(); i-- > 0;) {
    const double value = v[i] *= lower_(i, i);
    const ConstSpan entries = row(i);
    const Span above = v.subspan(firsts_[i], entries.size());
    if (entries.size() >= short_row)
      add_scaled(above, -value, entries);
    else
      for (std::size_t k = entries.size(); k-- > 0;) above[k] -= value * entries[k];
  }
}

// Inverse iteration. One round and a half single out a direction that is all but null.
double BandCholesky::inverse_norm(ConstSpan scales, Random& random) const {
  Vector v(lower_.rows);
  for (double& value : v) value = random.uniform(-1, 1);
  const auto apply_scales = [&] {
    for (std::size_t j = 0; j < scales.size(); ++j) v[j] *= scales[j];
  };
  const std::size_t most = storage_.size() > 1'000'000 ? 3 : 12;
  double estimate = norm(v);
  for (std::size_t half = 0; half < most && estimate > 0; ++half) {
    scale(v, 1 / estimate);
    if (half % 2 == 0) {
      apply_scales();
      forward(v);
    } else {
      backward(v);
      apply_scales();
    }
    const double before = std::exchange(estimate, norm(v));
    if (half > 2 && estimate < 1.01 * before) break;
  }
  return estimate;
}

}  // namespace thalweg::least_squares
