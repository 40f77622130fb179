#include "network/recipe/loss.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>

#include <thalweg/base/parallel.hpp>

#include "network/output_loss.hpp"

namespace thalweg {
namespace {

constexpr std::size_t least_rows_of_a_part = 32;
constexpr std::size_t dense_block = 256;
// Each block of sparse rows costs a pass over all weights of the first layer.
constexpr std::size_t sparse_block = 4096;

template <class T>
void add_times(T* to, T factor, const T* values, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) to[i] += factor * values[i];
}

// Calls `visit(input, value)` for each entry of the row, and then for the 1 that multiplies the biases.
template <class Visit>
void for_each_input(const SparseView& inputs, std::size_t row, const Visit& visit) {
  for (std::int64_t at = inputs.starts[row]; at < inputs.starts[row + 1]; ++at)
    visit(static_cast<std::size_t>(inputs.indices[at]), inputs.values[at]);
  visit(inputs.columns, 1.0);
}

template <class T, class Stored>
MatrixView<const T> gather(MatrixView<const Stored> inputs, RowList rows, std::vector<T>& gathered) {
  const std::size_t width = inputs.columns + 1;
  gathered.resize(rows.size() * width);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < inputs.columns; ++j)
      gathered[i * width + j] = static_cast<T>(inputs(rows[i], j));
    gathered[i * width + inputs.columns] = 1;
  }
  return {gathered.data(), width, rows.size(), 1, width};
}

struct OutputLoss {
  double loss;
  double slope;
};

OutputLoss loss_of_an_output(Link link, double output, double target) {
  if (link == Link::identity) return {(output - target) * (output - target) / 2, output - target};
  if (link == Link::exp) {
    const double mean = std::exp(output);
    return {(target > 0 ? target * (std::log(target) - output) : 0) - target + mean, mean - target};
  }
  // Smaller odds are of no account, and would fill the backward pass with slow subnormal numbers.
  const double odds = std::exp(-std::min(std::abs(output), 40.0));
  return {std::max(output, 0.0) - target * output + std::log1p(odds),
          (output > 0 ? 1 : odds) / (1 + odds) - target};
}

}  // namespace

std::vector<std::size_t> spread_rows(std::size_t rows, std::size_t most) {
  std::vector<std::size_t> list(std::min(rows, most));
  for (std::size_t i = 0; i < list.size(); ++i) list[i] = rows <= most ? i : i * rows / most;
  return list;
}

template <class T>
RecipeLoss<T>::RecipeLoss(const RecipeRows& data, const Recipe& recipe, std::size_t batch)
    : data_(data),
      recipe_(recipe),
      sparse_(std::get_if<SparseView>(&data.inputs)),
      block_(sparse_ != nullptr ? sparse_block : dense_block) {
  const Shape& shape = recipe.shape;
  // Sparse rows touch too little of the first layer to pay for a second copy of its gradient.
  const bool alone = sparse_ != nullptr && 2 * shape.offset(1) > shape.parameter_count();
  const std::size_t most = alone ? 1 : part_count(batch * shape.parameter_count() / 2);
  for (std::size_t i = 0; i < std::clamp<std::size_t>(batch / least_rows_of_a_part, 1, most); ++i)
    workers_.push_back({Layers<T>(shape), std::vector<T>(shape.parameter_count())});
}

template <class T>
MatrixView<T> RecipeLoss<T>::forward(std::span<const T> x, RowList rows, Worker& worker) const {
  if (const auto* doubles = std::get_if<MatrixView<const double>>(&data_.inputs))
    return worker.layers.forward(x, gather(*doubles, rows, worker.scratch));
  if (const auto* floats = std::get_if<MatrixView<const float>>(&data_.inputs))
    return worker.layers.forward(x, gather(*floats, rows, worker.scratch));
  const MatrixView<T> sums = worker.layers.first_sums(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    worker.scratch.assign(sums.rows, 0);
    for_each_input(*sparse_, rows[i], [&](std::size_t input, double value) {
      add_times(worker.scratch.data(), static_cast<T>(value), &x[input * sums.rows], sums.rows);
    });
    for (std::size_t unit = 0; unit < sums.rows; ++unit) sums(unit, i) = worker.scratch[unit];
  }
  return worker.layers.forward_above(x);
}

template <class T>
void RecipeLoss<T>::backward(MatrixView<const T> slopes, RowList rows, std::span<T> gradient,
                             Worker& worker) const {
  if (sparse_ == nullptr) return worker.layers.backward(slopes, gradient);
  const MatrixView<const T> first = worker.layers.backward_above(slopes, gradient);
  std::fill_n(gradient.begin(), recipe_.shape.offset(1), T{0});
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t unit = 0; unit < first.rows; ++unit) worker.scratch[unit] = first(unit, i);
    for_each_input(*sparse_, rows[i], [&](std::size_t input, double value) {
      add_times(&gradient[input * first.rows], static_cast<T>(value), worker.scratch.data(), first.rows);
    });
  }
}

// Returns the weighted sum of the losses. The slopes are those of `factor` times that.
template <class T>
double RecipeLoss<T>::replace_by_slopes(MatrixView<T> outputs, RowList rows, double factor) const {
  double sum = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double row_weight = weight(rows[i]);
    if (recipe_.link == Link::softmax) {
      const auto label = static_cast<std::size_t>(data_.targets(rows[i], 0));
      sum += row_weight * cross_entropy(outputs, i, label, static_cast<T>(row_weight * factor));
      continue;
    }
    for (std::size_t k = 0; k < outputs.rows; ++k) {
      const auto [loss, slope] = loss_of_an_output(recipe_.link, outputs(k, i), data_.targets(rows[i], k));
      sum += row_weight * loss;
      outputs(k, i) = static_cast<T>(row_weight * factor * slope);
    }
  }
  return sum;
}

