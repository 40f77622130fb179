#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/spectrum.hpp"
#include "models/glm/flat.hpp"
#include "models/glm/normal_equations.hpp"

namespace thalweg::glm {
namespace {

constexpr double good_error = 1e-11;
constexpr double worst_error = 1e-7;
constexpr int most_passes = 6;
// Of a Hessian with a unit diagonal: well above what rounding in each precision can make up.
constexpr double least_curvature_of_floats = 3e-5;
constexpr double least_curvature_of_doubles = 1e-12;

// A matrix over `values` with the rows of a dense block, and in its order.
template <class T>
MatrixView<T> laid_out_as(const Block& block, T* values, std::size_t columns) {
  const bool by_rows = std::visit([](const auto& x) { return x.column_stride == 1; }, block.dense());
  return {values, block.rows().size(), columns, by_rows ? columns : 1, by_rows ? 1 : block.stride()};
}

// A block's rows as (1, z), times matrices that have a row for each coefficient and a column for each target.
class BlockProducts {
 public:
  explicit BlockProducts(const Block& block) : block_(block), design_(block.design()) {
    if (design_.sparse() != nullptr) return;
    values_.resize(block.stride() * design_.columns);
    ones_.assign(block.stride(), 1.0);
  }

  void load() {
    if (design_.sparse() != nullptr) return;
    z_ = laid_out_as(block_, values_.data(), design_.columns);
    rescale(z_, block_.dense(), design_.centre.data(), design_.factor.data(), ones_.data());
  }

  void subtract_scores(MatrixView<double> misses, const Matrix& theta) const {
    for (std::size_t i = 0; i < misses.rows; ++i) add_scaled(misses.row(i), -1, theta.row(0));
    if (design_.sparse() == nullptr) {
      return product(misses, z_, theta.view().middle_rows(1, design_.columns), Write::subtract);
    }
    design_.for_each_entry(block_.rows(), [&](std::size_t i, std::size_t j, double x) {
      add_scaled(misses.row(i - block_.rows().begin), -x * design_.factor[j], theta.row(j + 1));
    });
  }

  void add_rows(MatrixView<double> sums, MatrixView<double> misses) const {
    for (std::size_t i = 0; i < misses.rows; ++i) add_scaled(sums.row(0), 1, misses.row(i));
    if (design_.sparse() == nullptr) {
      return product(sums.middle_rows(1, design_.columns), z_.transposed(), misses, Write::add);
    }
    design_.for_each_entry(block_.rows(), [&](std::size_t i, std::size_t j, double x) {
      add_scaled(sums.row(j + 1), x * design_.factor[j], misses.row(i - block_.rows().begin));
    });
  }

