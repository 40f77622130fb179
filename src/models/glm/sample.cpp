#include "models/glm/sample.hpp"

#include <algorithm>

#include "models/glm/hessian.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t usual_stride = 16;
constexpr std::size_t least_stride = 4;
constexpr std::size_t least_rows_for_a_column = 32;
// Neighbouring rows share lines of the cache in a column-major array.
constexpr std::size_t run = 4;

// For each class, whether all of its rows would fill only a small part of the sample. Empty if none would.
Flags rare_classes(const Targets& targets, double stride) {
  Flags rare;
  const double most = targets.weight / stride / static_cast<double>(2 * targets.class_weights.size());
  for (const double weight : targets.class_weights) rare.push_back(weight < most);
  if (std::ranges::count(rare, true) == 0) rare.clear();
  return rare;
}

}  // namespace

std::size_t Sample::stride_for(const Problem& whole) {
  const StandardDesign& design = whole.design;
  const double cost = hessian_cost(whole.likelihood, std::min(whole.size(), most_dense_coefficients));
  const double passes = cost / whole.likelihood.pass_cost();
  if (cost < 3e7 || (whole.quadratic() && passes < 12)) return 1;
  // A sample's Hessian should cost no more than a few passes.
  const std::size_t wanted = std::max(usual_stride, static_cast<std::size_t>(passes / 2));
  const std::size_t stride = std::min(wanted, design.total_rows / (least_rows_for_a_column * design.width()));
  return stride < least_stride ? 1 : stride;
}

Sample::Sample(const Problem& whole, std::size_t stride) : stride_(static_cast<double>(stride)) {
  const Likelihood& all = whole.likelihood;
  std::vector<std::size_t> rows = sampled_rows(whole.design, stride, run, whole.options.descent.seed);
  const Flags rare = rare_classes(whole.targets, stride_);
  const auto is_rare = [&](std::size_t row) {
    return !rare.empty() && rare[static_cast<std::size_t>(all.target(row))];
  };
  std::erase_if(rows, is_rare);
  for (std::size_t row = 0; !rare.empty() && row < whole.design.rows; ++row) {
    if (is_rare(row)) rows.push_back(row);
  }
  targets_.resize(rows.size());
  weights_.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    targets_[i] = all.target(rows[i]);
    weights_[i] = all.weight(rows[i]) * (is_rare(rows[i]) ? 1 : stride_);
  }
  problem_.emplace(whole,
                   whole.design.sparse() ? copy_sparse(whole.design, rows) : copy_dense(whole.design, rows),
                   targets_, weights_);
  problem_->l2 = whole.l2;
  problem_->l1 = whole.l1;
  problem_->held = whole.held;
}

StandardDesign Sample::copy_dense(const StandardDesign& design, const std::vector<std::size_t>& rows) {
  dense_ = std::make_unique_for_overwrite<float[]>(rows.size() * design.columns);
  const MatrixView<float> out{dense_.get(), rows.size(), design.columns};
  const std::size_t parts = part_count(4 * out.rows * out.columns);
  parallel_for(parts, [&](std::size_t part) {
    const Range range = part_of(rows.size(), parts, part);
    for (std::size_t first = range.begin, count = 1; first < range.end; first += count) {
      for (count = 1; first + count < range.end && rows[first + count] == rows[first] + count;) ++count;
      const std::size_t skipped = rows[first] - first;
      design.for_each_entry({rows[first], rows[first] + count}, [&](std::size_t i, std::size_t j, double x) {
        out.data[(i - skipped) * out.columns + j] = static_cast<float>(x * design.factor[j]);
      });
    }
  });
  return {MatrixView<const float>(out), *design.ranks};
}

StandardDesign Sample::copy_sparse(const StandardDesign& design, const std::vector<std::size_t>& rows) {
  sparse_.rows = rows.size();
  sparse_.columns = design.columns;
  for (const std::size_t row : rows) {
    design.for_each_entry({row, row + 1}, [&](std::size_t, std::size_t j, double x) {
      sparse_.indices.push_back(static_cast<std::int32_t>(j));
      sparse_.values.push_back(x * design.factor[j]);
    });
    sparse_.starts.push_back(static_cast<std::int64_t>(sparse_.values.size()));
  }
  return {sparse_.view(), *design.ranks};
}

}  // namespace thalweg::glm
