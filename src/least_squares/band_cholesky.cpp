#include "least_squares/band_cholesky.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/triangles.hpp"
#include "least_squares/spectrum.hpp"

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

// Matrix products factor the whole triangle in the time that rows take for a band this wide.
std::size_t width_of(const System& system) {
  return 3 * system.survey().band > system.columns() ? system.columns() : system.survey().band;
}

}  // namespace

double BandCholesky::work(const System& system) {
  const Survey& survey = system.survey();
  const auto size = static_cast<double>(system.columns()), width = static_cast<double>(width_of(system));
  const bool singular = system.wide() && system.damping() == 0;
  if (!survey.stored || singular || size * width > std::max(most_entries, survey.pass_work) ||
      system.shortest() < 1e-140 || system.longest() > 1e140) {
    return infinity;
  }
  const double factoring =
      width == size ? size * size * (size + 200) / 150 : width * width * (size - width * 2 / 3) / 16;
  return survey.gram_work + factoring + 20 * size * std::min(width, 10 + width / 8);
}

// Entry (i, j) stands at i · width + (width − 1) − (i − j).
BandCholesky::BandCholesky(System& system, bool replace)
    : width_(width_of(system)),
      storage_(system.columns() * width_),
      lower_{storage_.data() + width_ - 1, system.columns(), system.columns(), width_ - 1},
      reciprocals_(system.columns()),
      firsts_(system.columns()) {
  system.matrix().add_gram(lower_);
  system.ranks().sum(storage_);
  for (std::size_t j = 0; j < lower_.rows; ++j) lower_(j, j) += system.damping() * system.damping();
  scale_to_unit_columns(system.lengths());
  if (width_ < lower_.rows) {
    factor_by_rows();
    return;
  }
  cholesky(lower_, [&](double& pivot) {
    mend(pivot);
    return replace || replaced_ == 0;
  });
  for (std::size_t i = 0; i < lower_.rows; ++i) reciprocals_[i] = 1 / lower_(i, i);
}

void BandCholesky::scale_to_unit_columns(const Vector& lengths) {
  for (std::size_t i = 0; i < lower_.rows; ++i) {
    reciprocals_[i] = lengths[i] > 0 ? 1 / lengths[i] : 0;
    double* entries = &lower_(i, 0);
    std::size_t first = i + 1 - std::min(i + 1, width_);
    while (first < i && entries[first] == 0) ++first;
    firsts_[i] = first;
    const double own = reciprocals_[i];
    for (std::size_t j = first; j <= i; ++j) entries[j] *= own * reciprocals_[j];
    // The slight shift keeps ‖L⁻¹‖ in bounds where no single pivot shows how near to singular A is.
    entries[i] = lengths[i] > 0 ? entries[i] + 4 * epsilon : 1;
  }
}

void BandCholesky::mend(double& pivot) {
  if (pivot > least_pivot) return;
  pivot = 1;
  ++replaced_;
}

void BandCholesky::factor_by_rows() {
  for (std::size_t i = 0; i < lower_.rows; ++i) {
    double* entries = &lower_(i, 0);
    for (std::size_t j = firsts_[i]; j < i; ++j) {
      const std::size_t from = std::max(firsts_[i], firsts_[j]);
      entries[j] = (entries[j] - row_dot({entries + from, j - from}, &lower_(j, from))) * reciprocals_[j];
    }
    double pivot = entries[i] - row_dot(row(i), entries + firsts_[i]);
    mend(pivot);
    entries[i] = std::sqrt(pivot);
    reciprocals_[i] = 1 / entries[i];
  }
}

void BandCholesky::forward(Span v) const {
  for (std::size_t i = 0; i < v.size(); ++i)
    v[i] = (v[i] - row_dot(row(i), &v[firsts_[i]])) * reciprocals_[i];
}

void BandCholesky::backward(Span v) const {
  for (std::size_t i = v.size(); i-- > 0;) {
    const double value = v[i] *= reciprocals_[i];
    const ConstSpan entries = row(i);
    const Span above = v.subspan(firsts_[i], entries.size());
    if (entries.size() >= short_row)
      add_scaled(above, -value, entries);
    else
      for (std::size_t k = entries.size(); k-- > 0;) above[k] -= value * entries[k];
  }
}

double BandCholesky::inverse_norm(ConstSpan scales, Random& random) const {
  const auto apply = [&](Vector& v, bool back) {
    if (back) backward(v);
    for (std::size_t j = 0; j < scales.size(); ++j) v[j] *= scales[j];
    if (!back) forward(v);
  };
  return largest_gain(lower_.rows, random, apply, storage_.size() > 500'000 ? 3 : 6);
}

double BandCholesky::norm(const Vector& lengths, Random& random) const {
  if (width_ < lower_.rows && storage_.size() > 1'000'000) return 0;
  const auto apply = [&](Vector& v, bool back) {
    if (back) multiply_lower(lower_, v, false, width_);
    for (std::size_t j = 0; j < v.size(); ++j) v[j] *= lengths[j];
    if (!back) multiply_lower(lower_, v, true, width_);
  };
  return largest_gain(lower_.rows, random, apply);
}

}  // namespace thalweg::least_squares
