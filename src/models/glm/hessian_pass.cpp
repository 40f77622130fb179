#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include <thalweg/kernels/matrix_product.hpp>
#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/hessian.hpp"

// The passes over the rows that build a Hessian.
namespace thalweg::glm {
namespace {

constexpr std::int32_t no_slot = -1;

double summed_curvature(Worker& worker) {
  const ConstSpan curvatures = worker.mean_curvatures();
  return std::reduce(curvatures.begin(), curvatures.end());
}

std::vector<std::int32_t> slot_numbers(const Slots& slots, std::size_t size) {
  std::vector<std::int32_t> numbers(size, no_slot);
  std::int32_t next = 0;
  for (const std::size_t index : slots.others) numbers[index] = next++;
  for (const std::size_t index : slots.levels) numbers[index] = next++;
  return numbers;
}

// A block of rows as a dense matrix with a column for each slot, each row times a factor.
class Expansion {
 public:
  Expansion(const Block& block, const Slots& slots)
      : block_(block),
        slots_(slots.others),
        values_(block.stride() * slots_.size()),
        factors_(block.stride()) {
    if (block.design().sparse()) numbers_ = slot_numbers(slots, block.outputs() * block.design().width());
  }

  MatrixView<double> view() {
    const bool by_rows = block_.design().sparse() ||
                         std::visit([](const auto& x) { return x.column_stride == 1; }, block_.dense());
    if (by_rows) return {values_.data(), block_.rows().size(), slots_.size()};
    return {values_.data(), block_.rows().size(), slots_.size(), 1, block_.stride()};
  }

  Range slots_of(std::size_t output) const {
    const auto edge = [&](std::size_t k) {
      return static_cast<std::size_t>(std::ranges::lower_bound(slots_, k * block_.design().width()) -
                                      slots_.begin());
    };
    return {edge(output), edge(output + 1)};
  }

  /// Fills the columns of one output, and returns them.
  template <class Factor>
  MatrixView<const double> fill(std::size_t output, const Factor& factor_of_row) {
    for (std::size_t i = 0; i < block_.rows().size(); ++i) factors_[i] = factor_of_row(i);
    const Range range = slots_of(output);
    const MatrixView<double> out = view();
    std::size_t slot = range.begin;
    if (range.size() > 0 && slots_[slot] % block_.design().width() == 0) {
      for (std::size_t i = 0; i < out.rows; ++i) out(i, slot) = factors_[i];
      ++slot;
    }
    block_.design().sparse() ? scatter(output, {slot, range.end}) : copy_runs({slot, range.end});
    return out.middle_columns(range.begin, range.size());
  }

 private:
  // Scattered columns of row-major rows, one row at a time, so that each is read from memory once.
  template <class T>
  void gather(MatrixView<const T> x, Range range) {
    const StandardDesign& design = block_.design();
    const std::size_t first_column = slots_[range.begin] / design.width() * design.width() + 1;
    for (std::size_t i = 0; i < x.rows; ++i) {
      double* out = &values_[i * slots_.size()];
      for (std::size_t slot = range.begin; slot < range.end; ++slot) {
        const std::size_t j = slots_[slot] - first_column;
        out[slot] = (x.data[i * x.row_stride + j] - design.centre[j]) * design.factor[j] * factors_[i];
      }
    }
  }

  void copy_runs(Range range) {
    const StandardDesign& design = block_.design();
    const bool scattered =
        range.size() > 0 && 8 * (slots_[range.end - 1] - slots_[range.begin]) > 9 * range.size();
    if (scattered && view().column_stride == 1) {
      return std::visit([&](const auto& x) { gather(x, range); }, block_.dense());
    }
    for (std::size_t first = range.begin, count = 1; first < range.end; first += count) {
      for (count = 1; first + count < range.end && slots_[first + count] == slots_[first] + count;) ++count;
      const std::size_t column = slots_[first] % design.width() - 1;
      const auto run = [&](const auto& x) { return DenseBlock(x.middle_columns(column, count)); };
      rescale(view().middle_columns(first, count), std::visit(run, block_.dense()), &design.centre[column],
              &design.factor[column], factors_.data());
    }
  }

  void scatter(std::size_t output, Range range) {
    const StandardDesign& design = block_.design();
    const MatrixView<double> out = view();
    for (std::size_t i = 0; i < out.rows; ++i)
      std::fill_n(out.data + i * out.columns + range.begin, range.size(), 0.0);
    design.for_each_entry(block_.rows(), [&](std::size_t row, std::size_t j, double x) {
      const std::int32_t slot = numbers_[output * design.width() + 1 + j];
      const std::size_t i = row - block_.rows().begin;
      if (slot != no_slot) out(i, slot) = x * design.factor[j] * factors_[i];
    });
  }

