#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/triangles.hpp"
#include "least_squares/direct.hpp"
#include "least_squares/reduced.hpp"

namespace thalweg::least_squares {
namespace {

using ConstView = MatrixView<const double>;

// With σmin of the unit columns above this, no pivot could come near the tolerance of the rank.
constexpr double plainly_full_rank = 1e-10;
constexpr double trusted_bound = error_limit / 100;
constexpr double clear_pass = error_limit / 30;
constexpr double corrected_pass = error_limit / 10;
// Under this bound on the error, the factor is accurate enough to correct x with.
constexpr double correctable_bound = 1e-3;

double largest_singular_value(const Reduced& problem, Random& random) {
  Vector other(problem.rows());
  const auto row = [&](std::size_t i) { return problem.joined.row(i).first(problem.size); };
  return largest_gain(problem.size, random, [&](Vector& v, bool back) {
    other.assign(back ? problem.size : problem.rows(), 0.0);
    for (std::size_t i = 0; i < problem.rows(); ++i) {
      if (back)
        add_scaled(other, v[i], row(i));
      else
        other[i] = dot(row(i), v);
    }
    v.swap(other);
  });
}

// x, the rank and the spectrum, and for a triangle of full rank a floor under σmin of the unit columns.
struct Solved {
  Direct direct;
  double scaled_smallest = 0;
  std::optional<PivotedQr> pivoted;
};

// Of the triangle with its columns divided by the lengths, if those are given.
double smallest_singular_value(ConstView upper, ConstSpan lengths, Random& random) {
  return 1 / largest_gain(upper.rows, random, [&](Vector& v, bool back) {
           if (!back) solve_triangle(Half::upper, upper, v);
           for (std::size_t j = 0; j < lengths.size(); ++j) v[j] *= lengths[j];
           if (back) solve_triangle(Half::lower, upper.transposed(), v);
         });
}

std::optional<Solved> solve_without_pivoting(const Reduced& problem, const System& system, Random& random) {
  if (!problem.triangular) return {};
  const double smallest = smallest_singular_value(problem.matrix(), {}, random);
  const double scaled = system.longest() > 10 * system.shortest() && smallest > 0
                            ? smallest_singular_value(problem.matrix(), system.lengths(), random)
                            : smallest / system.longest();
  if (!(scaled > plainly_full_rank)) return {};
  Solved solved{{.x = problem.sides(), .spectrum = {0, smallest}, .rank = problem.size}, scaled};
  solve_triangle(Half::upper, problem.matrix(), solved.direct.x.view());
  return solved;
}

Solved solve_with_pivoting(const Reduced& problem, const System& system, Random& random) {
  const double tolerance = 1e-13 * std::max(1.0, std::sqrt(static_cast<double>(system.rows())) / 100);
  PivotedQr qr(problem.matrix(), tolerance);
  const Matrix sides = problem.sides();
  Direct direct{.x = Matrix(problem.count(), problem.size), .rank = qr.rank()};
  // This comes first, since the first solve makes factors that all share, and may use every thread for them.
  direct.spectrum.smallest = 1 / largest_gain(problem.rows(), random, [&](Vector& v, bool back) {
                               v = back ? qr.solve_transposed(v) : qr.solve(v);
                             });
  const std::size_t parts = std::min(sides.rows(), part_count(4 * direct.x.values().size() * qr.rank()));
  parallel_for(parts, [&](std::size_t part) {
    for (std::size_t k = part; k < sides.rows(); k += parts) copy(direct.x.row(k), qr.solve(sides.row(k)));
  });
  return {.direct = std::move(direct), .pivoted = std::move(qr)};
}

Solved solve_reduced(const Reduced& plain, const System& system, Random& random) {
  const Reduced damped = system.damping() > 0 ? with_damping(plain, system) : Reduced{};
  const Reduced& problem = system.damping() > 0 ? damped : plain;
  std::optional<Solved> solved = solve_without_pivoting(problem, system, random);
  if (!solved) solved = solve_with_pivoting(problem, system, random);
  solved->direct.spectrum.largest = std::max(system.longest(), largest_singular_value(problem, random));
  return std::move(*solved);
}

void measure_residuals(Direct& direct, const Reduced& plain) {
  Matrix misses = plain.sides();
  const auto lengths = [&] {
    Vector found(misses.rows());
    for (std::size_t k = 0; k < found.size(); ++k)
      found[k] = norm(std::array{plain.left_out()[k], norm(misses.row(k))});
    return found;
  };
  direct.side_norms = lengths();
  parallel_product(misses.view(), std::as_const(direct.x).view(), plain.matrix().transposed(),
                   Write::subtract);
  direct.residual_norms = lengths();
}

// What rounding in A and b can do at worst (Wedin, 1973), in the user's units or with unit columns.
double worst_error(const Solved& solved, std::size_t k, const System& system) {
  const Direct& direct = solved.direct;
  const ConstSpan x = direct.x.row(k);
  const double length = norm(x), side = direct.side_norms[k];
  const double residual = direct.residual_norms[k] + system.damping() * length;
  const auto bound = [&](Spectrum spectrum, double size) {
    const double condition = spectrum.condition();
    return rounding_level * (condition * size + (side + condition * residual) / spectrum.smallest);
  };
  const double plain = bound(direct.spectrum, length);
  const double error = system.relative_error(plain, plain * system.longest(), x, side);
  if (error <= trusted_bound || solved.scaled_smallest == 0) return error;
  const double scaled =
      bound({std::sqrt(static_cast<double>(x.size())), solved.scaled_smallest}, system.scaled_norm(x));
  return std::min(error, system.relative_error(std::min(plain, scaled / system.shortest()), scaled, x, side));
}

// The same measure as in `Iteration::refine`: the factor corrects x from fresh residuals, by the seminormal
// equations (Björck, 1987). That costs a pass, where a trial costs a factorisation.
double error_from_corrections(System& system, const Reduced& plain, const Solved& solved, Random jitter) {
  const ConstSpan x = solved.direct.x.row(0);
  Vector corrected(x.begin(), x.end());
  Residual residual;
  double error = epsilon;
  for (int witness = 0; witness < (error <= clear_pass ? 4 : 8) && error <= corrected_pass; ++witness) {
    system.residual(residual, corrected, &jitter);
    const Span move = Span(residual.slope).first(x.size());
    if (solved.pivoted) {
      copy(move, solved.pivoted->solve(solved.pivoted->solve_transposed(move)));
    } else {
      solve_triangle(Half::lower, plain.matrix().transposed(), move);
      solve_triangle(Half::upper, plain.matrix(), move);
    }
    add_scaled(corrected, -residual.unit, move);
    error = std::max(error, system.distance(corrected, x));
  }
  return error;
}

// A trial can land near a wrong x by luck, but at most half of them land nearer than the solution is. So more
// must agree the nearer a pass is to the limit.
int trials_needed(ConstSpan errors, double bound) {
  const auto passes_above = [&](double least) {
    return std::ranges::any_of(errors, [&](double error) { return error > least && error <= error_limit; });
  };
  if (passes_above(error_limit / 3)) return 16;
  if (passes_above(clear_pass)) return 6;
  return bound > 100 * error_limit ? 3 : bound > 10 * error_limit ? 2 : 1;
}

}  // namespace

double qr_work(const System& system, std::size_t sides) {
  const auto rows = static_cast<double>(system.rows()), size = static_cast<double>(system.columns());
  const bool whole = kept_whole(system, sides), stored = system.survey().stored;
  const double copies = std::max(1.0, static_cast<double>(system.ranks().count()) / 4);
  if ((whole || !stored ? rows : size * copies) * size > most_dense_entries ||
      (!whole && size * size > most_dense_entries))
    return infinity;
  const double least = std::min(rows, size), width = size + 2 * static_cast<double>(sides);
  const double factoring = whole ? rows * width * (least + 100) / 12
                                 : rows * width * (size + 40) / 24 + size * size * (size + 100) / 12;
  return factoring + (stored ? 0 : least * system.survey().pass_work / 2);
}

Direct solve_by_qr(System& system, ConstView sides, std::uint64_t seed, const std::function<void()>& poll) {
  Random random(seed);
  const Reduced plain = reduce(system, sides, nullptr, poll);
  Solved solved = solve_reduced(plain, system, random);
  Direct& direct = solved.direct;
  measure_residuals(direct, plain);
  direct.errors.resize(sides.columns);
  for (std::size_t k = 0; k < sides.columns; ++k) direct.errors[k] = worst_error(solved, k, system);
  const double bound = max_abs(direct.errors);
  if (bound <= trusted_bound) return std::move(direct);

  // That is often far too gloomy, so see what rounding really does.
  if (sides.columns == 1 && system.damping() == 0 && direct.rank == plain.size &&
      bound <= correctable_bound) {
    const Random jitter(random() + system.ranks().index());
    direct.errors[0] = error_from_corrections(system, plain, solved, jitter);
    if (direct.errors[0] <= corrected_pass) return std::move(direct);
  }
  std::ranges::fill(direct.errors, epsilon);
  for (int trial = 0; trial < trials_needed(direct.errors, bound); ++trial) {
    const Matrix other = solve_reduced(reduce(system, sides, &random, poll), system, random).direct.x;
    for (std::size_t k = 0; k < sides.columns; ++k) {
      const double moved = system.distance(other.row(k), direct.x.row(k), direct.side_norms[k]);
      direct.errors[k] = std::max(direct.errors[k], moved);
    }
  }
  return std::move(direct);
}

}  // namespace thalweg::least_squares
