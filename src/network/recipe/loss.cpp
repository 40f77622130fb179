#include "network/recipe/loss.hpp"

#include <algorithm>
#include <cmath>

#include "network/output_loss.hpp"
#include "network/penalty.hpp"

namespace thalweg {
namespace {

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
      pass_(recipe.shape, data.inputs, batch),
      gradient_(recipe.shape.parameter_count(), pass_.parts()) {}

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
typename RecipeLoss<T>::Value RecipeLoss<T>::differentiate(
    std::span<const T> x, RowList rows, FunctionRef<void(std::size_t, std::span<const T>)> use) {
  double total = 0;
  for (const std::size_t row : rows) total += weight(row);
  const double factor = total > 0 ? 1 / total : 0;
  const auto loss = [&](MatrixView<T> outputs, RowList block) {
    return replace_by_slopes(outputs, block, factor);
  };
  const double sum = gradient_.compute(rows, [&](RowList own, std::span<T> gradient, std::size_t part) {
    return pass_.differentiate(x, own, loss, gradient, part);
  });
  const double squares = gradient_.for_each_slice([&](std::size_t first, std::span<T> gradient) {
    const double own =
        penalise(recipe_.shape, first, x.subspan(first, gradient.size()), recipe_.alpha * factor, gradient);
    use(first, gradient);
    return own;
  });
  const double penalty = recipe_.alpha / 2 * squares;
  const double averaged = recipe_.link == Link::identity ? static_cast<double>(recipe_.shape.outputs()) : 1;
  return {factor * (sum + penalty), factor * (sum / averaged + penalty)};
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