 private:
  const Block& block_;
  const StandardDesign& design_;
  Vector values_, ones_;
  MatrixView<double> z_;
};

// The Hessian of a dense design with its products in single precision, which halves their time.
Hessian rough_hessian(Problem& problem) {
  const StandardDesign& design = problem.design;
  const std::size_t size = problem.free_coefficients().size(), first_column = size - design.columns;
  const double work = hessian_cost(problem.likelihood, size) / problem.likelihood.pass_cost();
  const Span sums = problem.likelihood.pass(size * size, Block::most_rows, work, [&](Worker& worker) {
    const Block& block = worker.block;
    std::vector<float> values(block.stride() * size), recent(size * size);
    const double mean_weight = problem.targets.weight / problem.targets.rows;
    for (std::size_t blocks = 1; worker.next(); ++blocks) {
      const MatrixView<float> z = laid_out_as(block, values.data(), size);
      for (std::size_t i = 0; i < z.rows; ++i) {
        worker.changes[i] = std::sqrt(problem.likelihood.weight(block.rows().begin + i) / mean_weight);
        z(i, 0) = static_cast<float>(worker.changes[i]);
      }
      rescale(z.middle_columns(first_column, design.columns), block.dense(), design.centre.data(),
              design.factor.data(), worker.changes.data());
      gram({recent.data(), size, size}, z, Write::add);
      if (blocks % 32 != 0 && worker.share.size() > 0) continue;
      for (std::size_t at = 0; at < recent.size(); ++at)
        worker.sums[at] += 2 * mean_weight * std::exchange(recent[at], 0);
    }
  });
  Hessian hessian{.slots = {problem.free_coefficients()}, .matrix = Matrix(size, size), .row_curvature = 2};
  copy(hessian.matrix.values(), sums);
  for (std::size_t a = 0; a < size; ++a) hessian.matrix(a, a) += 2 * problem.l2[hessian.slots.others[a]];
  return hessian;
}

// Along a direction whose curvature is only rounding, steps would be short and yet far from the answer. The
// pivots need not show one: each of several columns may hide a part of it.
bool curves_everywhere(Factor& factor, double least_curvature) {
  if (factor.least_pivot() < least_curvature) return false;
  const auto to_units = [&](Vector& v) {
    for (std::size_t j = 0; j < v.size(); ++j) v[j] *= std::sqrt(factor.diagonal()[j]);
  };
  const auto invert = [&](Vector& v, bool) {
    to_units(v);
    factor.solve(v);
    to_units(v);
  };
  Random random(0);
  return least_squares::largest_gain(factor.diagonal().size(), random, invert, 3) * least_curvature < 1;
}

// The weighted means of (1, z) times each target's miss, and in a last row of the miss's square. Of θ, only
// the intercepts count at the first pass.
MatrixView<const double> sum_misses(Problem& problem, MatrixView<const double> targets, const Matrix& theta,
                                    bool first) {
  const std::size_t count = targets.columns, width = problem.size();
  const auto add_share = [&](Worker& worker) {
    BlockProducts products(worker.block);
    Matrix room(worker.block.stride(), count);
    const Vector levels = first ? Vector(theta.row(0).begin(), theta.row(0).end()) : Vector(count);
    const MatrixView<double> sums{worker.sums.data(), width + 1, count};
    while (worker.next()) {
      const Range rows = worker.block.rows();
      const MatrixView<double> misses = room.view().middle_rows(0, rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) {
        for (std::size_t k = 0; k < count; ++k) room(i, k) = targets(rows.begin + i, k) - levels[k];
      }
      products.load();
      if (!first) products.subtract_scores(misses, theta);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double weight = problem.likelihood.weight(rows.begin + i);
        double *miss = &room(i, 0), *squares = &sums(width, 0);
        for (std::size_t k = 0; k < count; ++k) squares[k] += weight * miss[k] * miss[k], miss[k] *= weight;
      }
      products.add_rows(sums, misses);
    }
  };
  // With few targets the products are brief, and the block must stay in the cache between them.
  const std::size_t height = count < 8 ? Block::best_height(problem.design) : Block::most_rows;
  const double work = 1 + static_cast<double>(count) / 8;
  return {problem.likelihood.pass((width + 1) * count, height, work, add_share).data(), width + 1, count};
}

// The same for the problem's own targets, whose gradient has kernels that read the rows in place.
MatrixView<const double> sum_own_misses(Problem& problem, ConstSpan theta, Vector& sums) {
  sums.resize(theta.size() + 1);
  const Span gradient = Span(sums).first(theta.size());
  sums.back() = problem.likelihood.evaluate(theta, gradient).loss;
  scale(gradient, -0.5);
  return {sums.data(), sums.size(), 1};
}

// Takes one target's Newton step and sets its loss. Returns the relative size of the step.
double step(const Problem& problem, Factor& factor, MatrixView<const double> sums, MatrixView<double> theta,
            double& loss) {
  Vector pull(problem.size());
  for (std::size_t j = 0; j < pull.size(); ++j) pull[j] = 2 * (sums(j, 0) - problem.l2[j] * theta(j, 0));
  Vector move = pull;
  factor.solve(move);
  loss = sums(pull.size(), 0) - dot(pull, move) / 2;
  double moved = 0, size = std::sqrt(sums(pull.size(), 0));
  for (std::size_t j = 0; j < pull.size(); ++j) {
    loss -= problem.l2[j] * move[j] * (2 * theta(j, 0) + move[j]);
    theta(j, 0) += move[j];
    moved += std::abs(move[j]) * std::sqrt(factor.diagonal()[j]);
    size += std::abs(theta(j, 0)) * std::sqrt(factor.diagonal()[j]) * (j == 0 ? 1e-6 : 1);
  }
  return !std::isfinite(loss) ? infinity : moved == 0 ? 0 : moved / size;
}

// Newton steps by the factor, until they are lost in rounding. The first is off by about `first_error`.
std::optional<LinearFits> refine(Problem& problem, MatrixView<const double> targets, Factor& factor,
                                 double first_error) {
  const std::size_t count = targets.columns, width = problem.size();
  // Starting from the targets of the weightiest row keeps a large mean from cancelling.
  Matrix theta(width, count);
  const ConstSpan weights = problem.data.weights;
  const std::size_t weightiest = std::ranges::max_element(weights) - weights.begin();
  for (std::size_t k = 0; k < count && problem.options.form.intercept; ++k)
    theta(0, k) = targets(weightiest, k);

  LinearFits fits{Matrix(count, problem.user_size()), Vector(count), Vector(count), infinity};
  Vector own;
  for (int pass = 0; pass < most_passes && fits.error > good_error; ++pass) {
    const MatrixView<const double> sums = count == 1 ? sum_own_misses(problem, theta.values(), own)
                                                     : sum_misses(problem, targets, theta, pass == 0);
    const double previous = std::exchange(fits.error, pass == 0 ? first_error : 0);
    for (std::size_t k = 0; k < count; ++k) {
      if (pass == 0) fits.start_losses[k] = sums(width, k) + theta(0, k) * (2 * sums(0, k) + theta(0, k));
      const double moved =
          step(problem, factor, sums.middle_columns(k, 1), theta.view().middle_columns(k, 1), fits.losses[k]);
      // A loss that has nearly all cancelled needs a pass of its own.
      if (pass > 0 || !(fits.losses[k] > 1e-4 * sums(width, k))) fits.error = std::max(fits.error, moved);
      fits.losses[k] = std::max(fits.losses[k], 0.0);
    }
    if (pass > 1 && !(fits.error < previous / 10)) break;
    // The next step would be shorter again in about the same ratio.
    if (const double next = 10 * fits.error * fits.error / previous; pass > 1 && next <= good_error)
      fits.error = next;
  }
  if (!(fits.error <= worst_error)) return {};
  own.resize(width);
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t j = 0; j < width; ++j) own[j] = theta(j, k);
    problem.to_user(own, fits.coefficients.row(k));
  }
  return fits;
}

}  // namespace

