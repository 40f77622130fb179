#include "models/glm/fresh_heading.hpp"

#include <thalweg/descent/descent.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/newton_stepper.hpp"
#include "models/glm/separation.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t most_steps = 60;

}  // namespace

// Making every margin large is itself a logistic fit, in which each row is of the positive class.
Vector fresh_heading(Problem& problem, ConstSpan theta, double miss) {
  const FlatDirections flat = flat_directions(problem, theta, miss);
  if (flat.directions.empty()) return {};
  const Vector ones(flat.margins.rows(), 1.0);
  const GlmOptions options{.descent = {.ranks = problem.design.ranks},
                           .form = {.family = Family::logistic, .intercept = false}};
  Problem margins({flat.margins.view(), ones}, options);
  NewtonStepper stepper(margins, {}, true);
  Descent descent(stepper, options.descent, most_steps);
  while (descent.step() && margins.targets.rows * stepper.decrement() > miss * miss) {
  }
  const ConstSpan amounts = stepper.point();
  Vector heading(problem.size());
  for (std::size_t k = 0; k < amounts.size(); ++k) add_scaled(heading, amounts[k], flat.directions[k]);
  return heading;
}

}  // namespace thalweg::glm
