#include "pde/pass.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::pde {
namespace {

BatchNames names_in(const Problem& problem, const Constraint& constraint) {
  BatchNames names{.scalars = names_of(problem.constants), .columns = problem.coordinate_names()};
  names.columns.emplace_back(measured_name);
  for (const Derivative& derivative : constraint.derivatives) {
    names.columns.push_back(derivative.name);
    names.varied.push_back(derivative.name);
  }
  for (const Constant& parameter : problem.parameters) {
    names.scalars.push_back(parameter.name);
    names.varied.push_back(parameter.name);
  }
  return names;
}

BatchNames unvaried(BatchNames names) {
  names.varied.clear();
  return names;
}

void weigh(Span values, const Block& block) {
  for (std::size_t i = 0; i < block_points; ++i) values[i] *= block.weights[i];
}

}  // namespace

double parameter_unit(const Constant& parameter) {
  return parameter.value == 0 ? 1 : std::abs(parameter.value) / 30;
}

Vector parameters_in(const Problem& problem, ConstSpan variables) {
  Vector values(problem.parameters.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = parameter_unit(problem.parameters[k]) * std::sinh(variables.last(values.size())[k]);
  }
  return values;
}

Unknowns::Unknowns(const System& system, const Shape& shape, const JetBasis& basis)
    : system_(&system),
      basis_(&basis),
      form_(system.problem, system.faces, basis),
      network_(shape, basis),
      values_(basis.size(), shape.outputs()) {}

void Unknowns::prepare(Block& block) {
  form_.prepare(block);
  for (std::size_t unknown = 0; unknown < values_.rows(); ++unknown) {
    for (double& value : block.base.at(0, unknown)) value += system_->offsets[unknown];
    for (std::size_t channel = 0; channel < basis_->size(); ++channel) {
      scale(block.envelope.at(channel, unknown), system_->scales[unknown]);
    }
  }
}

const Jets& Unknowns::forward(ConstSpan weights, const Block& block) {
  const Jets& outputs = network_.forward(weights, block.inputs);
  for (std::size_t channel = 0; channel < basis_->size(); ++channel) {
    const Span values = values_.at(channel, 0, values_.rows());
    sum_terms(values, basis_->product[channel], outputs, block.envelope);
    add_scaled(values, 1, block.base.at(channel, 0, values_.rows()));
  }
  return values_;
}

void Unknowns::backward(ConstSpan weights, const Block& block, const Jets& slopes,
                        MatrixView<double> jacobian) {
  for (std::size_t channel = 0; channel < basis_->size(); ++channel) {
    sum_terms(network_.output_slopes().at(channel, 0, values_.rows()), basis_->adjoint[channel], slopes,
              block.envelope);
  }
  network_.backward(weights, block.inputs, jacobian);
}

Pass::Pass(const System& system, const Shape& shape, const Constraint& constraint)
    : system_(&system),
      constraint_(&constraint),
      unknowns_(system, shape, constraint.basis),
      residual_(constraint.residual, names_in(system.problem, constraint)),
      terms_(constraint.residual.size_of_terms(), unvaried(names_in(system.problem, constraint))),
      scalars_(values_of(system.problem.constants)),
      slopes_(constraint.derivatives.size() + system.problem.parameters.size(), block_points),
      seeds_(constraint.basis.size(), shape.outputs()) {
  scalars_.resize(scalars_.size() + system.problem.parameters.size());
}

Batch Pass::forward(ConstSpan variables, const Block& block) {
  const Problem& problem = system_->problem;
  copy(Span(scalars_).last(problem.parameters.size()), parameters_in(problem, variables));
  values_ = &unknowns_.forward(variables, block);
  columns_.clear();
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis)
    columns_.emplace_back(block.coordinates[axis]);
  columns_.emplace_back(block.measured);
  for (const Derivative& derivative : constraint_->derivatives) {
    columns_.push_back(values_->at(constraint_->basis.channel_of(derivative.orders), derivative.unknown));
  }
  return {scalars_, columns_};
}

void Pass::residuals(ConstSpan variables, const Block& block, Span result) {
  residual_.values(forward(variables, block), result);
  weigh(result, block);
}

void Pass::linearize(ConstSpan variables, const Block& block, Span result, MatrixView<double> jacobian) {
  residual_.values_and_slopes(forward(variables, block), result, slopes_.view());
  weigh(result, block);
  for (std::size_t row = 0; row < slopes_.rows(); ++row) weigh(slopes_.row(row), block);
  seeds_.clear();
  std::size_t row = 0;
  for (const Derivative& derivative : constraint_->derivatives) {
    add_scaled(seeds_.at(constraint_->basis.channel_of(derivative.orders), derivative.unknown), 1,
               slopes_.row(row++));
  }
  unknowns_.backward(variables, block, seeds_, jacobian);
  std::size_t variable = variables.size() - system_->problem.parameters.size();
  for (const Constant& parameter : system_->problem.parameters) {
    const Span slopes{&jacobian(variable, 0), block_points};
    copy(slopes, slopes_.row(row++));
    scale(slopes, parameter_unit(parameter) * std::cosh(variables[variable++]));
  }
}

Pass::Details Pass::inspect(ConstSpan variables, const Block& block) {
  const Batch batch = forward(variables, block);
  Details details{.unknowns = values_, .slopes = slopes_.view()};
  residual_.values_and_slopes(batch, details.residuals, slopes_.view());
  terms_.values(batch, details.terms);
  return details;
}

Passes::Passes(const System& system, const Shape& shape) : parts_(thread_count()) {
  for (std::vector<Pass>& part : parts_) {
    part.reserve(system.constraints.size());
    for (const Constraint& constraint : system.constraints) part.emplace_back(system, shape, constraint);
  }
}

void Passes::for_each(const std::vector<Block>& blocks, FunctionRef<void(std::size_t, Pass&)> body) {
  std::atomic<std::size_t> next = 0;
  parallel_for(parts_.size(), [&](std::size_t part) {
    for (std::size_t index = next++; index < blocks.size(); index = next++) {
      body(index, parts_[part][blocks[index].constraint]);
    }
  });
}

void Passes::prepare(std::vector<Block>& blocks) {
  for_each(blocks, [&](std::size_t index, Pass& pass) { pass.prepare(blocks[index]); });
}

}  // namespace thalweg::pde