  const Block& block_;
  const Indices& slots_;
  Vector values_;
  Vector factors_;
  std::vector<std::int32_t> numbers_;
};

void add_dense_block(MatrixView<double> sums, const Worker& worker, Expansion& expansion) {
  const std::size_t outputs = worker.block.outputs();
  if (outputs == 1) {
    // Neighbours often have one curvature, as in a linear model, and a root is slow.
    double square = 0, root = 0;
    const auto root_of_row = [&](std::size_t i) {
      if (worker.curvatures[i] != square) root = std::sqrt(square = worker.curvatures[i]);
      return root;
    };
    return gram(sums, expansion.fill(0, root_of_row), Write::add);
  }
  for (std::size_t k = 0; k < outputs; ++k) {
    const Range own = expansion.slots_of(k);
    const MatrixView<double> band = sums.middle_rows(own.begin, own.size());
    const auto with_itself = [&](std::size_t i) { return std::sqrt(worker.curvature(i, k, k)); };
    gram(band.middle_columns(own.begin, own.size()), expansion.fill(k, with_itself), Write::add);
    const auto with_others = [&](std::size_t i) {
      return std::sqrt(worker.weights[i]) * worker.probability(i, k);
    };
    product(band.middle_columns(0, own.begin), expansion.fill(k, with_others).transposed(),
            expansion.view().middle_columns(0, own.begin), Write::subtract);
  }
}

struct Entry {
  std::int32_t slot = 0;
  std::int32_t output = 0;
  double value = 0;
};

// The entries of one row that have slots, in the order of the slots.
std::span<Entry> entries_of(const Block& block, std::size_t row, const std::vector<std::int32_t>& numbers,
                            std::vector<Entry>& room) {
  const StandardDesign& design = block.design();
  const SparseView& x = *design.sparse();
  room.resize(std::max<std::size_t>(room.size(), (x.starts[row + 1] - x.starts[row] + 1) * block.outputs()));
  std::size_t count = 0;
  for (std::int32_t k = 0; std::cmp_less(k, block.outputs()); ++k) {
    const std::int32_t* number = &numbers[k * design.width()];
    room[count] = {number[0], k, 1};
    count += number[0] != no_slot;
    for (std::int64_t at = x.starts[row]; at < x.starts[row + 1]; ++at) {
      const std::int32_t j = x.indices[at];
      room[count] = {number[j + 1], k, (x.values[at] - design.centre[j]) * design.factor[j]};
      count += number[j + 1] != no_slot;
    }
  }
  const std::span<Entry> entries(room.data(), count);
  if (!std::ranges::is_sorted(entries, {}, &Entry::slot)) std::ranges::sort(entries, {}, &Entry::slot);
  return entries;
}

// `sums` has a row for each slot, and then a place for each level's diagonal entry.
void add_sparse_row(MatrixView<double> sums, const Worker& worker, std::size_t i, std::span<Entry> entries) {
  for (std::size_t a = 0; a < entries.size(); ++a) {
    const auto [slot, output, value] = entries[a];
    double* line = sums.data + slot * sums.columns;
    const double own = worker.curvature(i, output, output) * value;
    if (worker.block.outputs() == 1) {
      for (const Entry& other : entries.first(a)) line[other.slot] += own * other.value;
    } else {
      for (const Entry& other : entries.first(a)) {
        line[other.slot] += worker.curvature(i, output, other.output) * value * other.value;
      }
    }
    const bool is_level = std::cmp_greater_equal(slot, sums.columns);
    (is_level ? sums.data[sums.rows * sums.columns + slot - sums.columns] : line[slot]) += own * value;
  }
}

void add_share(const Likelihood& rows, Worker& worker, const Slots& slots) {
  const std::size_t others = slots.others.size();
  const MatrixView<double> sums{worker.sums.data(), others + slots.levels.size(), others};
  const bool sparse = rows.design().sparse() != nullptr;
  const auto numbers = sparse ? slot_numbers(slots, rows.size()) : std::vector<std::int32_t>();
  std::optional<Expansion> expansion;
  if (!sparse) expansion.emplace(worker.block, slots);
  std::vector<Entry> room;
  while (worker.next()) {
    rows.derive_curvatures(worker);
    worker.sums.back() += summed_curvature(worker);
    if (expansion) add_dense_block(sums, worker, *expansion);
    const Range range = worker.block.rows();
    for (std::size_t i = 0; sparse && i < range.size(); ++i) {
      add_sparse_row(sums, worker, i, entries_of(worker.block, range.begin + i, numbers, room));
    }
  }
}

// With several outputs a row's curvature is Σₖ pₖ (eₖ − p)(eₖ − p)ᵀ, so it gives one row for each.
void fold_block(TriangularFactor& root, const Worker& worker, Expansion& expansion) {
  const std::size_t outputs = worker.block.outputs();
  for (std::size_t k = 0; k < outputs; ++k) {
    for (std::size_t l = 0; l < outputs; ++l) {
      expansion.fill(l, [&](std::size_t i) {
        if (outputs == 1) return std::sqrt(worker.curvatures[i]);
        return std::sqrt(worker.weights[i] * worker.probability(i, k)) * worker.log_slope(i, k, l);
      });
    }
    root.add_rows(MatrixView<const double>(expansion.view()));
  }
}

// Calls `add(slots, curvature)` for each column's slots in all classes. Moving those alike changes no
// probability, so that direction is given a curvature like the others'. No step goes along it.
template <class Add>
void for_each_shift_of_classes(const Problem& problem, const Hessian& hessian, const Add& add) {
  if (!problem.classes_sum_to_zero()) return;
  const std::size_t classes = problem.likelihood.outputs(), run = hessian.slots.others.size() / classes;
  const Vector diagonal = hessian.diagonal(problem.size());
  Indices slots(classes);
  for (std::size_t first = 0; first < run; ++first) {
    double least = infinity;
    for (std::size_t k = 0; k < classes; ++k) {
      slots[k] = first + k * run;
      least = std::min(least, diagonal[hessian.slots.others[slots[k]]]);
    }
    add(slots, least);
  }
}

}  // namespace

Hessian hessian_of(const Problem& problem, Likelihood& rows, ConstSpan theta, Slots slots) {
  const std::size_t others = slots.others.size(), levels = slots.levels.size();
  const double work = hessian_cost(rows, others) / rows.pass_cost();
  const Span sums =
      rows.pass((others + levels) * others + levels + 1, Block::most_rows, work, [&](Worker& worker) {
        worker.point.begin(rows.design(), theta);
        add_share(rows, worker, slots);
      });
  Hessian hessian{std::move(slots),       Matrix(others, others), false,
                  Matrix(levels, others), Vector(levels),         sums.back()};
  copy(hessian.matrix.values(), sums.first(others * others));
  copy(hessian.across.values(), sums.subspan(others * others, levels * others));
  copy(hessian.level_diagonal, sums.subspan((others + levels) * others, levels));
  for (std::size_t a = 0; a < others; ++a) hessian.matrix(a, a) += 2 * problem.l2[hessian.slots.others[a]];
  for (std::size_t a = 0; a < levels; ++a)
    hessian.level_diagonal[a] += 2 * problem.l2[hessian.slots.levels[a]];
  for_each_shift_of_classes(problem, hessian, [&](const Indices& alike, double curvature) {
    for (const std::size_t a : alike) {
      for (const std::size_t b : alike) hessian.matrix(a, b) += curvature;
    }
  });
  return hessian;
}

Hessian root_of(const Problem& problem, Likelihood& rows, ConstSpan theta, Indices coefficients) {
  const std::size_t size = coefficients.size();
  Hessian hessian{.slots = {std::move(coefficients)}, .is_root = true};
  std::vector<std::optional<TriangularFactor>> parts(thread_count());
  const double work = root_cost(rows, size) / rows.pass_cost();
  hessian.row_curvature = rows.pass(1, Block::most_rows, work, [&](Worker& worker) {
    worker.point.begin(rows.design(), theta);
    Expansion expansion(worker.block, hessian.slots);
    TriangularFactor& root = parts[worker.part].emplace(size);
    while (worker.next()) {
      rows.derive_curvatures(worker);
      worker.sums[0] += summed_curvature(worker);
      fold_block(root, worker, expansion);
    }
  })[0];
  TriangularFactor& root = *parts[0];
  for (std::size_t part = 1; part < parts.size() && parts[part]; ++part) root.merge(*parts[part]);
  root.merge(*rows.design().ranks);

  Vector line(size);
  for (std::size_t a = 0; a < size; ++a) {
    line[a] = std::sqrt(2 * problem.l2[hessian.slots.others[a]] * rows.total_weight());
  }
  if (max_abs(line) > 0) root.add_diagonal(line);
  hessian.matrix = root.triangle();
  for_each_shift_of_classes(problem, hessian, [&](const Indices& alike, double curvature) {
    std::ranges::fill(line, 0.0);
    for (const std::size_t a : alike) line[a] = std::sqrt(curvature);
    root.add_rows(MatrixView<const double>{line.data(), 1, size});
  });
  hessian.matrix = root.triangle();
  scale(hessian.matrix.values(), 1 / std::sqrt(rows.total_weight()));
  return hessian;
}

}  // namespace thalweg::glm
