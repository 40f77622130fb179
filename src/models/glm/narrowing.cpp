#include "models/glm/narrowing.hpp"

#include <algorithm>
#include <numeric>

namespace thalweg::glm {
namespace {

constexpr std::size_t longest_sorted = 32;

}  // namespace

Indices Narrowing::columns_for(const Problem& whole, const Iterate& point) {
  Indices columns, waiting;
  Vector slacks(whole.design.columns);
  for (std::size_t column = 0; column < slacks.size(); ++column) {
    double least = infinity;
    for (std::size_t j = column + 1; j < whole.size(); j += whole.design.width()) {
      least = std::min(least, point.theta[j] != 0 ? -infinity : whole.l1[j].slack(point.gradient[j]));
    }
    slacks[column] = least;
    if (least < whole.l1[column + 1].above / 4) (least < 0 ? columns : waiting).push_back(column);
  }
  const auto end = waiting.begin() + static_cast<std::ptrdiff_t>(std::min(waiting.size(), columns.size()));
  std::ranges::nth_element(waiting, end, {}, [&](std::size_t column) { return slacks[column]; });
  std::ranges::sort(waiting.begin(), end);
  const auto middle = columns.insert(columns.end(), waiting.begin(), end);
  std::ranges::inplace_merge(columns, middle);
  return columns;
}

Narrowing::Narrowing(const Problem& whole, const Indices& columns) {
  const StandardDesign& design = whole.design;
  for (std::size_t first = 0; first < whole.size(); first += design.width()) {
    sources_.push_back(first);
    for (const std::size_t column : columns) sources_.push_back(first + 1 + column);
  }
  copy_rows(whole, columns);
  problem_.emplace(whole, StandardDesign(rows_.view(), *design.ranks), targets_, weights_);
  problem_->l1 = narrowed(whole.l1);
  problem_->l2 = narrowed(whole.l2);
  problem_->held = narrowed(whole.held);
}

void Narrowing::copy_rows(const Problem& whole, const Indices& columns) {
  const StandardDesign& design = whole.design;
  const SparseView x = *design.sparse();
  const Flags wanted = flags_of(columns, design.columns);
  std::vector<std::int64_t> kept;  // Where each wanted entry is stored.
  Indices starts(x.rows + 1), order(x.rows);
  for (std::size_t i = 0, count = 0; i < x.rows; starts[++i] = count) {
    const std::int64_t end = x.starts[i + 1];
    if (const std::size_t room = count + end - x.starts[i]; room > kept.size()) kept.resize(2 * room);
    for (std::int64_t at = x.starts[i]; at < end; ++at) kept[count] = at, count += wanted[x.indices[at]];
  }
  const auto bin = [&](std::size_t i) { return std::min(starts[i + 1] - starts[i], longest_sorted); };
  Indices next(longest_sorted + 2);
  for (std::size_t i = 0; i < x.rows; ++i) ++next[bin(i) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::size_t i = 0; i < x.rows; ++i) order[next[bin(i)]++] = i;

  std::vector<std::int32_t> places(design.columns);
  for (std::size_t k = 0; k < columns.size(); ++k) places[columns[k]] = static_cast<std::int32_t>(k);
  rows_ = {x.rows, columns.size(), {0}, std::vector<std::int32_t>(starts.back()), Vector(starts.back())};
  std::int64_t to = 0;
  for (const std::size_t i : order) {
    for (std::size_t k = starts[i]; k < starts[i + 1]; ++k, ++to) {
      const std::int32_t j = x.indices[kept[k]];
      rows_.indices[to] = places[j];
      rows_.values[to] = (x.values[kept[k]] - design.centre[j]) * design.factor[j];
    }
    rows_.starts.push_back(to);
    targets_.push_back(whole.data.targets[i]);
    if (!whole.data.weights.empty()) weights_.push_back(whole.data.weights[i]);
  }
}

void Narrowing::widen(ConstSpan narrow, Span theta) const {
  for (std::size_t k = 0; k < sources_.size(); ++k) theta[sources_[k]] = narrow[k];
}

}  // namespace thalweg::glm
