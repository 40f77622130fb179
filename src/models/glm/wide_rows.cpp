#include "models/glm/wide_rows.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include <thalweg/kernels/vector_ops.hpp>

#include "base/huge_pages.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t most_filled_in = 1'000'000;
// Not a power of two, at which the rows of a panel would compete for the same places in the cache.
constexpr std::size_t panel_columns = 240;

template <class T>
std::optional<DenseBlock> in_place(const DesignView& view) {
  const auto* x = std::get_if<MatrixView<const T>>(&view);
  if (x == nullptr || (x->row_stride != 1 && x->column_stride != 1)) return {};
  return *x;
}

}  // namespace

WideRows::WideRows(const StandardDesign& design)
    : design_(design), dense_(in_place<double>(design.view)), centre_(design.centre) {
  if (!dense_) dense_ = in_place<float>(design.view);
  if (dense_ || !may_be_dense(design)) return;
  copy_ = filled_in();
  dense_ = std::as_const(copy_).view();
  std::ranges::fill(centre_, 0.0);
}

bool WideRows::may_be_dense(const StandardDesign& design) {
  return design.sparse() == nullptr || design.rows * design.columns <= most_filled_in;
}

Matrix WideRows::filled_in() const {
  Matrix rows(design_.rows, design_.columns);
  design_.for_each_entry({0, design_.rows}, [&](std::size_t i, std::size_t j, double x) { rows(i, j) = x; });
  return rows;
}

// Each part has a sum for every column to clear and to add.
std::size_t WideRows::parts_for_entries() const {
  const auto entries = static_cast<std::size_t>(design_.row_entries) * design_.rows;
  return std::min(part_count(2 * entries), 1 + entries / (4 * design_.columns));
}

DenseBlock WideRows::dense_rows(Range rows) const {
  return std::visit([&](const auto& x) { return DenseBlock(x.middle_rows(rows.begin, rows.size())); },
                    *dense_);
}

void WideRows::combine(ConstSpan u, Span x) {
  sums_.resize(parts_for_entries());
  parallel_for(sums_.size(), [&](std::size_t part) {
    if (part > 0) resize_large(sums_[part], x.size());
    const Span sum = part > 0 ? sums_[part] : x;
    std::ranges::fill(sum, 0.0);
    const Range rows = part_of(design_.rows, sums_.size(), part);
    if (dense_) return add_rows(sum.data(), dense_rows(rows), centre_.data(), u.data() + rows.begin);
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      design_.for_each_entry({i, i + 1}, [sum, amount = u[i]](std::size_t, std::size_t j, double value) {
        sum[j] += amount * value;
      });
    }
  });
  for (std::size_t part = 1; part < sums_.size(); ++part) add_scaled(x, 1, sums_[part]);
}

void WideRows::score(ConstSpan x, Span scores) const {
  const std::size_t parts = parts_for_entries();
  parallel_for(parts, [&](std::size_t part) {
    const Range rows = part_of(design_.rows, parts, part);
    if (dense_) {
      std::ranges::fill(scores.subspan(rows.begin, rows.size()), 0.0);
      return add_scores(scores.data() + rows.begin, dense_rows(rows), centre_.data(), x.data());
    }
    for (std::size_t i = rows.begin; i < rows.end; ++i) {
      double sum = 0;
      design_.for_each_entry({i, i + 1},
                             [&](std::size_t, std::size_t j, double value) { sum += value * x[j]; });
      scores[i] = sum;
    }
  });
}

// Calls `use(first column, panel)` with `factor` times some columns of A at a time.
template <class T, class Use>
void WideRows::for_each_panel(Range columns, double factor, const Use& use) const {
  const std::size_t rows = design_.rows;
  const auto values = std::make_unique_for_overwrite<T[]>(rows * panel_columns);
  const Vector column_factors(panel_columns, factor), row_factors(rows, 1.0);
  const bool by_rows = std::visit([](const auto& x) { return x.column_stride == 1; }, *dense_);
  for (std::size_t first = columns.begin; first < columns.end; first += panel_columns) {
    const std::size_t count = std::min(panel_columns, columns.end - first);
    const MatrixView<T> panel{values.get(), rows, count, by_rows ? count : 1, by_rows ? 1 : rows};
    const auto run = [&](const auto& x) { return DenseBlock(x.middle_columns(first, count)); };
    rescale(panel, std::visit(run, *dense_), &centre_[first], column_factors.data(), row_factors.data());
    use(first, MatrixView<const T>(panel));
  }
}

