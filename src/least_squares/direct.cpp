#include "least_squares/direct.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::least_squares {
namespace {

constexpr double most_entries = 1 << 25;
constexpr std::size_t block_height = 144;

// A matrix that is not much taller than wide gains nothing from being folded into a triangle first.
bool factored_whole(const System& system) {
  return system.ranks().count() == 1 && system.damping() == 0 && 2 * system.rows() <= 3 * system.columns();
}

// A problem with the same solutions, and few enough rows to be held.
struct Reduced {
  PivotedQr qr;
  Vector side;
};

void disturb(Span values, Random* jitter) {
  if (jitter == nullptr) return;
  for (double& value : values) value += value * epsilon * jitter->uniform(-2, 2);
}

TriangularFactor fold(System& system, Random* jitter) {
  const std::size_t rows = system.side().size(), size = system.columns();
  const std::size_t most_parts = system.survey().stored ? 1 + rows / (3 * size) : 1;
  std::vector<TriangularFactor> factors(std::min(most_parts, part_count(rows * size * size / 4)),
                                        TriangularFactor(size + 1));
  // First, since rows that come after far heavier ones keep their digits, and not the other way round.
  if (system.damping() > 0 && system.ranks().index() == 0)
    factors[0].add_diagonal(Vector(size, system.damping()));
  const std::uint64_t seed = jitter != nullptr ? (*jitter)() + 4096 * system.ranks().index() : 0;
  parallel_for(factors.size(), [&](std::size_t part) {
    const Range own = part_of(rows, factors.size(), part);
    Random random(seed + part);
    Matrix block(std::min(block_height, own.size()), size + 1);
    for (std::size_t first = own.begin; first < own.end; first += block_height) {
      const auto piece = block.view().middle_rows(0, std::min(block_height, own.end - first));
      system.matrix().copy_rows(first, piece.middle_columns(0, size));
      for (std::size_t i = 0; i < piece.rows; ++i) piece(i, size) = system.side()[first + i];
      disturb(block.values(), jitter != nullptr ? &random : nullptr);
      factors[part].add_rows(MatrixView<const double>(piece));
    }
  });
  for (std::size_t part = 1; part < factors.size(); ++part) factors[0].merge(factors[part]);
  factors[0].merge(system.ranks());
  return std::move(factors[0]);
}

Reduced reduce(System& system, Random* jitter) {
  const double tolerance = 1e-13 * std::max(1.0, std::sqrt(static_cast<double>(system.rows())) / 100);
  if (!factored_whole(system)) {
    const TriangularFactor factor = fold(system, jitter);
    return {PivotedQr(factor.leading(), tolerance), factor.right_side()};
  }
  Matrix whole(system.rows(), system.columns());
  Vector side(system.side().begin(), system.side().end());
  system.matrix().copy_rows(0, whole.view());
  disturb(whole.values(), jitter);
  disturb(side, jitter);
  return {PivotedQr(std::as_const(whole).view(), tolerance), std::move(side)};
}

// 1 / ‖A⁺‖, by power iteration.
double smallest_singular_value(const Reduced& reduced, Random& random) {
  Vector u(reduced.side.size());
  for (double& value : u) value = random.uniform(-1, 1);
  double inverse = 0;
  for (int round = 0; round < 20; ++round) {
    Vector x = reduced.qr.solve(u);
    if (norm(x) == 0) break;
    scale(x, 1 / norm(x));
    u = reduced.qr.solve_transposed(x);
    const double before = std::exchange(inverse, norm(u));
    if (inverse < 1.005 * before) break;
    scale(u, 1 / inverse);
  }
  return 1 / inverse;
}

}  // namespace

double qr_work(const System& system) {
  const auto rows = static_cast<double>(system.rows()), size = static_cast<double>(system.columns());
  const bool whole = factored_whole(system), stored = system.survey().stored;
  const double copies = std::max(1.0, static_cast<double>(system.ranks().count()) / 4);
  if ((whole || !stored ? rows : size * copies) * size > most_entries ||
      (!whole && size * size > most_entries))
    return infinity;
  const double least = std::min(rows, size);
  const double factoring =
      whole ? rows * size * least / 2 : rows * size * (size + 20) / 10 + size * size * size / 3;
  return factoring + (stored ? 0 : least * system.survey().pass_work / 2);
}

Finding solve_by_qr(System& system, Span x, std::uint64_t seed) {
  Random random(seed);
  const Reduced reduced = reduce(system, nullptr);
  copy(x, reduced.qr.solve(reduced.side));
  Finding found{.kind = Finding::Kind::judged, .rank = reduced.qr.rank()};
  found.spectrum = {system.largest_singular_value(random), smallest_singular_value(reduced, random)};

  // What rounding in A and b can do at worst (Wedin, 1973), with ‖b‖ for the residual.
  const double condition = found.spectrum.condition();
  const double bound = rounding_level * condition * (norm(x) + system.side_norm() / found.spectrum.smallest);
  found.error = system.relative_error(bound, bound * system.longest(), x);
  if (found.error <= error_limit / 100) return found;

  // That is far too gloomy for columns in mixed units or a small residual, so see what it really does.
  found.error = epsilon;
  for (int trial = 0; trial < 2; ++trial) {
    const Reduced disturbed = reduce(system, &random);
    found.error = std::max(found.error, system.distance(disturbed.qr.solve(disturbed.side), x));
  }
  return found;
}

}  // namespace thalweg::least_squares