template <class T>
void RecipeLoss<T>::sum_blocks(std::span<const T> x, RowList rows, double factor, Worker& worker) const {
  worker.sum = 0;
  if (rows.empty()) std::ranges::fill(worker.gradient, T{0});
  if (rows.size() > block_) worker.block_gradient.resize(x.size());
  for (std::size_t first = 0; first < rows.size(); first += block_) {
    const RowList block = rows.subspan(first, std::min(block_, rows.size() - first));
    const MatrixView<T> outputs = forward(x, block, worker);
    worker.sum += replace_by_slopes(outputs, block, factor);
    backward(outputs, block, first == 0 ? worker.gradient : worker.block_gradient, worker);
    if (first > 0) add_times(worker.gradient.data(), T{1}, worker.block_gradient.data(), x.size());
  }
}

// Adds the other workers' gradients, and `pull` times each weight, to the first's. Returns Σ w².
template <class T>
double RecipeLoss<T>::complete_gradient(std::span<const T> x, double pull) {
  const Shape& shape = recipe_.shape;
  T* gradient = workers_[0].gradient.data();
  const std::size_t parts = std::min(workers_.size(), part_count(x.size() * 16));
  parallel_for(parts, [&](std::size_t part) {
    const Range own = part_of(x.size(), parts, part, 16);
    for (std::size_t i = 1; i < workers_.size(); ++i)
      add_times(gradient + own.begin, T{1}, workers_[i].gradient.data() + own.begin, own.size());
    double squares = 0;
    for (std::size_t layer = 0; layer < shape.layers(); ++layer) {
      const std::size_t begin = std::max(own.begin, shape.offset(layer));
      const std::size_t end = std::min(own.end, shape.offset(layer + 1) - shape.widths[layer + 1]);
      if (begin >= end) continue;
      add_times(gradient + begin, static_cast<T>(pull), &x[begin], end - begin);
      squares += std::transform_reduce(x.data() + begin, x.data() + end, x.data() + begin, 0.0);
    }
    workers_[part].squares = squares;
  });
  double squares = 0;
  for (std::size_t part = 0; part < parts; ++part) squares += workers_[part].squares;
  return squares;
}

template <class T>
typename RecipeLoss<T>::Value RecipeLoss<T>::differentiate(std::span<const T> x, RowList rows) {
  double total = 0;
  for (const std::size_t row : rows) total += weight(row);
  const double factor = total > 0 ? 1 / total : 0;
  parallel_for(workers_.size(), [&](std::size_t part) {
    const Range own = part_of(rows.size(), workers_.size(), part, 8);
    sum_blocks(x, rows.subspan(own.begin, own.size()), factor, workers_[part]);
  });
  const double penalty = recipe_.alpha / 2 * complete_gradient(x, recipe_.alpha * factor);
  double sum = 0;
  for (const Worker& worker : workers_) sum += worker.sum;
  const double averaged = recipe_.link == Link::identity ? static_cast<double>(recipe_.shape.outputs()) : 1;
  return {factor * (sum + penalty), factor * (sum / averaged + penalty)};
}

template <class T>
Matrix RecipeLoss<T>::outputs(std::span<const T> x, RowList rows) {
  Matrix all(rows.size(), recipe_.shape.outputs());
  parallel_for(workers_.size(), [&](std::size_t part) {
    const Range own = part_of(rows.size(), workers_.size(), part, 8);
    for (std::size_t first = own.begin; first < own.end; first += dense_block) {
      const auto block =
          forward(x, rows.subspan(first, std::min(dense_block, own.end - first)), workers_[part]);
      for (std::size_t i = 0; i < block.columns; ++i) {
        for (std::size_t k = 0; k < block.rows; ++k) all(first + i, k) = block(k, i);
      }
    }
  });
  return all;
}

template <class T>
double RecipeLoss<T>::score(std::span<const T> x) {
  const MatrixView<const double> targets = data_.targets;
  const Matrix all = outputs(x, spread_rows(targets.rows));
  const auto mean_of = [&](FunctionRef<double(std::size_t)> value) {
    double sum = 0, total = 0;
    for (std::size_t i = 0; i < targets.rows; ++i) sum += weight(i) * value(i), total += weight(i);
    return sum / total;
  };
  const Link link = recipe_.link;
  if (link == Link::softmax || link == Link::logistic) {
    return mean_of([&](std::size_t i) -> double {
      if (link == Link::softmax)
        return static_cast<double>(largest_output(all.view().transposed(), i)) == targets(i, 0);
      bool right = true;
      for (std::size_t k = 0; k < all.columns(); ++k) right = right && (all(i, k) > 0) == (targets(i, k) > 0);
      return right;
    });
  }
  double sum = 0;
  for (std::size_t k = 0; k < all.columns(); ++k) {
    const double mean = mean_of([&](std::size_t i) { return targets(i, k); });
    const double variance = mean_of([&](std::size_t i) { return std::pow(targets(i, k) - mean, 2); });
    const double error = mean_of([&](std::size_t i) {
      return std::pow(targets(i, k) - (link == Link::exp ? std::exp(all(i, k)) : all(i, k)), 2);
    });
    sum += error == 0 ? 1 : variance > 0 ? 1 - error / variance : 0;
  }
  return sum / static_cast<double>(all.columns());
}

template class RecipeLoss<float>;
template class RecipeLoss<double>;

}  // namespace thalweg
