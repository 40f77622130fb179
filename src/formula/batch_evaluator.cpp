#include <thalweg/formula/batch_evaluator.hpp>

#include "formula/derivatives.hpp"
#include "formula/parsed.hpp"
#include "formula/program.hpp"
#include "formula/workspace.hpp"

namespace thalweg {

using formula::BatchProgram;
using formula::Id;
using formula::joined;

namespace {

void run(BatchProgram& program, const Batch& batch, ConstSpan direction, Span first_output,
         MatrixView<double> slopes) {
  if (first_output.empty()) return;
  program.set_scalars(batch.scalars, direction);
  for (std::size_t k = 0; k < batch.columns.size(); ++k) {
    program.set_column(k, batch.columns[k].data() + batch.first_row);
  }
  program.set_output(0, first_output.data());
  for (std::size_t k = 0; k < slopes.rows; ++k) program.set_output(1 + k, &slopes(k, 0));
  program.run(first_output.size());
}

}  // namespace

struct BatchEvaluator::Programs {
  BatchProgram for_values;
  BatchProgram for_slopes;
  BatchProgram for_bends;
};

BatchEvaluator::BatchEvaluator(const Formula& formula, const BatchNames& names) {
  std::vector<std::string> all_names = names.scalars;
  all_names.insert(all_names.end(), names.columns.begin(), names.columns.end());
  formula::Workspace work(formula, all_names);
  const auto first_column = work.inputs.begin() + std::ssize(names.scalars);
  const std::vector<Id> scalars(work.inputs.begin(), first_column), columns(first_column, work.inputs.end());
  std::vector<Id> varied;
  for (const std::string& name : names.varied) {
    const Id input = formula::Parsed::of(formula).input_of(name);
    varied.push_back(input == formula::Graph::zero ? work.graph.input() : input);
  }
  const std::vector<Id> direction = work.graph.inputs(varied.size());

  const std::vector<Id> value{work.root};
  const std::vector<Id> slopes = gradient_of(work.graph, work.root, varied);
  const std::vector<Id> rate = rates_of(work.graph, value, varied, direction);
  const std::vector<Id> second_rate = rates_of(work.graph, rate, varied, direction);
  programs_ = std::make_unique<Programs>(
      Programs{{work.graph, scalars, columns, value},
               {work.graph, scalars, columns, joined(value, slopes)},
               {work.graph, joined(scalars, direction), columns, joined(second_rate, slopes)}});
}

BatchEvaluator::BatchEvaluator(BatchEvaluator&&) noexcept = default;
BatchEvaluator& BatchEvaluator::operator=(BatchEvaluator&&) noexcept = default;
BatchEvaluator::~BatchEvaluator() = default;

void BatchEvaluator::values(const Batch& batch, Span values) {
  run(programs_->for_values, batch, {}, values, {});
}

void BatchEvaluator::values_and_slopes(const Batch& batch, Span values, MatrixView<double> slopes) {
  run(programs_->for_slopes, batch, {}, values, slopes);
}

void BatchEvaluator::bends_and_slopes(const Batch& batch, ConstSpan direction, Span bends,
                                      MatrixView<double> slopes) {
  run(programs_->for_bends, batch, direction, bends, slopes);
}

}  // namespace thalweg
