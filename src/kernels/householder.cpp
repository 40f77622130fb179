#include "kernels/householder.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/reflections.hpp"

namespace thalweg {

Householder::Householder(Matrix columns, double tolerance)
    : columns_(std::move(columns)), lengths_(columns_.rows()), order_(columns_.rows()) {
  const std::size_t count = columns_.rows(), most = std::min(count, rows());
  std::iota(order_.begin(), order_.end(), 0);
  for (std::size_t j = 0; j < count; ++j) lengths_[j] = norm(columns_.row(j));
  taus_.reserve(most);
  while (pivots() < most) {
    const std::size_t first = pivots();
    const std::size_t end = count - first < 3 * most_reflections / 2 ? count : first + most_reflections;
    for (std::size_t place = first; end < count && place < end; ++place) bring_longest_to(place, count);
    factor_panel(end, tolerance);
    if (pivots() == first) break;
    if (end < count) update_others(first, end);
  }
}

void Householder::reflect(std::size_t k, Span b) const {
  const ConstSpan v = columns_.row(k).subspan(k + 1);
  const double weight = taus_[k] * (b[k] + dot(v, b.subspan(k + 1)));
  b[k] -= weight;
  add_scaled(b.subspan(k + 1), -weight, v);
}

void Householder::bring_longest_to(std::size_t place, std::size_t end) {
  const ConstSpan candidates = ConstSpan(lengths_).subspan(place, end - place);
  const std::size_t best = place + (std::ranges::max_element(candidates) - candidates.begin());
  if (best == place) return;
  std::ranges::swap_ranges(columns_.row(place), columns_.row(best));
  std::swap(lengths_[place], lengths_[best]);
  std::swap(order_[place], order_[best]);
}

// Takes pivots from the columns before `end`, and reflects only those.
void Householder::factor_panel(std::size_t end, double tolerance) {
  const double longest_other = max_abs(ConstSpan(lengths_).subspan(end));
  for (std::size_t k = pivots(); k < std::min(end, rows()); ++k) {
    bring_longest_to(k, end);
    const double length = lengths_[k];
    if (!(length > tolerance) || length < longest_other / 4) return;
    const double top = columns_(k, k), diagonal = -std::copysign(length, top);
    taus_.push_back(length > 0 ? 1 - top / diagonal : 0);
    if (length > 0) scale(columns_.row(k).subspan(k + 1), 1 / (top - diagonal));
    columns_(k, k) = diagonal;
    for (std::size_t j = k + 1; j < end; ++j) {
      reflect(k, columns_.row(j));
      lengths_[j] = norm(columns_.row(j).subspan(k + 1));
    }
  }
}

// Applies the reflections from `first` on to the columns from `end` on.
void Householder::update_others(std::size_t first, std::size_t end) {
  Matrix vectors(pivots() - first, rows() - first);
  for (std::size_t k = 0; k < vectors.rows(); ++k) {
    copy(vectors.row(k).subspan(k), columns_.row(first + k).subspan(first + k));
    vectors(k, k) = 1;
  }
  const auto measure = [&](Range done) {
    for (std::size_t j = end + done.begin; j < end + done.end; ++j)
      lengths_[j] = norm(columns_.row(j).subspan(pivots()));
  };
  reflect_together(
      vectors.view(), ConstSpan(taus_).subspan(first),
      columns_.view().middle_rows(end, order_.size() - end).middle_columns(first, rows() - first), {},
      measure);
}

}  // namespace thalweg
