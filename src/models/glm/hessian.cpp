#include "models/glm/hessian.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {
namespace {

// Fewer levels cost little as part of the dense matrix.
constexpr std::size_t fewest_levels = 200;
constexpr std::size_t most_entries_across = 20'000'000;

// The longest run of columns of which no two share one of the first `rows` rows.
Range level_columns(const StandardDesign& design, std::size_t rows) {
  const std::vector<std::int32_t> next = next_sharing_a_row(design, rows);
  Range longest;
  for (std::size_t j = design.columns, end = j; j-- > 0;) {
    end = std::min(end, static_cast<std::size_t>(next[j]));
    if (end - j > longest.size()) longest = {j, end};
  }
  return longest;
}

Indices kept_places(const Indices& coefficients, const Flags& left_out) {
  Indices places;
  for (std::size_t place = 0; place < coefficients.size(); ++place) {
    if (!left_out[coefficients[place]]) places.push_back(place);
  }
  return places;
}

Matrix submatrix(const Matrix& matrix, const Indices& rows, const Indices& columns) {
  Matrix part(rows.size(), columns.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) part(i, j) = matrix(rows[i], columns[j]);
  }
  return part;
}

}  // namespace

std::vector<std::int32_t> next_sharing_a_row(const StandardDesign& design, std::size_t rows) {
  const SparseView& x = *design.sparse();
  std::vector<std::int32_t> next(x.columns, static_cast<std::int32_t>(x.columns)), row;
  // Returns whether the columns rise.
  const auto note = [&](std::span<const std::int32_t> columns) {
    for (std::size_t k = 1; k < columns.size(); ++k) {
      if (columns[k] < columns[k - 1]) return false;
      if (columns[k] < next[columns[k - 1]]) next[columns[k - 1]] = columns[k];
    }
    return true;
  };
  for (std::size_t i = 0; i < std::min(rows, x.rows); ++i) {
    const auto columns = x.indices.subspan(x.starts[i], x.starts[i + 1] - x.starts[i]);
    if (note(columns)) continue;
    row.assign(columns.begin(), columns.end());
    std::ranges::sort(row);
    note(row);
  }
  const std::size_t bytes = next.size() * sizeof(std::int32_t);
  row.resize(next.size());
  for (const std::string& other : design.ranks->gather({reinterpret_cast<const char*>(next.data()), bytes})) {
    std::memcpy(row.data(), other.data(), bytes);
    for (std::size_t j = 0; j < next.size(); ++j) next[j] = std::min(next[j], row[j]);
  }
  return next;
}

Flags flags_of(const Indices& indices, std::size_t size) {
  Flags flags(size);
  for (const std::size_t index : indices) flags[index] = true;
  return flags;
}

Slots Slots::of(const Problem& problem) {
  const StandardDesign& design = problem.design;
  Range levels;
  if (design.sparse() != nullptr && problem.likelihood.outputs() == 1 && design.columns > fewest_levels) {
    // A few rows show most designs to have no run that leaves few enough other columns.
    const auto helps = [&] {
      return levels.size() >= fewest_levels && design.columns - levels.size() <= most_dense_coefficients;
    };
    levels = level_columns(design, 1000);
    levels = helps() ? level_columns(design, design.rows) : Range{};
    if (!helps()) levels = {};
  }
  Slots slots;
  for (const std::size_t index : problem.free_coefficients()) {
    // The last level stays out, so that it and not the intercept is redundant if every row has a level.
    const bool is_level = index > levels.begin && index < levels.end;
    (is_level ? slots.levels : slots.others).push_back(index);
  }
  return slots;
}

bool Slots::fit_in_memory() const {
  return others.size() <= most_dense_coefficients && others.size() * levels.size() <= most_entries_across;
}

Vector Hessian::diagonal(std::size_t size) const {
  Vector out(size);
  for (std::size_t a = 0; a < slots.others.size(); ++a) {
    double& entry = out[slots.others[a]];
    if (!is_root) entry = matrix(a, a);
    for (std::size_t i = 0; is_root && i <= a; ++i) entry += matrix(i, a) * matrix(i, a);
  }
  for (std::size_t a = 0; a < slots.levels.size(); ++a) out[slots.levels[a]] = level_diagonal[a];
  return out;
}

void Hessian::write_column(std::size_t slot, Span out) const {
  std::ranges::fill(out, 0.0);
  for (std::size_t a = 0; a < slots.others.size(); ++a) {
    double& entry = out[slots.others[a]];
    if (!is_root) entry = matrix(std::max(a, slot), std::min(a, slot));
    for (std::size_t i = 0; is_root && i <= std::min(a, slot); ++i) entry += matrix(i, a) * matrix(i, slot);
  }
  for (std::size_t a = 0; a < slots.levels.size(); ++a) out[slots.levels[a]] = across(a, slot);
}

Hessian Hessian::without(const Flags& left_out) const {
  const Indices others = kept_places(slots.others, left_out), levels = kept_places(slots.levels, left_out);
  Hessian part{
      .is_root = is_root, .across = submatrix(across, levels, others), .row_curvature = row_curvature};
  for (const std::size_t place : others) part.slots.others.push_back(slots.others[place]);
  for (const std::size_t place : levels) {
    part.slots.levels.push_back(slots.levels[place]);
    part.level_diagonal.push_back(level_diagonal[place]);
  }
  if (!is_root) {
    part.matrix = submatrix(matrix, others, others);
    return part;
  }
  Indices all(slots.others.size());
  std::iota(all.begin(), all.end(), 0);
  TriangularFactor folded(others.size());
  folded.add_rows(MatrixView<const double>(submatrix(matrix, all, others).view()));
  part.matrix = folded.triangle();
  return part;
}

// The constants were measured with AVX2. They decide only when a Hessian is worth its time.
double hessian_cost(const Likelihood& rows, std::size_t coefficients) {
  const StandardDesign& design = rows.design();
  const auto size = static_cast<double>(coefficients);
  const double entries = std::min(size, (design.row_entries + 1) * static_cast<double>(rows.outputs()));
  const double row = design.sparse() ? 1.5 * entries * (entries + 4) : size * (size + 12) / 24;
  return rows.pass_cost() + row * static_cast<double>(design.total_rows);
}

double factoring_cost(std::size_t others, std::size_t levels) {
  return static_cast<double>(others * others * (others + 2 * levels + 200)) / 40;
}

double root_cost(const Likelihood& rows, std::size_t coefficients) {
  const auto size = static_cast<double>(coefficients);
  return rows.pass_cost() +
         size * (size + 20) * static_cast<double>(rows.design().total_rows * rows.outputs()) / 4;
}

bool root_is_affordable(const Likelihood& rows, std::size_t coefficients) {
  return coefficients <= most_dense_coefficients &&
         root_cost(rows, coefficients) <= std::max(1e10, 10 * hessian_cost(rows, coefficients));
}

}  // namespace thalweg::glm