template <class T>
Matrix WideRows::gram() const {
  const std::size_t rows = design_.rows, columns = design_.columns;
  // It keeps single precision in range.
  const double factor = std::ranges::min(design_.factor);
  // The parts' sums take about as much memory as the design at most.
  std::vector<std::vector<T>> sums(std::min(part_count(rows * rows * columns / 8), 1 + columns / rows));
  parallel_for(sums.size(), [&](std::size_t part) {
    sums[part].resize(rows * rows);
    const MatrixView<T> sum{sums[part].data(), rows, rows};
    for_each_panel<T>(
        part_of(columns, sums.size(), part), factor,
        [&](std::size_t, MatrixView<const T> panel) { thalweg::gram(sum, panel.transposed(), Write::add); });
  });
  Matrix total(rows, rows);
  const double unit = 1 / factor / factor;
  for (const std::vector<T>& sum : sums) {
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j <= i; ++j) total(i, j) += unit * sum[i * rows + j];
    }
  }
  return total;
}

template Matrix WideRows::gram<float>() const;
template Matrix WideRows::gram<double>() const;

void WideRows::update_gram(Matrix& products, std::span<const std::size_t> columns, Write write) const {
  const std::size_t rows = design_.rows;
  const auto values =
      std::make_unique_for_overwrite<double[]>(rows * std::min(panel_columns, columns.size()));
  for (std::size_t first = 0; first < columns.size(); first += panel_columns) {
    const MatrixView<double> panel{values.get(), rows, std::min(panel_columns, columns.size() - first)};
    const auto some = columns.subspan(first, panel.columns);
    const auto gather = [&](const auto& x, Range range) {
      for (std::size_t i = range.begin; i < range.end; ++i) {
        for (std::size_t k = 0; k < some.size(); ++k) panel(i, k) = x(i, some[k]) - centre_[some[k]];
      }
    };
    const std::size_t parts = part_count(10 * rows * some.size());
    parallel_for(parts, [&](std::size_t part) {
      std::visit([&](const auto& x) { gather(x, part_of(rows, parts, part)); }, *dense_);
    });
    parallel_gram(products.view(), panel.transposed(), write);
  }
}

void WideRows::combine_and_score(const Matrix& u, Matrix& x, Matrix& scores) const {
  std::vector<Matrix> sums(part_count(design_.rows * design_.columns * (1 + u.rows() / 4)));
  parallel_for(sums.size(), [&](std::size_t part) {
    sums[part] = Matrix(scores.rows(), scores.columns());
    const Range columns = part_of(design_.columns, sums.size(), part);
    for_each_panel<double>(columns, 1, [&](std::size_t first, MatrixView<const double> panel) {
      const MatrixView<double> own = x.view().middle_columns(first, panel.columns);
      product(own, u.view(), panel);
      if (scores.rows() > 0) product(sums[part].view(), own, panel.transposed(), Write::add);
    });
  });
  scores = std::move(sums[0]);
  for (std::size_t part = 1; part < sums.size(); ++part) add_scaled(scores.values(), 1, sums[part].values());
}

RowCentring::RowCentring(const Problem& problem)
    : factors_(problem.design.rows), intercept_(problem.options.form.intercept) {
  const double mean = problem.targets.weight / static_cast<double>(factors_.size());
  for (std::size_t i = 0; i < factors_.size(); ++i)
    factors_[i] = std::sqrt(problem.likelihood.weight(i) / mean);
}

double RowCentring::project(Span v) const {
  if (!intercept_) return 0;
  const double part = dot(v, factors_) / static_cast<double>(v.size());
  add_scaled(v, -part, factors_);
  return part;
}

double RowCentring::apply(Span v) const {
  for (std::size_t i = 0; i < v.size(); ++i) v[i] *= factors_[i];
  return project(v);
}

void RowCentring::apply_transposed(Span v) const {
  project(v);
  for (std::size_t i = 0; i < v.size(); ++i) v[i] *= factors_[i];
}

}  // namespace thalweg::glm
