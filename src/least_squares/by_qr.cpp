#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/copy_matrix.hpp"
#include "kernels/triangles.hpp"
#include "least_squares/direct.hpp"

namespace thalweg::least_squares {
namespace {

using ConstView = MatrixView<const double>;

constexpr std::size_t block_height = 144;
// With σmin over the longest column above this, no pivot could come near the tolerance of the rank.
constexpr double plainly_full_rank = 1e-10;

// A matrix that is not much taller than wide gains nothing from being folded into a triangle first, unless
// it is small or has many sides.
bool factored_whole(const System& system, std::size_t sides) {
  const std::size_t rows = system.rows(), size = system.columns();
  return system.ranks().count() == 1 && system.damping() == 0 &&
         (rows < size || (2 * rows <= 3 * size && size > 32 * sides));
}

// A problem with the same solutions and few enough rows to be held. Its last row has the lengths of the parts
// of the sides that it leaves out.
struct Reduced {
  Matrix joined;
  std::size_t size = 0;
  bool triangular = true;

  std::size_t rows() const { return joined.rows() - 1; }
  std::size_t count() const { return joined.columns() - size; }
  ConstView matrix() const { return joined.view().middle_rows(0, rows()).middle_columns(0, size); }
  ConstSpan left_out() const { return joined.row(rows()).subspan(size); }
  /// A row for each side.
  Matrix sides() const {
    Matrix turned(count(), rows());
    copy_matrix(turned.view(),
                joined.view().middle_rows(0, rows()).middle_columns(size, count()).transposed());
    return turned;
  }
};

// `jitter`, if given, disturbs each entry by as much as rounding does.
Matrix join(ConstView rows, ConstView sides, std::size_t spare_rows, Random* jitter) {
  Matrix joined(rows.rows + spare_rows, rows.columns + sides.columns);
  const auto filled = joined.view().middle_rows(0, rows.rows);
  copy_matrix(filled.middle_columns(0, rows.columns), rows);
  copy_matrix(filled.middle_columns(rows.columns, sides.columns), sides);
  if (jitter != nullptr)
    for (double& value : joined.values()) value += value * epsilon * jitter->uniform(-2, 2);
  return joined;
}

Reduced reduce(System& system, ConstView sides, Random* jitter) {
  const std::size_t rows = sides.rows, size = system.columns(), count = sides.columns;
  system.count_pass();
  if (factored_whole(system, count)) {
    Vector buffer;
    return {join(system.matrix().rows_of({0, rows}, buffer), sides, 1, jitter), size, false};
  }
  const std::size_t most_parts = system.survey().stored ? 1 + rows / (3 * size) : 1;
  const std::size_t parts = std::min(most_parts, part_count(rows * (size + count) * (size + 8) / 2));
  std::vector<TriangularFactor> factors;
  while (factors.size() < parts) factors.emplace_back(size + count, count);
  const std::uint64_t seed = jitter != nullptr ? (*jitter)() + 4096 * system.ranks().index() : 0;
  parallel_for(parts, [&](std::size_t part) {
    const Range own = part_of(rows, parts, part);
    Random random(seed + part);
    Vector buffer;
    for (std::size_t first = own.begin; first < own.end; first += block_height) {
      const ConstView block =
          system.matrix().rows_of({first, std::min(own.end, first + block_height)}, buffer);
      const ConstView own_sides = sides.middle_rows(first, block.rows);
      if (jitter == nullptr)
        factors[part].add_rows_and_sides(block, own_sides);
      else
        factors[part].add_rows(ConstView(join(block, own_sides, 0, &random).view()));
    }
  });
  for (std::size_t part = 1; part < parts; ++part) factors[0].merge(factors[part]);
  factors[0].merge(system.ranks());
  return {factors[0].triangle(), size};
}

// The damping comes first, since rows that come after far heavier ones keep their digits, and not the other
// way round.
Reduced with_damping(const Reduced& plain, double damping) {
  TriangularFactor factor(plain.joined.columns(), plain.count());
  factor.add_diagonal(Vector(plain.size, damping));
  factor.add_rows(plain.joined.view());
  return {factor.triangle(), plain.size};
}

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

bool solve_without_pivoting(Direct& direct, const Reduced& problem, double longest, Random& random) {
  const ConstView upper = problem.matrix();
  const double smallest =
      1 / largest_gain(problem.size, random, [&](Vector& v, bool back) {
        solve_triangle(back ? Half::lower : Half::upper, back ? upper.transposed() : upper, v);
      });
  if (!(smallest > plainly_full_rank * longest)) return false;
  direct = {.x = problem.sides(), .spectrum = {0, smallest}, .rank = problem.size};
  solve_triangle(Half::upper, upper, direct.x.view());
  return true;
}

// Fills in x, the rank and the spectrum.
Direct solve_reduced(const Reduced& problem, const System& system, Random& random) {
  Direct direct;
  if (!problem.triangular || !solve_without_pivoting(direct, problem, system.longest(), random)) {
    const double tolerance = 1e-13 * std::max(1.0, std::sqrt(static_cast<double>(system.rows())) / 100);
    const PivotedQr qr(problem.matrix(), tolerance);
    const Matrix sides = problem.sides();
    direct = {.x = Matrix(problem.count(), problem.size), .rank = qr.rank()};
    // The first solve makes factors that all share, on every thread.
    direct.spectrum.smallest = 1 / largest_gain(problem.rows(), random, [&](Vector& v, bool back) {
                                 v = back ? qr.solve_transposed(v) : qr.solve(v);
                               });
    parallel_for(sides.rows(), [&](std::size_t k) { copy(direct.x.row(k), qr.solve(sides.row(k))); });
  }
  direct.spectrum.largest = std::max(system.longest(), largest_singular_value(problem, random));
  return direct;
}

Direct solve_damped(const Reduced& plain, const System& system, Random& random) {
  if (system.damping() == 0) return solve_reduced(plain, system, random);
  return solve_reduced(with_damping(plain, system.damping()), system, random);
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

// What rounding in A and b can do at worst (Wedin, 1973).
double worst_error(const Direct& direct, std::size_t side, const System& system) {
  const ConstSpan x = direct.x.row(side);
  const double condition = direct.spectrum.condition(), length = norm(x);
  const double residual = direct.residual_norms[side] + system.damping() * length;
  const double bound =
      rounding_level *
      (condition * length + (direct.side_norms[side] + condition * residual) / direct.spectrum.smallest);
  return system.relative_error(bound, bound * system.longest(), x, direct.side_norms[side]);
}

}  // namespace

double qr_work(const System& system, std::size_t sides) {
  const auto rows = static_cast<double>(system.rows()), size = static_cast<double>(system.columns());
  const bool whole = factored_whole(system, sides), stored = system.survey().stored;
  const double copies = std::max(1.0, static_cast<double>(system.ranks().count()) / 4);
  if ((whole || !stored ? rows : size * copies) * size > most_dense_entries ||
      (!whole && size * size > most_dense_entries))
    return infinity;
  const double least = std::min(rows, size), width = size + 2 * static_cast<double>(sides);
  const double factoring = whole ? rows * width * (least + 100) / 12
                                 : rows * width * (size + 40) / 24 + size * size * (size + 100) / 12;
  return factoring + (stored ? 0 : least * system.survey().pass_work / 2);
}

Direct solve_by_qr(System& system, ConstView sides, std::uint64_t seed) {
  Random random(seed);
  const Reduced plain = reduce(system, sides, nullptr);
  Direct direct = solve_damped(plain, system, random);
  measure_residuals(direct, plain);
  direct.errors.resize(sides.columns);
  for (std::size_t k = 0; k < sides.columns; ++k) direct.errors[k] = worst_error(direct, k, system);
  if (max_abs(direct.errors) <= error_limit / 100) return direct;

  // That is far too gloomy for columns in mixed units, so see what rounding really does.
  std::ranges::fill(direct.errors, epsilon);
  for (int trial = 0; trial < 2; ++trial) {
    const Matrix other = solve_damped(reduce(system, sides, &random), system, random).x;
    for (std::size_t k = 0; k < sides.columns; ++k) {
      const double moved = system.distance(other.row(k), direct.x.row(k), direct.side_norms[k]);
      direct.errors[k] = std::max(direct.errors[k], moved);
    }
  }
  return direct;
}

}  // namespace thalweg::least_squares
