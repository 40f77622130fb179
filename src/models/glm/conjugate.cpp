#include "models/glm/conjugate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/base/random.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/conjugate_gradients.hpp"
#include "models/glm/sparse_sweep.hpp"

namespace thalweg::glm {
namespace {

// After some steps, the residual along an eigenvector of curvature λ is p(λ) times its first value. Up to its
// first root the polynomial p is convex, so it is over 1 − λ|p′(0)|, and that is over 0.1 for
// λ < 0.9 / |p′(0)|. With a residual under 1e-7, such an eigenvector's draw must have been under 1e-6.
constexpr double solved_probe = 1e-7;
constexpr double share_of_slope = 0.9;
// Far above what rounding can make up.
constexpr double least_credible_curvature = 1e-5;

// Products of a sparse problem's Hessian with two vectors, in about the time of one.
class TwoProducts {
 public:
  TwoProducts(Problem& problem, ConstSpan theta)
      : problem_(problem), curvatures_(problem.design.rows), stores_(thread_count()) {
    problem.likelihood.pass(0, Block::most_rows, 1, [&](Worker& worker) {
      worker.point.begin(problem.design, theta);
      while (worker.next()) {
        problem.likelihood.derive_curvatures(worker);
        std::ranges::copy(worker.mean_curvatures(), &curvatures_[worker.block.rows().begin]);
      }
    });
  }

  /// H a and then H b, which last until the next pass.
  ConstSpan of(ConstSpan a, ConstSpan b) {
    const StandardDesign& design = problem_.design;
    const std::size_t size = a.size();
    const auto factor = [&](std::size_t j) { return j == 0 ? 1 : design.factor[j - 1]; };
    const Span sums = problem_.likelihood.pass(2 * size, Block::most_rows, 1, [&](Worker& worker) {
      std::vector<Two>& pairs = stores_[worker.part];
      pairs.assign(2 * size, Two{});
      for (std::size_t j = 0; j < size; ++j) pairs[2 * j] = Two{a[j], b[j]} * factor(j);
      sweep_sparse_rows(design, worker.share, pairs.data(),
                        [bends = curvatures_.data()](std::size_t i, Two score) { return bends[i] * score; });
      for (std::size_t j = 0; j < size; ++j) {
        const Two sum = pairs[2 * j + 1] * factor(j);
        worker.sums[j] = sum[0];
        worker.sums[size + j] = sum[1];
      }
    });
    for (std::size_t j = 0; j < size; ++j) {
      sums[j] += 2 * problem_.l2[j] * a[j];
      sums[size + j] += 2 * problem_.l2[j] * b[j];
    }
    return sums;
  }

 private:
  using Two [[gnu::vector_size(2 * sizeof(double))]] = double;

  Problem& problem_;
  Vector curvatures_;
  std::vector<std::vector<Two>> stores_;
};

}  // namespace

LinearSolve solve_with_hessian(Problem& problem, ConstSpan theta, const Diagonal& diagonal,
                               const Flags& fixed, Vector b, double tolerance, double noise) {
  Vector bent(b.size());
  ConjugateGradients run(std::move(b), [&](Span v) { diagonal.solve(v, fixed); });
  const double goal = std::max(tolerance * run.residual(), noise);
  std::size_t products = 0;
  for (; run.residual() > goal && products < most_products; ++products) {
    problem.hessian_product(theta, run.direction(), bent);
    if (!run.step(bent)) break;
  }
  return {run.solution(), run.residual() <= goal, products, run.residual()};
}

Probe::Probe(const Problem& problem, double affordable)
    : draws(problem.size()),
      affordable_products(static_cast<std::size_t>(std::min<double>(affordable, most_products))) {
  Random random(problem.options.descent.seed);
  for (double& draw : draws) draw = random.normal();
}

LinearSolve solve_with_probe(Problem& problem, ConstSpan theta, const Diagonal& diagonal, const Flags& fixed,
                             Vector b, Probe probe, double enough) {
  const std::size_t size = b.size();
  diagonal.spread(probe.draws, fixed);
  if (!all_finite(probe.draws)) return {};  // A free coefficient has no curvature.
  const auto precondition = [&](Span v) { diagonal.solve(v, fixed); };
  ConjugateGradients run(std::move(b), precondition), rider(std::move(probe.draws), precondition);
  TwoProducts products(problem, theta);
  const double rounding = 1e-13 * run.residual();
  const auto& interrupted = problem.options.descent.interrupted;
  const bool alone = problem.design.ranks->count() == 1;
  for (std::size_t count = 1; count <= probe.affordable_products; ++count) {
    const ConstSpan bent = products.of(run.direction(), rider.direction());
    if (run.residual() > rounding && !run.step(bent.first(size))) break;
    if (!(rider.residual() <= solved_probe) && !rider.step(bent.last(size))) break;
    const double least = share_of_slope / rider.slope_at_zero(), residual = run.residual();
    if (!(least > least_credible_curvature && least < infinity) || (alone && interrupted && interrupted()))
      break;
    if (rider.residual() <= solved_probe && residual <= std::max(enough * least, rounding))
      return {run.solution(), true, count, residual, least, run.remainder()};
  }
  return {};
}

}  // namespace thalweg::glm
