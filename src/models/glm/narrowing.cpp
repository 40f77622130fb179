#include "models/glm/narrowing.hpp"

#include <algorithm>

namespace thalweg::glm {

Indices Narrowing::columns_for(const Problem& whole, const Iterate& point) {
  Indices columns, waiting;
  Vector slacks(whole.design.columns, infinity);
  for (std::size_t column = 0; column < slacks.size(); ++column) {
    double& least = slacks[column];
    for (std::size_t j = column + 1; j < whole.size(); j += whole.design.width()) {
      least = std::min(least, point.theta[j] != 0 ? -infinity : whole.l1[j].slack(point.gradient[j]));
    }
    if (least < whole.l1[column + 1].above / 4) (least < 0 ? columns : waiting).push_back(column);
  }
  const auto end = waiting.begin() + static_cast<std::ptrdiff_t>(std::min(waiting.size(), columns.size()));
  std::ranges::nth_element(waiting, end, {}, [&](std::size_t column) { return slacks[column]; });
  columns.insert(columns.end(), waiting.begin(), end);
  std::ranges::sort(columns);
  return columns;
}

Narrowing::Narrowing(const Problem& whole, const Indices& columns) {
  const StandardDesign& design = whole.design;
  for (std::size_t first = 0; first < whole.size(); first += design.width()) {
    sources_.push_back(first);
    for (const std::size_t column : columns) sources_.push_back(first + 1 + column);
  }
  std::vector<std::int32_t> places(design.columns, -1);
  for (std::size_t k = 0; k < columns.size(); ++k) places[columns[k]] = static_cast<std::int32_t>(k);
  rows_.rows = design.rows;
  rows_.columns = columns.size();
  for (std::size_t row = 0; row < design.rows; ++row) {
    design.for_each_entry({row, row + 1}, [&](std::size_t, std::size_t j, double x) {
      if (places[j] < 0) return;
      rows_.indices.push_back(places[j]);
      rows_.values.push_back(x * design.factor[j]);
    });
    rows_.starts.push_back(static_cast<std::int64_t>(rows_.values.size()));
  }
  problem_.emplace(whole, StandardDesign(rows_.view(), *design.ranks), whole.data.targets,
                   whole.data.weights);
  problem_->l1 = narrowed(whole.l1);
  problem_->l2 = narrowed(whole.l2);
  problem_->held = narrowed(whole.held);
}

void Narrowing::widen(ConstSpan narrow, Span theta) const {
  for (std::size_t k = 0; k < sources_.size(); ++k) theta[sources_[k]] = narrow[k];
}

}  // namespace thalweg::glm
