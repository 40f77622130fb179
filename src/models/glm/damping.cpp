#include "models/glm/damping.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace thalweg::glm {
namespace {

constexpr double first_reach = 100;

// Σz² / Σ|z| for each coefficient of one output: the size of an entry, however many are zero.
Vector entry_sizes(Likelihood& rows) {
  const StandardDesign& design = rows.design();
  const Span sums = rows.pass(2 * design.columns, Block::most_rows, 2, [&](Worker& worker) {
    design.for_each_entry(worker.share, [&](std::size_t i, std::size_t j, double x) {
      const double size = std::abs(x) * design.factor[j];
      worker.sums[2 * j] += rows.weight(i) * size;
      worker.sums[2 * j + 1] += rows.weight(i) * size * size;
    });
  });
  Vector sizes(design.width(), 1.0);
  for (std::size_t j = 0; j < design.columns; ++j) {
    if (sums[2 * j] > 0) sizes[j + 1] = sums[2 * j + 1] / sums[2 * j];
  }
  return sizes;
}

}  // namespace

void Damping::apply(Hessian& hessian, Likelihood& rows, ConstSpan slope) {
  reach_ = std::exchange(overshot_, false) ? std::clamp(reach_ / 4, 1.0, first_reach) : 2 * reach_;
  if (!on()) return;
  if (entry_sizes_.empty()) entry_sizes_ = entry_sizes(rows);
  const auto square = [&](std::size_t index) {
    return std::pow(entry_sizes_[index % entry_sizes_.size()], 2);
  };
  double steepness = 0;
  for (std::size_t j = 0; j < slope.size(); ++j) steepness += slope[j] * slope[j] / square(j);
  const double amount = std::sqrt(steepness) / reach_;
  const auto& [others, levels] = hessian.slots;
  for (std::size_t a = 0; a < others.size(); ++a) hessian.matrix(a, a) += amount * square(others[a]);
  for (std::size_t a = 0; a < levels.size(); ++a) hessian.level_diagonal[a] += amount * square(levels[a]);
}

}  // namespace thalweg::glm
