#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/elementary.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/models/estimator.hpp>

#include "models/glm/evaluate.hpp"

namespace thalweg {
namespace {

// The scores of a block have a row for each output.
using Scores = MatrixView<double>;

void to_softmax(Scores scores, Span scratch) {
  copy(scratch, scores.row(0));
  for (std::size_t k = 1; k < scores.rows; ++k) {
    const Span row = scores.row(k);
    for (std::size_t i = 0; i < row.size(); ++i) scratch[i] = std::max(scratch[i], row[i]);
  }
  for (std::size_t k = 0; k < scores.rows; ++k) add_scaled(scores.row(k), -1, scratch);
  std::ranges::fill(scratch, 0.0);
  for (std::size_t k = 0; k < scores.rows; ++k) {
    apply(Elementary::exp, scores.row(k), scores.row(k));
    add_scaled(scratch, 1, scores.row(k));
  }
  for (std::size_t k = 0; k < scores.rows; ++k) {
    const Span row = scores.row(k);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] /= scratch[i];
  }
}

void to_means(Family family, Scores scores, Span scratch) {
  if (family == Family::linear) return;
  if (scores.rows > 1) return to_softmax(scores, scratch);
  const Span row = scores.row(0);
  if (family == Family::logistic) scale(row, -1);
  apply(Elementary::exp, row, row);
  if (family == Family::poisson) return;
  for (double& odds : row) odds = 1 / (1 + odds);
}

// `runs` has the coefficients of each output, with the intercept last if there is one. Where `out` has a
// column more, the first is that of the negative class. Returns whether every score was finite.
template <class T>
bool predict(Family family, MatrixView<const double> runs, const DesignView& design, MatrixView<T> out) {
  const glm::StandardDesign rows(design, one_process);
  const std::size_t outputs = runs.rows, first_column = out.columns - outputs;
  Vector theta(outputs * rows.width());
  for (std::size_t k = 0; k < outputs; ++k) {
    for (std::size_t j = 0; j < runs.columns; ++j)
      theta[k * rows.width() + (j + 1) % rows.width()] = runs(k, j);
  }
  std::atomic<bool> finite = true;
  glm::Likelihood passes(rows, family, outputs, {}, {}, 1);
  passes.pass(0, glm::Block::best_height(rows), 1, [&](glm::Worker& worker) {
    worker.point.begin(rows, theta);
    while (worker.next()) {
      const Range range = worker.block.rows();
      const Scores scores{worker.slopes.data(), outputs, range.size(), worker.block.stride()};
      worker.point.scores(worker.block, scores.data);
      if (!all_finite(scores.row(0))) finite = false;
      to_means(family, scores, Span(worker.changes).first(range.size()));
      const MatrixView<T> own = out.middle_rows(range.begin, range.size());
      for (std::size_t k = 0; k < outputs; ++k) {
        for (std::size_t i = 0; i < own.rows; ++i) own(i, first_column + k) = static_cast<T>(scores(k, i));
      }
      for (std::size_t i = 0; first_column > 0 && i < own.rows; ++i)
        own(i, 0) = static_cast<T>(1 - scores(0, i));
    }
  });
  return finite;
}

}  // namespace

void predict_glm(const GlmForm& form, ConstSpan coefficients, const DesignView& design, Span out) {
  const std::size_t rows = rows_of(design), outputs = form.outputs();
  glm::require_coefficients(coefficients, form, columns_of(design));
  if (out.size() != rows * outputs) {
    throw Error(fmt::format("The predictions need room for {}, not {}.", counted(rows * outputs, "value"),
                            out.size()));
  }
  predict(form.family, {coefficients.data(), outputs, coefficients.size() / outputs}, design,
          MatrixView<double>{out.data(), rows, outputs});
}

template <class T>
bool predict_estimator(Family family, MatrixView<const double> coefficients, const DesignView& design,
                       MatrixView<T> out) {
  const std::size_t outputs = coefficients.rows;
  const bool two_classes = family == Family::logistic && outputs == 1;
  if (outputs == 0 || (family == Family::poisson && outputs > 1) || out.rows != rows_of(design) ||
      coefficients.columns != columns_of(design) + 1 || out.columns != (two_classes ? 2 : outputs)) {
    throw Error("The shapes of the coefficients, the design and the predictions do not agree.");
  }
  return predict(family, coefficients, design, out);
}

template bool predict_estimator(Family, MatrixView<const double>, const DesignView&, MatrixView<double>);
template bool predict_estimator(Family, MatrixView<const double>, const DesignView&, MatrixView<float>);

}  // namespace thalweg
