#include "pde/collocation.hpp"

#include <algorithm>
#include <utility>

#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::pde {
namespace {

constexpr std::size_t panel_blocks = 4;
// One cache line more than a panel needs, as a power of two would put all its rows in the same cache sets.
constexpr std::size_t panel_stride = panel_blocks * block_points + 8;

MatrixView<double> column(Span values) { return {values.data(), values.size(), 1}; }

}  // namespace

std::vector<Block> Collocation::exchange(std::vector<Block> blocks) {
  while (panels_.size() * panel_blocks < blocks.size()) {
    panels_.emplace_back(1, variables_ * panel_stride / block_points + 1);
  }
  residuals_.resize(blocks.size() * block_points);
  trial_residuals_.resize(residuals_.size());
  trial_.resize(variables_);
  block_sums_ = Matrix(blocks.size(), variables_);
  return std::exchange(blocks_, std::move(blocks));
}

Span Collocation::part(Vector& rows, std::size_t block) const {
  return Span(rows).subspan(block * block_points, block_points);
}

MatrixView<double> Collocation::panel(std::size_t index) {
  const std::size_t blocks = std::min(panel_blocks, blocks_.size() - index * panel_blocks);
  return {panels_[index].at(0, 0).data(), variables_, blocks * block_points, panel_stride};
}

MatrixView<double> Collocation::jacobian_of(std::size_t block) {
  return panel(block / panel_blocks).middle_columns(block % panel_blocks * block_points, block_points);
}

void Collocation::add_up(Span result) const {
  std::ranges::fill(result, 0);
  for (std::size_t block = 0; block < blocks_.size(); ++block) add_scaled(result, 1, block_sums_.row(block));
}

double Collocation::loss(ConstSpan x) {
  passes_.for_each(blocks_, [&](std::size_t block, Pass& pass) {
    pass.residuals(x, blocks_[block], part(trial_residuals_, block));
  });
  return dot(trial_residuals_, trial_residuals_);
}

double Collocation::differentiate(ConstSpan x, Span slope) {
  passes_.for_each(blocks_, [&](std::size_t block, Pass& pass) {
    pass.linearize(x, blocks_[block], part(residuals_, block), jacobian_of(block));
    product(column(block_sums_.row(block)), jacobian_of(block), column(part(residuals_, block)));
  });
  add_up(slope);
  return dot(residuals_, residuals_);
}

double Collocation::linearize(ConstSpan x, Matrix& gram, Span slope) {
  const double loss = differentiate(x, slope);
  for (std::size_t index = 0; index * panel_blocks < blocks_.size(); ++index) {
    parallel_gram(gram.view(), panel(index).transposed(), index == 0 ? Write::overwrite : Write::add);
  }
  return loss;
}

// r″ = 2 (r(x + v) - r(x) - Jv), over the whole step: that takes in the higher derivatives too.
bool Collocation::bend(ConstSpan x, ConstSpan direction, Span result) {
  step_from(trial_, x, 1, direction);
  passes_.for_each(blocks_, [&](std::size_t block, Pass& pass) {
    const Span excess = part(trial_residuals_, block);
    pass.residuals(trial_, blocks_[block], excess);
    add_scaled(excess, -1, part(residuals_, block));
    product({excess.data(), 1, block_points}, {direction.data(), 1, variables_}, jacobian_of(block),
            Write::subtract);
    product(column(block_sums_.row(block)), jacobian_of(block), column(excess));
  });
  add_up(result);
  scale(result, 2);
  return true;
}

Objective Collocation::objective() {
  const auto loss_and_gradient = [this](ConstSpan x, Span gradient) {
    const double loss = differentiate(x, gradient);
    scale(gradient, 2);
    return loss;
  };
  return {.loss_and_gradient = loss_and_gradient, .exact = true};
}

}  // namespace thalweg::pde
