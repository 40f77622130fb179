#include <algorithm>
#include <utility>

#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/copy_matrix.hpp"
#include "kernels/triangles.hpp"
#include "least_squares/direct.hpp"

// The shortest solution is x = Aᵀy, where (AAᵀ + λ²) y = b. Each round solves for a correction from the
// residual, and shrinks the error by about the rounding in AAᵀ: ε κ².
namespace thalweg::least_squares {
namespace {

using ConstView = MatrixView<const double>;

constexpr double most_condition = 1e6;
constexpr int most_rounds = 5;

Spectrum spectrum_of_factor(const Matrix& lower, Random& random) {
  const auto solve = [&](Vector& v, bool back) { back ? upper_solve(lower, v) : lower_solve(lower, v); };
  const auto multiply = [&](Vector& v, bool back) { multiply_lower(lower.view(), v, back); };
  return {largest_gain(lower.rows(), random, multiply), 1 / largest_gain(lower.rows(), random, solve)};
}

// Every matrix here has a row for each side.
class Rounds {
 public:
  Rounds(System& system, ConstView a, ConstView sides, const Matrix& factor)
      : system_(system),
        a_(a),
        sides_(sides.transposed()),
        factor_(factor),
        y_(sides.columns, a.rows),
        step_(y_),
        move_(sides.columns, a.columns) {}

  /// Corrects x, and estimates the errors that are left.
  void improve(Direct& direct) {
    const double damping = system_.damping();
    copy_matrix(step_.view(), sides_);
    if (direct.side_norms.empty()) {
      for (std::size_t k = 0; k < step_.rows(); ++k) direct.side_norms.push_back(norm(step_.row(k)));
    } else {
      parallel_product(step_.view(), std::as_const(direct.x).view(), a_.transposed(), Write::subtract);
      add_scaled(step_.values(), -damping * damping, y_.values());
    }
    solve_triangle(Half::lower, factor_.view(), step_.view());
    solve_triangle(Half::upper, factor_.view().transposed(), step_.view());
    parallel_product(move_.view(), std::as_const(step_).view(), a_);
    add_scaled(y_.values(), 1, step_.values());
    add_scaled(direct.x.values(), 1, move_.values());
    system_.count_pass();
    for (std::size_t k = 0; k < y_.rows(); ++k) judge(direct, k);
  }

  /// Whether another round would gain next to nothing.
  bool settled() const { return unsettled_ == 0; }

 private:
  void judge(Direct& direct, std::size_t k) {
    const ConstSpan x = direct.x.row(k);
    const double condition = direct.spectrum.condition(), length = norm(x), weights = norm(y_.row(k));
    const double floor = rounding_level * (condition * length + direct.spectrum.largest * weights);
    const double left = rounding_level * condition * condition * norm(move_.row(k));
    unsettled_ = (k == 0 ? 0 : unsettled_) + (left > floor ? 1 : 0);
    direct.residual_norms[k] = system_.damping() * system_.damping() * weights;
    direct.errors[k] =
        system_.relative_error(floor + left, (floor + left) * system_.longest(), x, direct.side_norms[k]);
  }

  System& system_;
  ConstView a_;
  ConstView sides_;
  const Matrix& factor_;
  Matrix y_;
  Matrix step_;
  Matrix move_;
  std::size_t unsettled_ = 1;
};

}  // namespace

double wide_work(const System& system, std::size_t sides) {
  const Survey& survey = system.survey();
  const auto rows = static_cast<double>(system.rows()), size = static_cast<double>(system.columns());
  if (rows >= size || system.ranks().count() > 1 || system.longest() < 1e-70 || system.longest() > 1e70 ||
      rows * (survey.rows_in_place ? rows : size) > most_dense_entries)
    return infinity;
  const double fetching =
      (survey.rows_in_place ? 0 : 4 * rows * size) + (survey.stored ? 0 : rows * survey.pass_work / 2);
  return rows * size * (rows + 100 + 6 * static_cast<double>(sides)) / 64 + rows * rows * rows / 150 +
         fetching;
}

std::optional<Direct> solve_wide(System& system, ConstView sides, std::uint64_t seed) {
  Vector buffer;
  const ConstView a = system.matrix().rows_of({0, system.rows()}, buffer);
  Matrix factor(a.rows, a.rows);
  parallel_gram(factor.view(), a.transposed());
  system.count_pass();
  for (std::size_t i = 0; i < a.rows; ++i) factor(i, i) += system.damping() * system.damping();
  if (!cholesky(factor)) return {};

  Random random(seed);
  const std::size_t count = sides.columns;
  Direct direct{.x = Matrix(count, a.columns), .residual_norms = Vector(count), .errors = Vector(count)};
  direct.spectrum = spectrum_of_factor(factor, random);
  if (!(direct.spectrum.largest < most_condition * direct.spectrum.smallest)) return {};
  Rounds rounds(system, a, sides, factor);
  for (int round = 0; round < most_rounds && !rounds.settled(); ++round) rounds.improve(direct);
  if (!(max_abs(direct.errors) <= error_limit / 100)) return {};

  direct.rank = system.damping() > 0 ? a.columns : a.rows;
  if (system.damping() > 0) direct.spectrum.smallest = system.damping();
  return direct;
}

}  // namespace thalweg::least_squares
