#pragma once
#include <algorithm>
#include <string>
#include <vector>

#include <thalweg/formula/batch_evaluator.hpp>
#include <thalweg/models/curve_fit.hpp>

#include "models/curve/row_residuals.hpp"

namespace thalweg::curve {

/// A formula of parameters and columns, with exact derivatives. It borrows the data.
class FormulaResiduals final : public RowResiduals {
 public:
  FormulaResiduals(const Formula& model, const std::vector<std::string>& parameters, const CurveData& data,
                   ConstSpan observed)
      : RowResiduals(parameters.size(), observed.size(), observed, data.weights), columns_(data.columns) {
    const BatchNames names{.scalars = parameters, .columns = data.names, .varied = parameters};
    for (std::size_t part = 0; part < part_count(); ++part) evaluators_.emplace_back(model, names);
    exact_slopes = true;
    linear = model.linear_among(parameters);
    for (std::size_t k = 0; k < data.names.size(); ++k) {
      if (model.uses(data.names[k])) inputs.push_back(data.columns[k]);
    }
  }

  void values(ConstSpan x, Span out) { evaluators_.front().values({x, columns_}, out); }

  // The slopes share most of the work of the values, so with few parameters a trial prepares the next step.
  double trial_loss(ConstSpan x) override { return size() <= 16 ? remember_linearization(x) : loss(x); }

 private:
  bool prepare(Need need, ConstSpan x, ConstSpan direction, Grade /*grade*/) override {
    point_ = x;
    direction_ = direction;
    return need != Need::bends || !is_linear();
  }

  void fill(Need need, std::size_t part, std::size_t first, MatrixView<double> slopes, Span last) override {
    BatchEvaluator& evaluator = evaluators_[part];
    const Batch batch{point_, columns_, first};
    if (need == Need::values) evaluator.values(batch, last);
    if (need == Need::slopes) evaluator.values_and_slopes(batch, last, slopes);
    if (need == Need::bends) evaluator.bends_and_slopes(batch, direction_, last, slopes);
  }

  std::span<const ConstSpan> columns_;
  std::vector<BatchEvaluator> evaluators_;
  ConstSpan point_;
  ConstSpan direction_;
};

}  // namespace thalweg::curve