std::optional<LinearFits> solve_by_columns(Problem& problem, MatrixView<const double> targets) {
  // Single precision costs two or three passes more.
  if (problem.design.sparse() == nullptr && problem.size() > 200 + 24 * targets.columns) {
    Factor factor(problem, rough_hessian(problem));
    if (curves_everywhere(factor, least_curvature_of_floats)) {
      if (auto fits = refine(problem, targets, factor, 1)) return fits;
    }
  }
  const Hessian hessian = hessian_of(problem, problem.likelihood, Vector(problem.size()), Slots::of(problem));
  Factor factor(problem, hessian, Factor::Suspects::left_out);
  if (problem.penalised() && !factor.suspects().empty()) return {};
  if (!curves_everywhere(factor, least_curvature_of_doubles)) return {};
  Shortener flat(problem);
  const auto found = [&](std::size_t, ConstSpan direction) { flat.add(direction); };
  if (!hold_if_flat(problem, hessian, factor, factor.suspects(), found)) return {};
  // Only rounding can spoil the first step. A bound on that may cost less than a second step.
  const double second_step = problem.likelihood.pass_cost() * (1 + static_cast<double>(targets.columns) / 4);
  const bool bounded = factoring_cost(problem.size(), 0) < second_step;
  auto fits = refine(problem, targets, factor, bounded ? 4 * epsilon * factor.inflation() : 1);
  if (fits) flat.shorten(fits->coefficients.values());
  return fits;
}

}  // namespace thalweg::glm
