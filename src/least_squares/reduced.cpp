#include "least_squares/reduced.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "kernels/copy_matrix.hpp"

namespace thalweg::least_squares {
namespace {

using ConstView = MatrixView<const double>;

constexpr std::size_t block_height = 144;
// Multiply-adds, for about a tenth of a second.
constexpr std::size_t work_between_polls = std::size_t{1} << 31;

Matrix join(ConstView rows, ConstView sides, std::size_t spare_rows, Random* jitter) {
  Matrix joined(rows.rows + spare_rows, rows.columns + sides.columns);
  const auto filled = joined.view().middle_rows(0, rows.rows);
  copy_matrix(filled.middle_columns(0, rows.columns), rows);
  copy_matrix(filled.middle_columns(rows.columns, sides.columns), sides);
  if (jitter != nullptr)
    for (double& value : joined.values()) value += value * epsilon * jitter->uniform(-2, 2);
  return joined;
}

// Rows that come after far heavier ones keep their digits, and not the other way round.
void sort_heavy_rows_first(Matrix& joined, std::size_t rows, ConstSpan lengths) {
  Vector scales(lengths.size()), scaled(lengths.size()), weights(rows);
  for (std::size_t j = 0; j < scales.size(); ++j) scales[j] = lengths[j] > 0 ? 1 / lengths[j] : 0;
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < scales.size(); ++j) scaled[j] = scales[j] * joined(i, j);
    weights[i] = norm(scaled);
  }
  for (std::size_t i = 0; i < rows; ++i) {
    const ConstSpan rest = ConstSpan(weights).subspan(i);
    const std::size_t heaviest = i + (std::ranges::max_element(rest) - rest.begin());
    if (weights[heaviest] <= 2 * weights[i]) continue;
    std::ranges::swap_ranges(joined.row(i), joined.row(heaviest));
    std::swap(weights[i], weights[heaviest]);
  }
}

void fold(TriangularFactor& factor, Operator& matrix, ConstView sides, Range rows, Random* jitter) {
  Vector buffer;
  for (std::size_t first = rows.begin; first < rows.end; first += block_height) {
    const ConstView block = matrix.rows_of({first, std::min(rows.end, first + block_height)}, buffer);
    const ConstView own_sides = sides.middle_rows(first, block.rows);
    if (jitter == nullptr)
      factor.add_rows_and_sides(block, own_sides);
    else
      factor.add_rows(ConstView(join(block, own_sides, 0, jitter).view()));
  }
}

}  // namespace

Matrix Reduced::sides() const {
  Matrix turned(count(), rows());
  copy_matrix(turned.view(), joined.view().middle_rows(0, rows()).middle_columns(size, count()).transposed());
  return turned;
}

// A matrix that is not much taller than wide gains nothing from being folded, unless it is small or has many
// sides.
bool kept_whole(const System& system, std::size_t sides) {
  const std::size_t rows = system.rows(), size = system.columns();
  return system.ranks().count() == 1 && system.damping() == 0 &&
         (rows < size || (2 * rows <= 3 * size && size > 128 + 16 * sides));
}

Reduced reduce(System& system, ConstView sides, Random* jitter, const std::function<void()>& poll) {
  const std::size_t rows = sides.rows, size = system.columns(), count = sides.columns;
  system.count_pass();
  if (kept_whole(system, count)) {
    Vector buffer;
    Reduced whole{join(system.matrix().rows_of({0, rows}, buffer), sides, 1, jitter), size, false};
    sort_heavy_rows_first(whole.joined, rows, system.lengths());
    return whole;
  }
  const std::size_t work = rows * (size + count) * (size + 8);
  const std::size_t parts =
      std::min(system.survey().stored ? 1 + rows / (3 * size) : 1, part_count(work / 2));
  std::vector<TriangularFactor> factors;
  while (factors.size() < parts) factors.emplace_back(size + count, count);
  const std::uint64_t seed = jitter != nullptr ? (*jitter)() + (system.ranks().index() << 32) : 0;
  const std::size_t rounds = 1 + work / work_between_polls;
  for (std::size_t round = 0; round < rounds; ++round) {
    if (poll) poll();
    parallel_for(parts, [&](std::size_t part) {
      const std::size_t piece = part * rounds + round;
      Random random(seed + piece);
      fold(factors[part], system.matrix(), sides, part_of(rows, parts * rounds, piece, block_height),
           jitter != nullptr ? &random : nullptr);
    });
  }
  for (std::size_t part = 1; part < parts; ++part) factors[0].merge(factors[part]);
  factors[0].merge(system.ranks());
  return {factors[0].triangle(), size};
}

// Here too the heavier rows come first.
Reduced with_damping(const Reduced& plain, const System& system) {
  TriangularFactor factor(plain.joined.columns(), plain.count());
  const bool heavy = system.share_of_matrix() < 0.5;
  if (!heavy) factor.add_rows(plain.joined.view());
  factor.add_diagonal(Vector(plain.size, system.damping()));
  if (heavy) factor.add_rows(plain.joined.view());
  return {factor.triangle(), plain.size};
}

}  // namespace thalweg::least_squares
