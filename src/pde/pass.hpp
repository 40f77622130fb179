#pragma once
#include <vector>

#include <thalweg/base/function_ref.hpp>

#include "pde/jet_network.hpp"
#include "pde/system.hpp"

// Passes over blocks of points. Each class has scratch space, so each thread needs its own.
namespace thalweg::pde {

/// A parameter is unit * sinh(variable), with a unit well under its first guess. So it moves by ratios, as a
/// physical constant should, and can still change its sign.
double parameter_unit(const Constant& parameter);
Vector parameters_in(const Problem& problem, ConstSpan variables);

/// The unknowns and their derivatives.
class Unknowns {
 public:
  Unknowns(const System& system, const Shape& shape, const JetBasis& basis);

  void prepare(Block& block);
  /// Has a row for each unknown.
  const Jets& forward(ConstSpan weights, const Block& block);
  /// From the slopes of a quantity by the result of the last `forward`, its derivatives by the weights.
  void backward(ConstSpan weights, const Block& block, const Jets& slopes, MatrixView<double> jacobian);

 private:
  const System* system_;
  const JetBasis* basis_;
  Form form_;
  JetNetwork network_;
  Jets values_;
};

/// The residuals of one constraint.
class Pass {
 public:
  Pass(const System& system, const Shape& shape, const Constraint& constraint);

  void prepare(Block& block) { unknowns_.prepare(block); }
  /// Times the block's weights.
  void residuals(ConstSpan variables, const Block& block, Span result);
  /// The same, and a row of their derivatives for each variable.
  void linearize(ConstSpan variables, const Block& block, Span result, MatrixView<double> jacobian);

  /// What a survey needs to know, without the block's weights.
  struct Details {
    Row residuals;
    Row terms;  ///< The root of the sum of their squares.
    const Jets* unknowns;
    MatrixView<const double> slopes;  ///< By the constraint's derivatives and then the parameters.
  };
  Details inspect(ConstSpan variables, const Block& block);

 private:
  Batch forward(ConstSpan variables, const Block& block);

  const System* system_;
  const Constraint* constraint_;
  Unknowns unknowns_;
  BatchEvaluator residual_;
  BatchEvaluator terms_;
  Vector scalars_;  ///< The constants and then the parameters.
  std::vector<ConstSpan> columns_;
  const Jets* values_ = nullptr;
  Matrix slopes_;  ///< By the derivatives and then the parameters.
  Jets seeds_;
};

/// A pass for each constraint and each thread.
class Passes {
 public:
  Passes(const System& system, const Shape& shape);

  /// Calls `body` with the index of each block and a pass for its constraint, in parallel.
  void for_each(const std::vector<Block>& blocks, FunctionRef<void(std::size_t, Pass&)> body);
  void prepare(std::vector<Block>& blocks);

 private:
  std::vector<std::vector<Pass>> parts_;
};

}  // namespace thalweg::pde
